"""Links a page's modules into scripts that import nothing local."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from mcpfold_lint import files, search, urls
from mcpfold_lint.errors import Error, InputError
from mcpfold_lint.folded import url_of
from mcpfold_lint.source import Source, Span

from ..fold.site import File
from . import compile, marks, resolution
from .plugin import INLINE, REGISTRY, REMOTE, SHEET_END, Plugin, is_package_file
from .service import Message, Reply, Service

Entry = File | Source
"""A module file, or the text of an inline module."""
_ASSETS = f"{urls.OWN_ORIGIN}/@asset/"
_FLAGS = (
    *("--bundle", "--metafile", "--charset=utf8", "--legal-comments=eof", "--log-level=silent", "--log-limit=0"),
    *("--jsx=automatic", "--conditions=module,production", "--asset-names=[hash]", f"--public-path={_ASSETS}"),
    marks.DEFINE,
)
_COMPILED = (".ts", ".tsx", ".mts", ".cts", ".jsx")


class Linked(NamedTuple):
    code: Source
    css: Source | None
    sizes: dict[tuple[str, str], int]
    """The bytes that each module adds, by namespace and path."""


def is_minified(data: bytes) -> bool:
    sample = data[:20_000]
    return len(sample) > 500 * (sample.count(b"\n") + 1)


class _Build:
    """One run of esbuild. It is repeated, with a source map, only when a message needs a position."""

    def __init__(self, linker: "Linker", names: list[str], flags: list[str], service: Service) -> None:
        self.linker = linker
        self.names = names
        self.flags = flags
        self.outputs, self.metafile = self._run(service, flags)

    def _run(self, service: Service, flags: list[str]) -> tuple[dict[str, bytes], Any]:
        linker = self.linker
        request = {
            "command": "build",
            "key": 0,
            "entries": [[str(index), name] for index, name in enumerate(self.names)],
            "flags": [*_FLAGS, *flags, f"--outdir={linker.root}", "--allow-overwrite"],
            "write": False,
            "absWorkingDir": str(linker.root),
            "nodePaths": [],
            "context": False,
            "plugins": [linker.plugin.description()],
        }
        answer = service.wait(service.send(request), linker.serve)
        if answer["errors"]:
            raise linker.error(answer["errors"])
        outputs = {os.path.basename(file["path"]): file["contents"] for file in answer["outputFiles"]}
        return outputs, json.loads(answer["metafile"])

    @cached_property
    def _maps(self) -> dict[str, bytes]:
        with Service() as service:
            return self._run(service, [*self.flags, "--sourcemap=external", "--sources-content=false"])[0]

    def source(self, name: str, fallback: Span) -> Source:
        code, loaded = self.outputs[name], self.linker.plugin.loaded

        @cache
        def source_map() -> Any:
            from .source_map import SourceMap

            return SourceMap(self._maps[f"{name}.map"], Source(name, code), self.linker.source_named)

        def trace(start: int, end: int) -> Span:
            return _only_place(code[start:end], list(loaded.values())) or source_map().trace(start, end) or fallback

        return Source(fallback.source.path, code, trace)


def _only_place(marked: bytes, sources: list[Source]) -> Span | None:
    """A URL that stands once in all the input needs no source map to be found."""
    url = re.match(rb"""(?:url\()?["'`]?(\w+://[^\s"'`$\\)]{12,})""", marked)
    holders = [source for source in sources if url[1] in source.data] if url else []
    if not url or len(holders) != 1:
        return None
    # The first of several serves for a library, which the user will not edit.
    data = holders[0].data
    if data.count(url[1]) > 1 and not (is_minified(data) or "node_modules/" in holders[0].path):
        return None
    return holders[0].span(data.find(url[1]), data.find(url[1]) + len(url[1]))


class Linker:
    def __init__(self, plugin: Plugin, service: Service, defines: Mapping[str, object]) -> None:
        self.plugin = plugin
        self.service = service
        self.site = plugin.site
        self.root = plugin.site.root
        self.defines = compile.define_flags(defines)
        self.from_source = False

    def serve(self, question: Message, reply: Reply) -> None:
        if self.site.vendor:
            self.site.vendor.in_parallel(lambda: reply(self.plugin.answer(question)))
        else:
            reply(self.plugin.answer(question))

    def _module_named(self, name: str) -> tuple[str, str]:
        """The namespace and path of a module as esbuild prints it."""
        namespace, _, path = name.partition(" with {")[0].partition(":")
        if namespace in (INLINE, REMOTE):
            return namespace, path
        path = os.path.normpath(self.root / name.partition(" with {")[0])
        return "file", path if ("file", path) in self.plugin.loaded else urls.without_query(path)

    def source_named(self, name: str) -> Source | None:
        from urllib.parse import unquote

        loaded = self.plugin.loaded
        return loaded.get(self._module_named(name)) or loaded.get(self._module_named(unquote(name)))

    def error(self, messages: list[Message]) -> Exception:
        message = next((m for m in messages if m["text"] in self.plugin.failures), messages[0])
        failure = self.plugin.failures.get(message["text"])
        where = message["location"]
        source = where and self.source_named(where["file"])
        span = compile.span_of(message, source) if source else None
        if failure:
            if isinstance(failure, Error) and span:
                failure.place = failure.place or span.place()
            return failure
        hint = ""
        if missing := re.fullmatch(r'Could not resolve "(.*)"', message["text"]):
            beside = self.root / where["file"] if where else self.root
            is_path = missing[1].startswith(".")
            hint = (
                _spelling_hint(beside.parent / missing[1])
                if is_path
                else "Install the package, or add it to an import map."
            )
        located = f" in {where['file']}:{where['line']}" if where and not span else ""
        return InputError(message["text"] + located, span, hint)

    def _name(self, entry: Entry) -> str:
        if isinstance(entry, Source):
            name = next((name for name, known in self.plugin.inline.items() if known is entry), None)
            name = name or f"script:{len(self.plugin.inline)}"
            self.plugin.inline[name] = entry
            return name
        if entry.path:
            self.plugin.entry_paths.add(str(entry.path))
        return str(entry.path or entry.url)

    def _build(self, names: list[str], output_format: str) -> _Build:
        flags = [f"--format={output_format}", *self.defines, *resolution.flags(self.site, names)]
        try:
            build = _Build(self, names, [*flags, "--minify"], self.service)
        except InputError as error:
            if not (self.plugin.universal_as_global and error.message.startswith("No matching export")):
                raise
            self.plugin.universal_as_global = False
            return self._build(names, output_format)
        paths = [path for namespace, path in self.plugin.loaded if namespace == "file"]
        self.from_source = any(path.lower().endswith(_COMPILED) or is_package_file(path) for path in paths)
        if not self.from_source and self._reads_names(paths):
            build = _Build(self, names, [*flags, "--minify-whitespace"], self.service)
        self._refuse_strays(build.metafile["inputs"])
        self.site.inputs.before_caching.append(partial(resolution.record, self.site, build.metafile["inputs"]))
        return build

    def _reads_names(self, paths: list[str]) -> bool:
        """Whether hand-written modules, which no minifier has met before, may read a function's name."""
        texts = [source.data for source in self.plugin.loaded.values()]
        if not all(Path(path).is_relative_to(self.root) for path in paths) or any(map(is_minified, texts)):
            return False
        reads = {name for data in texts for name in search.pattern(rb"([\w$]+)\.name\b").findall(data)}
        defines = rb"(?:class|function\*?)\s+([\w$]+)"
        names = {name for data in texts for name in search.pattern(defines).findall(data)} if reads else set()
        return bool(reads & {b"constructor", b"this", b"target", b"fn", b"callback", *names})

    def _refuse_strays(self, inputs: Mapping[str, Any]) -> None:
        for name, module in inputs.items():
            importer = self._module_named(name)[1]
            for imported in module["imports"] if not is_package_file(importer) else ():
                path = Path(self._module_named(imported["path"])[1])
                escapes = not (path.is_relative_to(self.root) or is_package_file(path) or imported.get("external"))
                if imported["kind"] == "url-token" and escapes and Path(importer).is_relative_to(self.root):
                    raise InputError(
                        f"{files.label(Path(importer))} refers to a file outside the root", hint="Set --root."
                    )
                if re.match(r"\.\.?/(\*|[^/]*\*)", imported["path"]) and imported.get("external"):
                    message = f"{files.label(Path(importer))} computes a name that could be any file beside it"
                    raise InputError(message, hint="Put the files in a folder of their own, and name that folder.")

    def _linked(self, build: _Build, index: int, at: Span, has_helper: bool) -> Linked:
        def finished(name: str) -> Source:
            source = build.source(name, at)
            edits = [*marks.settle(source.data, self.plugin.urls, has_helper)]
            asset = re.escape(_ASSETS).encode() + rb"([A-Z0-9]{8}(?:\.\w+)*)"
            for match in search.pattern(asset).finditer(source.data) if self.plugin.referenced else ():
                key = build.outputs[match[1].decode()].decode(errors="surrogateescape")
                edits.append(
                    (
                        match.start(),
                        match.end(),
                        (urls.join(url_of(key)) or "")
                        .replace("'", "%27")
                        .replace("(", "%28")
                        .replace(")", "%29")
                        .encode(),
                    )
                )
            return source.edited(edits)

        outputs = [output for name, output in build.metafile["outputs"].items() if name.startswith(f"{index}.")]
        sizes = {self._module_named(n): size["bytesInOutput"] for o in outputs for n, size in o["inputs"].items()}
        css = (
            self._in_cascade_order(finished(f"{index}.css"), build, index) if f"{index}.css" in build.outputs else None
        )
        code = finished(f"{index}.js") if f"{index}.js" in build.outputs else Source(at.source.path, b"")
        return Linked(code, css, sizes)

    def _in_cascade_order(self, css: Source, build: _Build, index: int) -> Source:
        """A sheet that only a lazy module imports comes after all the others, as it would on the web."""
        graph = build.metafile["inputs"]
        entry = next(
            o["entryPoint"]
            for name, o in build.metafile["outputs"].items()
            if name.startswith(f"{index}.") and "entryPoint" in o
        )
        eager, pending = set(), [entry]
        while pending:
            if (name := pending.pop()) in graph and name not in eager:
                eager.add(name)
                pending += [
                    i["path"]
                    for i in graph[name]["imports"]
                    if i["kind"] != "dynamic-import" or name.endswith(REGISTRY)
                ]
        imported = {i["path"] for module in graph.values() for i in module["imports"] if i["kind"] != "import-rule"}
        keys = {
            self.site.adopt(Path(self._module_named(n)[1])).key: n
            for n in imported | {entry}
            if n.lower().endswith(".css") and n in graph
        }
        first: list[Span] = []
        last: list[Span] = []
        section, position = [], 0
        for marker in re.finditer(SHEET_END + rb""" ?("(?:[^"\\]|\\.)*"|'[^']*');?""", css.data):
            section.append(css.span(position, marker.start()))
            position = marker.end()
            if sheet := keys.get(marker[1][1:-1].decode()):
                (first if sheet in eager else last).extend(section)
                section = []
        return Source.join(css.path, [*first, *last, *section, css.span(position)])

    def separately(self, entries: Sequence[tuple[Entry, Span]], output_format: str = "esm") -> list[Linked]:
        build = self._build([self._name(entry) for entry, _ in entries], output_format)
        return [self._linked(build, index, at, output_format == "esm") for index, (_, at) in enumerate(entries)]

    def package_sheet(self, specifier: str, base: str) -> Source | None:
        """A stylesheet from node_modules, with its own imports folded in; None if there is no such package."""
        folder = self.site.folder_of(base)
        package = specifier.split("/")[: 1 + specifier.startswith("@")]
        places = (parent.joinpath("node_modules", *package) for parent in (folder, *folder.parents))
        if (
            specifier.startswith((".", "/"))
            or ".." in specifier
            or not any(self.site.inputs.target(p)[0] for p in places)
        ):
            return None
        stub = Source(specifier, f"import {json.dumps(specifier)}".encode())
        return self.separately([(stub, stub.span())])[0].css

    def together(self, entries: Mapping[str, Entry], at: Span) -> Linked:
        """One script that registers each entry under a name, so that all share their modules."""
        loaders = (f"{json.dumps(key)}:()=>import({json.dumps(self._name(entry))})" for key, entry in entries.items())
        self.plugin.inline[REGISTRY] = Source.standing_for(f"__mcpfold.register({{{','.join(loaders)}}})".encode(), at)
        return self._linked(self._build([REGISTRY], "esm"), 0, at, has_helper=True)


def _spelling_hint(path: Path) -> str:
    def spellings() -> Iterator[Path]:
        yield from (Path(f"{path}{suffix}") for suffix in ("", ".js", ".ts", ".tsx", ".jsx"))

    return next(filter(None, map(files.case_hint, spellings())), "")
