"""One run of esbuild's bundler, and the way from its output back to the user's files."""

import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any
from urllib.parse import quote, unquote

from mcpfold_lint import search, urls
from mcpfold_lint.source import Source, Span

from . import failures, loading, lookups, module_urls, resolving
from .job import FILE, INLINE, NARROWED, REMOTE, Job, Loaded, ModuleId
from .service import Message, Reply
from .source_map import SourceMap, utf16_position

_ASSETS = f"{urls.OWN_ORIGIN}/@asset/"
_ASSET_URL = re.escape(_ASSETS).encode() + rb"([A-Z0-9]{8}(?:\.\w+)*)"
_FLAGS = (
    *("--bundle", "--metafile", "--charset=utf8", "--legal-comments=eof", "--log-level=silent", "--log-limit=0"),
    *("--asset-names=[hash]", f"--public-path={_ASSETS}", "--sourcemap=external", "--sources-content=false"),
    *("--allow-overwrite", f"--resolve-extensions={','.join(lookups.EXTENSIONS)}", module_urls.DEFINE),
)


@dataclass(frozen=True)
class Import:
    importer: str
    target: str
    """Both are named as in `Build.modules`, but for an external target, which is its URL."""
    specifier: str
    kind: str
    is_external: bool


@dataclass(frozen=True)
class Build:
    job: Job
    files: Mapping[str, bytes]
    """The output, by file name."""
    metafile: Mapping[str, Any]
    modules: Mapping[str, tuple[ModuleId, Loaded]]
    """By the name that esbuild prints."""

    def imports_of(self, name: str) -> Iterator[Import]:
        for fields in self.metafile["inputs"].get(name, {}).get("imports", ()):
            target = fields["path"]
            yield Import(name, target, fields.get("original", target), fields["kind"], "external" in fields)

    @cached_property
    def imports(self) -> list[Import]:
        return [each for name in self.modules for each in self.imports_of(name)]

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
            name = source_map().fields["sources"][origin.index] if origin else ""
            module = self.modules.get(name) or self.modules.get(unquote(name))
            if origin is None or module is None or not module[1].source.path:
                return fallback
            return origin.span_in(module[1].source, code.data[start:end])

        return Source(fallback.source.path, code.data, trace).edited(self._own_urls(code.data))

    def _own_urls(self, code: bytes) -> Iterator[tuple[int, int, bytes]]:
        """The edits that give each imported file its own URL, in place of the one that esbuild made."""
        has_assets = any(loaded.loader == "file" for _, loaded in self.modules.values())
        for match in search.pattern(_ASSET_URL).finditer(code) if has_assets else ():
            if key := self.files.get(match[1].decode()):
                yield *match.span(), (urls.OWN_ORIGIN + quote(key, "/@")).encode()


def _printed_name(root: str, module: ModuleId, question: Message) -> str:
    """The name that esbuild gives a module in its messages and its source maps."""
    if module.namespace != FILE:
        return f"{module.namespace}:{module.path}{question['suffix']}"
    return f"{_relative_folder(os.path.dirname(module.path), root)}{os.path.basename(module.path)}{question['suffix']}"


@cache
def _relative_folder(folder: str, root: str) -> str:
    return "" if folder == root else os.path.relpath(folder, root).replace(os.sep, "/") + "/"


def run_esbuild(job: Job, flags: Sequence[str]) -> Build:
    root, started = str(job.site.root), time.time_ns()
    modules: dict[str, tuple[ModuleId, Loaded]] = {}
    raised: dict[str, Exception] = {}

    def answer(question: Message) -> Message:
        if question["command"] == "on-resolve":
            return resolving.resolve(job, question)
        module, attribute = ModuleId(question["namespace"], question["path"]), question.get("with", {}).get("type")
        loaded = loading.load(job, module, question["suffix"], attribute)
        name = _printed_name(root, module, question)
        # esbuild spells out the attribute only if the file is also imported in another way.
        if attribute:
            modules[f"{name} with {{ type: '{attribute}' }}"] = module, loaded
        if not attribute or name not in modules:
            modules[name] = module, loaded
        return loading.answer(job, module, loaded)

    def reply_to(question: Message, reply: Reply) -> None:
        try:
            message = answer(question)
        except Exception as error:
            # esbuild has to be answered. It adds the place of the import, and the error is then raised again.
            raised[str(error)] = error
            problem: Message = {"id": "", "pluginName": "", "location": None, "notes": [], "detail": -1}
            message = {"errors": [problem | {"text": str(error)}]}
        reply(message and {"id": question["ids"][0], **message})

    def serve(question: Message, reply: Reply) -> None:
        may_download = question["command"] == "on-resolve" or question["namespace"] == REMOTE
        if job.site.vendor and may_download:
            job.site.vendor.in_parallel(partial(reply_to, question, reply))
        else:
            reply_to(question, reply)

    plugin = {"name": "mcpfold", "onStart": False, "onEnd": False}
    request = {
        "entries": [[str(index), name] for index, name in enumerate(job.entries)],
        "flags": [*_FLAGS, *flags, f"--outdir={root}"],
        "write": False,
        "absWorkingDir": root,
        "nodePaths": [],
        "plugins": [plugin | {"onResolve": resolving.filters(job), "onLoad": loading.FILTERS}],
    }
    result = job.service.build(request, serve)
    if result["errors"]:
        missing = [(job.folder_of(module), path, None) for module, path in failures.unresolved(result, modules)]
        folders = [(job.folder_of(module), "", None) for module, _ in modules.values()]
        job.site.inputs.defer(partial(lookups.record, job.site.inputs, [*missing, *folders], started))
        raise failures.error_of(job, result["errors"], modules, raised)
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
            if target is None or target[0].namespace not in (INLINE, REMOTE, NARROWED):
                yield folder, each.specifier, target and target[0].path
