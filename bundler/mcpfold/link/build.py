"""One run of esbuild's bundler, and the way from its output back to the user's files."""

import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from mcpfold_lint import search, urls
from mcpfold_lint.source import Source, Span

from ..site.files import File
from . import failures, lookups, module_urls
from .job import FILE, INLINE, NARROWED, REMOTE, LinkJob, LoadedModule, StandIn, tag
from .plugin import Plugin
from .service import Message
from .source_map import SourceMap, utf16_position

_ASSETS = f"{urls.OWN_ORIGIN}/@asset/"
_ASSET_URL = re.escape(_ASSETS).encode() + rb"([A-Z0-9]{8}(?:\.\w+)*)"
_FLAGS = (
    *("--bundle", "--metafile", "--charset=utf8", "--legal-comments=eof", "--log-level=silent", "--log-limit=0"),
    *("--asset-names=[hash]", f"--public-path={_ASSETS}", "--sourcemap=external", "--sources-content=false"),
    *("--allow-overwrite", f"--resolve-extensions={','.join(lookups.EXTENSIONS)}", module_urls.DEFINE),
)


class Import(NamedTuple):
    importer: str
    target: str
    """Both are named as in `Build.modules`, but for an external target, which is its URL."""
    specifier: str
    kind: str
    is_external: bool


@dataclass(frozen=True)
class Build:
    job: LinkJob
    files: Mapping[str, bytes]
    """The output, by file name."""
    metafile: Mapping[str, Any]
    modules: Mapping[str, LoadedModule]
    """By the name that esbuild prints."""

    def imports_of(self, name: str) -> Iterator[Import]:
        for fields in self.metafile["inputs"].get(name, {}).get("imports", ()):
            target = fields["path"]
            yield Import(name, target, fields.get("original", target), fields["kind"], "external" in fields)

    @cached_property
    def imports(self) -> list[Import]:
        return [each for name in self.modules for each in self.imports_of(name)]

    @cached_property
    def remote_imports(self) -> list[str]:
        """The URLs of the modules that stay remote and are not imported lazily."""
        external = (each.target for each in self.imports if each.is_external and each.kind == "import-statement")
        return list(dict.fromkeys(filter(urls.is_web, external)))

    @cached_property
    def sheets(self) -> dict[str, File]:
        """The stylesheets that scripts import, by the name of the module that stands for each."""
        stand_ins = ((name, each.loaded) for name, each in self.modules.items())
        return {name: loaded.file for name, loaded in stand_ins if loaded.file and loaded.stands_for is StandIn.SHEET}

    @cached_property
    def marked_urls(self) -> dict[bytes, str]:
        """By their tags."""
        return {tag(loaded.marked_url): loaded.marked_url for _, loaded in self.modules.values() if loaded.marked_url}

    @cached_property
    def literals(self) -> dict[bytes, Span]:
        """The data that was kept out, by the tag of its file."""
        return {tag(each.file.key): each.literal for _, each in self.modules.values() if each.file and each.literal}

    def entry_of(self, output: str) -> str:
        return str(self.metafile["outputs"][output]["entryPoint"])

    @property
    def scripts(self) -> list[str]:
        """The output of each entry point."""
        return [f"{index}.js" for index in range(len(self.job.entries))]

    def sizes(self, output: str) -> Counter[str]:
        """The bytes that each file adds to an output, by its absolute path or its remote URL."""
        sizes: Counter[str] = Counter()
        for name, part in self.metafile["outputs"][output]["inputs"].items():
            module, loaded = self.modules.get(name, (None, None))
            if module and loaded and module.namespace in (FILE, REMOTE):
                kept_out = loaded.literal.end - loaded.literal.start if loaded.literal and part["bytesInOutput"] else 0
                sizes[module.path] += part["bytesInOutput"] + kept_out
        return sizes

    def source_map(self, output: str) -> SourceMap:
        return SourceMap(json.loads(self.files[f"{output}.map"]))

    def traced(self, output: str, fallback: Span) -> Source:
        """An output whose positions lead back to its modules, or to `fallback` for code that esbuild adds."""
        code = Source(output, self.files[output])
        source_map = cache(partial(self.source_map, output))

        @cache
        def trace(start: int, end: int) -> Span:
            origin = source_map().origin(*utf16_position(code, start))
            name = source_map().fields["sources"][origin.source] if origin else ""
            module = self.modules.get(name) or self.modules.get(unquote(name))
            if origin is None or module is None or not module.loaded.source.path:
                return fallback
            return origin.span_in(module.loaded.source, code.data[start:end])

        return Source(fallback.source.path, code.data, trace).edited(self._own_urls(code.data))

    def _own_urls(self, code: bytes) -> Iterator[tuple[int, int, bytes]]:
        """The edits that give each imported file its own URL, in place of the one that esbuild made."""
        for match in search.pattern(_ASSET_URL).finditer(code):
            if key := self.files.get(match[1].decode()):
                yield *match.span(), (urls.OWN_ORIGIN + quote(key, "/@")).encode()


def _run(job: LinkJob, flags: Sequence[str], plugin: Plugin) -> Message:
    root = str(job.site.root)
    request = {
        "entries": [[str(index), name] for index, name in enumerate(job.entries)],
        "flags": [*_FLAGS, *flags, f"--outdir={root}"],
        "write": False,
        "absWorkingDir": root,
        "nodePaths": [],
        "plugins": [plugin.description()],
    }
    return job.service.build(request, plugin.serve, job.site.inputs)


def _switched_off(job: LinkJob, flags: Sequence[str], result: Message) -> set[str]:
    """The modules that a `browser` field maps to false. esbuild tells only afterwards, and only if it succeeds."""
    if any("node_modules/" in error["location"]["file"] for error in result["errors"] if error["location"]):
        result = _run(job, flags, Plugin(job, lambda name: "node_modules/" in name))
    names = re.findall(rb'"\(disabled\):[^"]+"', result.get("metafile") or b"")
    return {json.loads(name).removeprefix("(disabled):") for name in names}


def run_esbuild(job: LinkJob, flags: Sequence[str]) -> Build:
    started, plugin = time.time_ns(), Plugin(job)
    result = _run(job, flags, plugin)
    # esbuild empties such a module, unless a plugin gives it the text.
    if plugin.supplied and (wrongly_supplied := plugin.supplied & _switched_off(job, flags, result)):
        plugin = Plugin(job, wrongly_supplied.__contains__)
        result = _run(job, flags, plugin)
    modules = plugin.modules
    if result["errors"]:
        missing = [(job.folder_of(module), path, None) for module, path in failures.unresolved(result, modules)]
        folders = [(job.folder_of(module), "", None) for module, _ in modules.values()]
        job.site.inputs.defer(partial(lookups.record, job.site.inputs, [*missing, *folders], started))
        raise failures.error_of(job, result["errors"], modules, plugin.raised)
    outputs = {os.path.basename(file["path"]): file["contents"] for file in result["outputFiles"]}
    metafile = json.loads(result["metafile"])
    # The order in which esbuild asks for modules differs from run to run.
    build = Build(job, outputs, metafile, {name: modules[name] for name in sorted(metafile["inputs"].keys() & modules)})
    job.site.inputs.defer(lambda: lookups.record(job.site.inputs, list(_lookups(build)), started))
    return build


def _lookups(build: Build) -> Iterator[lookups.Lookup]:
    job = build.job
    for name, (module, _) in build.modules.items():
        if module.namespace == REMOTE:
            continue
        folder = job.folder_of(module)
        yield folder, "", None
        for each in build.imports_of(name):
            target = build.modules.get(each.target)
            if job.import_map and job.import_map.mapped(each.specifier, job.url_of(module)):
                continue
            if target is None or target.id.namespace not in (INLINE, REMOTE, NARROWED):
                yield folder, each.specifier, target and target.id.path
