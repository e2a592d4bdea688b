"""Links a page's modules into scripts that import nothing local."""

import json
import re
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from mcpfold_lint import files, search, urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.source import Source, Span

from ..site.files import File
from . import cascade, compile, literals, marks, picks, resolution
from .plugin import REGISTRY, Module, Plugin, is_minified, is_package_file
from .run import ASSETS, Run
from .service import Service

Entry = File | Source
"""A module file, or the text of an inline module."""
_COMPILED = (".ts", ".tsx", ".mts", ".cts", ".jsx")
_ASSET = re.escape(ASSETS).encode() + rb"([A-Z0-9]{8}(?:\.\w+)*)"


class Linked(NamedTuple):
    code: Source
    css: Source | None
    sizes: dict[Module, int]
    """The bytes that each module adds."""


class Linker:
    def __init__(self, plugin: Plugin, service: Service, defines: Mapping[str, object]) -> None:
        self.plugin = plugin
        self.service = service
        self.site = plugin.site
        self.root = plugin.site.root
        self.defines = compile.define_flags(defines)
        self._has_own_defines = bool(defines)
        self._syntax_checks: list[Callable[[], tuple[str, Span] | None]] = []
        self.from_source = False
        self.while_linking: Callable[[], None] = lambda: None

    def check_syntax(self, source: Source) -> None:
        """For code that is not linked. The check runs beside our own work, until `raise_syntax_errors`."""
        self._syntax_checks.append(compile.check_syntax(self.service, source))

    def raise_syntax_errors(self) -> None:
        while self._syntax_checks:
            if error := self._syntax_checks.pop(0)():
                raise InputError(f"syntax error: {error[0]}", error[1])

    def _name(self, entry: Entry) -> str:
        if isinstance(entry, Source):
            name = next((name for name, known in self.plugin.inline.items() if known is entry), None)
            name = name or f"script:{len(self.plugin.inline)}"
            self.plugin.inline[name] = entry
            return name
        if entry.path:
            self.plugin.entry_paths.add(str(entry.path))
        return str(entry.path or entry.url)

    def _run(self, names: list[str], flags: list[str]) -> Run:
        try:
            run = Run(self.plugin, self.service.sibling(), names, flags, self.while_linking)
        except InputError as error:
            if not (self.plugin.universal_as_global and error.message.startswith("No matching export")):
                raise
            self.plugin.universal_as_global = False
            return self._run(names, flags)
        # Packages skip the plugin, for speed, unless one turns out to need it.
        packages = [name for name in run.graph if "node_modules/" in name]
        needs_plugin = any("?" in name for name in packages) or any(map(marks.is_missing, run.outputs.values()))
        if packages and needs_plugin and not self.plugin.marks_packages:
            self.plugin.marks_packages = True
            return self._run(names, flags)
        return run

    def _build(self, names: list[str], output_format: str) -> Run:
        started = time.time_ns()
        flags = [f"--format={output_format}", *self.defines, *resolution.flags(self.site, names)]
        run = self._run(names, [*flags, *self._minifying(names)])
        self.service.warm_up()
        sizes = {
            run.module(name)[1]: module["bytes"]
            for name, module in run.graph.items()
            if run.module(name)[0] == "file" and name[0] != "<"
        }
        self.from_source |= any(path.lower().endswith(_COMPILED) or is_package_file(path) for path in sizes)
        if not self.from_source and self._reads_names(list(sizes)):
            run = self._run(names, [*flags, "--minify-whitespace"])
        self._refuse_strays(run)
        self.site.inputs.read_elsewhere(sizes, started)
        self.site.inputs.before_caching.append(partial(resolution.record, self.site, run.graph))
        return run

    def _minifying(self, names: list[str]) -> list[str]:
        """What a minifier wrote has no syntax left to shorten, unless a define makes some of it dead."""
        entries = (self.site.inputs.contents.get(Path(name), b"") for name in names)
        is_done = all(map(is_minified, entries)) and not self._has_own_defines
        return ["--minify-whitespace", "--minify-identifiers"] if is_done else ["--minify"]

    def _reads_names(self, paths: list[str]) -> bool:
        """Whether hand-written modules, which no minifier has met before, may read a function's name."""
        texts = [source.data for source in self.plugin.loaded.values()]
        if not all(Path(path).is_relative_to(self.root) for path in paths) or any(map(is_minified, texts)):
            return False
        reads = {name for data in texts for name in search.pattern(rb"([\w$]+)\.name\b").findall(data)}
        defines = rb"(?:class|function\*?)\s+([\w$]+)"
        names = {name for data in texts for name in search.pattern(defines).findall(data)} if reads else set()
        return bool(reads & {b"constructor", b"this", b"target", b"fn", b"callback", *names})

    def _refuse_strays(self, run: Run) -> None:
        for name, module in run.graph.items():
            for imported in module["imports"] if "node_modules/" not in name else ():
                importer = run.module(name)[1]
                if imported.get("external"):
                    if re.match(r"(\.\.?/)+[^/]*\*", imported["path"]):
                        message = f"{files.label(Path(importer))} computes a name that could be any file beside it"
                        raise InputError(message, hint="Put the files in a folder of their own, and name that folder.")
                elif imported["kind"] == "url-token" and Path(importer).is_relative_to(self.root):
                    path = Path(run.module(imported["path"])[1])
                    if not (
                        path.is_relative_to(self.root) or is_package_file(path) or imported["path"].startswith("<data:")
                    ):
                        message = f"{files.label(Path(importer))} refers to {files.label(path)}, outside the root"
                        raise InputError(message, hint="Set --root to a folder that holds both.")

    def _finished(self, run: Run, name: str, at: Span, has_helper: bool) -> Source:
        """An output with our marks settled, and each imported file under its own URL."""
        source = run.output(name, at)
        edits = [*marks.settle(source.data, self.plugin.urls, has_helper), *picks.left_over(source.data)]
        for match in search.pattern(_ASSET).finditer(source.data) if self.plugin.referenced else ():
            edits.append((*match.span(), (urls.OWN_ORIGIN + quote(run.outputs[match[1].decode()], "/@")).encode()))
        return source.edited([*edits, *literals.put_back(source.data, self.plugin.literals)])

    def _linked(self, run: Run, index: int, at: Span, has_helper: bool) -> Linked:
        code, css = (
            self._finished(run, name, at, has_helper) if name in run.outputs else None
            for name in (f"{index}.js", f"{index}.css")
        )
        parts = (item for output in run.outputs_of(index) for item in output["inputs"].items())
        sizes = {run.module(name): part["bytesInOutput"] for name, part in parts if name[0] != "<"}
        return Linked(code or Source(at.source.path, b""), css and cascade.lazy_sheets_last(css, run, index), sizes)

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
