"""One run of esbuild's bundler, and the way from its output back to the user's files."""

import json
import os
import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mcpfold_lint import files, urls
from mcpfold_lint.errors import Error, InputError
from mcpfold_lint.source import Source, Span

from . import compile, marks
from .plugin import INLINE, REMOTE, Module, Plugin
from .quoting import Quoting
from .service import Message, Reply, Service

ASSETS = f"{urls.OWN_ORIGIN}/@asset/"
_FLAGS = (
    *("--bundle", "--metafile", "--charset=utf8", "--legal-comments=eof", "--log-level=silent", "--log-limit=0"),
    *("--jsx=automatic", "--conditions=module,production", "--asset-names=[hash]", f"--public-path={ASSETS}"),
    *("--allow-overwrite", marks.DEFINE),
)


class Run:
    """It is repeated, with a source map, only when a message needs a position that its text does not give."""

    def __init__(
        self, plugin: Plugin, service: Service, names: list[str], flags: list[str], meanwhile: Callable[[], None]
    ) -> None:
        self.plugin = plugin
        self.root = plugin.site.root
        self.names = names
        self.flags = flags
        self._modules: dict[str, Module] = {}
        self.outputs, metafile = self._ask(service, flags, plugin.marks_packages, meanwhile)
        described = json.loads(metafile)
        self.graph: dict[str, Any] = described["inputs"]
        self._described_outputs: dict[str, Any] = described["outputs"]

    def _ask(
        self, service: Service, flags: list[str], loads_packages: bool, meanwhile: Callable[[], None]
    ) -> tuple[dict[str, bytes], bytes]:
        request = {
            "command": "build",
            "key": 0,
            "entries": [[str(index), name] for index, name in enumerate(self.names)],
            "flags": [*_FLAGS, *flags, f"--outdir={self.root}"],
            "write": False,
            "absWorkingDir": str(self.root),
            "nodePaths": [],
            "context": False,
            "plugins": [self.plugin.description(loads_packages)],
        }
        ticket = service.send(request)
        meanwhile()
        answer = service.wait(ticket, self._serve)
        service.stop()
        if answer["errors"]:
            raise self._error(answer["errors"])
        return {os.path.basename(file["path"]): file["contents"] for file in answer["outputFiles"]}, answer["metafile"]

    def _serve(self, question: Message, reply: Reply) -> None:
        if vendor := self.plugin.site.vendor:
            vendor.in_parallel(lambda: reply(self.plugin.answer(question)))
        else:
            reply(self.plugin.answer(question))

    def module(self, printed: str) -> Module:
        """The module that esbuild prints by this name."""
        if printed not in self._modules:
            name = printed.partition(" with {")[0]
            namespace, _, path = name.partition(":")
            if namespace not in (INLINE, REMOTE):
                namespace, path = "file", os.path.normpath(os.path.join(self.root, name))
                path = path if (namespace, path) in self.plugin.loaded else urls.without_query(path)
            self._modules[printed] = namespace, path
        return self._modules[printed]

    def outputs_of(self, index: int) -> list[Any]:
        """What esbuild says of the script and the stylesheet that one entry became."""
        return [output for name, output in self._described_outputs.items() if name.startswith(f"{index}.")]

    def _source_named(self, name: str) -> Source | None:
        return self.plugin.source_of(self.module(name)) or self.plugin.source_of(self.module(unquote(name)))

    def _error(self, messages: list[Message]) -> Exception:
        message = next((m for m in messages if m["text"] in self.plugin.failures), messages[0])
        where = message["location"]
        source = self._source_named(where["file"]) if where else None
        span = compile.span_of(message, source) if source else None
        if failure := self.plugin.failures.get(message["text"]):
            if isinstance(failure, Error) and span:
                failure.place = failure.place or span.place()
            return failure
        hint = ""
        if missing := re.fullmatch(r'Could not resolve "(.*)"', message["text"]):
            folder = (self.root / where["file"]).parent if where else self.root
            spellings = (Path(f"{folder / missing[1]}{suffix}") for suffix in ("", ".js", ".ts", ".tsx", ".jsx"))
            hint = next(filter(None, map(files.case_hint, spellings)), "")
            hint = hint if missing[1].startswith(".") else "Install the package, or add it to an import map."
        located = f" in {where['file']}:{where['line']}" if where and not span else ""
        return InputError(message["text"] + located, span, hint)

    @cached_property
    def _maps(self) -> dict[str, bytes]:
        # Packages pass through the plugin this time, which keeps esbuild from following their own maps.
        with Service() as service:
            return self._ask(
                service, [*self.flags, "--sourcemap=external", "--sources-content=false"], True, lambda: None
            )[0]

    @cached_property
    def _quoting(self) -> Quoting:
        """Over the modules in the output. Decoding every package file would cost more than a search."""
        parts = (part for output in self._described_outputs.values() for part in output["inputs"].items())
        texts = {}
        for module in (self.module(name) for name, part in parts if part["bytesInOutput"]):
            if module in self.plugin.loaded:
                texts[module] = self.plugin.loaded[module].data
            elif os.path.isfile(module[1]):
                texts[module] = files.read(module[1])
        return Quoting(texts, self.plugin.source_of)

    def output(self, name: str, fallback: Span) -> Source:
        code = self.outputs[name]

        @cache
        def source_map() -> Any:
            from .source_map import SourceMap

            return SourceMap(self._maps[f"{name}.map"], Source(name, code), self._source_named)

        @cache
        def trace(start: int, end: int) -> Span:
            return self._quoting.trace(code, start, end) or source_map().trace(start, end) or fallback

        return Source(fallback.source.path, code, trace)
