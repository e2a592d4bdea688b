"""Links a page's modules into scripts that import nothing local."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from mcpfold_lint import files, search, urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.remarks import Remark
from mcpfold_lint.source import Source, Span

from ..site.files import File, Site
from . import (
    cascade,
    configured,
    defines,
    literals,
    module_urls,
    names,
    project,
    remote_order,
    running_order,
    sheet_marks,
    toolchain,
)
from . import vite_config as vite
from .build import ASSETS, Build, run_esbuild
from .job import FILE, REMOTE, ROOT_MODULE, Job, tag
from .module_text import is_package_file
from .names import Authorship
from .request import Form, LinkedScript, LinkRequest, LinkResult
from .service import Service
from .sheet_marks import fill_text_sheets

__all__ = ["fill_text_sheets", "link", "link_package_sheet"]
_ASSET = re.escape(ASSETS).encode() + rb"([A-Z0-9]{8}(?:\.\w+)*)"


def link(request: LinkRequest, site: Site, service: Service) -> LinkResult:
    job, config = _job(request, site, service), vite.read(site)
    tsconfig = _tsconfig_flags(request, site)
    flags = [
        *(f"--format={'iife' if request.form is Form.WORKER else 'esm'}", "--jsx=automatic"),
        *("--conditions=module,production", *tsconfig, *_side_effect_flags(request, site)),
        *(*defines.define_flags(request.defines), *configured.define_flags(config, request.defines)),
    ]
    build, authorship = _build(job, request, flags)
    remarks = list(_refuse_or_remark(build, authorship, config))
    scripts, builds = [], [build]
    for index in range(len(job.entries)):
        output, at = f"{index}.js", request.entries[index].at
        starts = _starts(build, output, request)
        sheets = _sheets(build, output, starts) if request.form is not Form.WORKER else {}
        css: dict[str, Source] = {}
        sizes = _sizes(build, output)
        if sheets:
            css_build, linked = cascade.link_sheets(list(sheets.values()), request.base, site, service, tsconfig, at)
            css = {name: _with_own_urls(sheet, css_build) for name, sheet in zip(sheets, linked, strict=True)}
            builds.append(css_build)
            for number in range(len(sheets)):
                sizes |= _sizes(css_build, f"{number}.css")
        code = build.traced(output, at)
        remarks += defines.unset_values(code, request.defines)
        # Vite's build makes siblings wait too.
        remarks += running_order.held_up(build, starts) if authorship is Authorship.PERSON else ()
        code = _settled(code, build, request, config, css)
        code, followers, on_order = _in_order(code, build, starts, request, f"{index} {request.base}")
        remarks += on_order
        scripts.append(LinkedScript(code, css.pop("", None), sizes, css, followers))
    modules = [item for each in builds for item in each.modules.values()]
    paths = (module.path for module, loaded in modules if module.namespace == FILE and not loaded.as_url)
    return LinkResult(
        tuple(scripts),
        url_imports={loaded.file.key: loaded.file for _, loaded in modules if loaded.file and loaded.as_url},
        text_sheets={loaded.file.key: loaded.file for _, loaded in modules if loaded.file and loaded.as_text_sheet},
        own_modules=tuple(sorted({path for path in paths if not is_package_file(path)})),
        from_source=authorship is Authorship.SOURCE,
        remarks=tuple(remarks),
    )


def link_package_sheet(specifier: str, base: str, site: Site, service: Service) -> Source | None:
    """A stylesheet from node_modules, with its own imports folded in; None if there is no such package."""
    if not cascade.is_installed(specifier, site.folder_of(base), site):
        return None
    build, [sheet] = cascade.link_sheets([[specifier]], base, site, service, (), Source(specifier, b"").span())
    return _with_own_urls(sheet, build)


def _job(request: LinkRequest, site: Site, service: Service) -> Job:
    codes = {f"script:{index}": entry.code for index, entry in enumerate(request.entries)}
    inline = {name: code for name, code in codes.items() if isinstance(code, Source)}
    entries = tuple(str(code.path or code.url) if isinstance(code, File) else name for name, code in codes.items())
    paths = frozenset(str(code.path) for code in codes.values() if isinstance(code, File) and code.path)
    if request.form is Form.REGISTRY:
        named = zip(request.entries, entries, strict=True)
        loaders = ",".join(f"{json.dumps(entry.name)}:()=>import({json.dumps(name)})" for entry, name in named)
        registry = f"__mcpfold.register({{{loaders}}})".encode()
        inline[ROOT_MODULE], entries = Source.standing_for(registry, request.entries[0].at), (ROOT_MODULE,)
    return Job(site, service, request.base, entries, inline, request.import_map, root_imports=paths)


def _tsconfig_flags(request: LinkRequest, site: Site) -> list[str]:
    paths = (entry.code.path for entry in request.entries if isinstance(entry.code, File) and entry.code.path)
    first = next(paths, site.folder_of(request.base) / "src" / "main.ts")
    tsconfig = project.referenced_tsconfig(site.inputs, first)
    return [f"--tsconfig={tsconfig}"] if tsconfig else []


def _side_effect_flags(request: LinkRequest, site: Site) -> list[str]:
    """A browser runs every import, whatever a package.json above the site says of side effects."""
    manifest = project.nearest(site.inputs, site.root, "package.json")
    has_claim = manifest and "sideEffects" in project.read_json(site.inputs, manifest)
    keys = (entry.code.key for entry in request.entries if isinstance(entry.code, File))
    return ["--ignore-annotations"] if has_claim and not any(key.endswith(("ts", "tsx", "jsx")) for key in keys) else []


def _build(job: Job, request: LinkRequest, flags: Sequence[str]) -> tuple[Build, Authorship]:
    """Links again if the modules turn out to need other flags than their entry points suggested."""
    expected = names.expected(request)
    try:
        build = run_esbuild(job, [*expected.value, *flags])
    except InputError as error:
        if not (job.universal_as_global and error.message.startswith("No matching export")):
            raise
        return _build(replace(job, universal_as_global=False), request, flags)
    authorship = names.found(build)
    if authorship is not expected:
        build = run_esbuild(job, [*authorship.value, *flags])
    outputs = (f"{index}.js" for index in range(len(job.entries)))
    if authorship is Authorship.PERSON and names.renamed_a_function(build, outputs):
        build = run_esbuild(job, [*authorship.value, "--keep-names", *flags])
    return build, authorship


def _refuse_or_remark(build: Build, authorship: Authorship, config: vite.ViteConfig | None) -> Iterator[Remark]:
    for each in build.imports:
        if each.is_external and "node_modules/" not in each.importer and re.match(r"(\.\.?/)+[^/]*\*", each.target):
            importer = files.label(Path(build.modules[each.importer][0].path))
            message = f"{importer} computes a name that could be any file beside it"
            raise InputError(message, hint="Put the files in a folder of their own, and name that folder.")
    if authorship is Authorship.SOURCE:
        if refusal := toolchain.jsx_refusal(build.modules, build.job.site):
            raise refusal
        configured.refuse_postcss(build)
        yield from configured.dropped_steps(build, config) if config else ()


def _starts(build: Build, output: str, request: LinkRequest) -> list[str]:
    """The modules that run without being asked for."""
    entry = build.entry_of(output)
    if request.form is not Form.REGISTRY:
        return [entry]
    lazy = {
        str(each.code.path or each.code.url) for each in request.entries if each.is_lazy and isinstance(each.code, File)
    }
    eager = {str(each.code.path) for each in request.entries if not each.is_lazy and isinstance(each.code, File)}
    return [each.target for each in build.imports_of(entry) if each.specifier not in lazy - eager]


def _sheets(build: Build, output: str, starts: list[str]) -> dict[str, list[str]]:
    """The paths of the sheets that an output imports: each lazy one under its name, and the rest under ""."""
    sheets = {name: loaded.file for name, (_, loaded) in build.modules.items() if loaded.as_sheet and loaded.file}
    if not sheets:
        return {}
    eager = [name for name in running_order.in_running_order(build, starts, with_lazy=False) if name in sheets]
    groups = {"": [str(sheets[name].path) for name in eager]}
    sizes = build.sizes_in(output)
    for name in running_order.in_running_order(build, [build.entry_of(output)], with_lazy=True):
        if name not in sheets or name in eager:
            continue
        if sheet_marks.import_mark(sheets[name].key) in build.files[output]:
            groups[sheet_marks.lazy_name(sheets[name].key)] = [str(sheets[name].path)]
        # A package that denies having side effects loses the mark, though its code may need the sheet.
        elif any(each.target == name and sizes.get(each.importer) for each in build.imports):
            groups[""].append(str(sheets[name].path))
    return {name: paths for name, paths in groups.items() if paths}


def _sizes(build: Build, output: str) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for name, size in build.sizes_in(output).items():
        module, loaded = build.modules[name]
        if module.namespace in (FILE, REMOTE):
            kept_out = loaded.literal.end - loaded.literal.start if loaded.literal and size else 0
            sizes[module.path] = sizes.get(module.path, 0) + size + kept_out
    return sizes


def _in_order(
    code: Source, build: Build, starts: list[str], request: LinkRequest, name: str
) -> tuple[Source, tuple[Source, ...], list[Remark]]:
    """The code with its remote imports in their places, the scripts that follow it, and remarks on the rest."""
    early, overtaking = running_order.only_imported_lazily(build, starts), running_order.overtaking(build, starts)
    if overtaking and request.form is Form.MODULES:
        return *remote_order.in_order(code, name), list(running_order.started_early(code, early))
    return code, (), list(running_order.started_early(code, [*overtaking, *early]))


def _own_urls(code: bytes, build: Build) -> Iterator[tuple[int, int, bytes]]:
    """The edits that give each imported file its own URL, in place of the one that esbuild made."""
    has_assets = any(loaded.loader == "file" for _, loaded in build.modules.values())
    for match in search.pattern(_ASSET).finditer(code) if has_assets else ():
        if key := build.files.get(match[1].decode()):
            yield *match.span(), (urls.OWN_ORIGIN + quote(key, "/@")).encode()


def _with_own_urls(sheet: Source, build: Build) -> Source:
    return sheet.edited(_own_urls(sheet.data, build))


def _settled(
    code: Source, build: Build, request: LinkRequest, config: vite.ViteConfig | None, css: dict[str, Source]
) -> Source:
    """The code with each of our marks in its final form."""
    modules = [loaded for _, loaded in build.modules.values()]
    marked = {tag(loaded.marked_url): loaded.marked_url for loaded in modules if loaded.marked_url}
    kept_out = {tag(loaded.file.key): loaded.literal for loaded in modules if loaded.file and loaded.literal}
    sheets = {sheet_marks.lazy_name(loaded.file.key) for loaded in modules if loaded.file and loaded.as_sheet}
    edits: list[tuple[int, int, bytes | Span]] = [
        *module_urls.settle(code.data, marked, request),
        *defines.settle(code.data, request.defines),
        *configured.settle_defines(code, config, request.defines, build.job.site),
        *(sheet_marks.settle_imports(code.data, sheets, css) if sheets else ()),
        *_own_urls(code.data, build),
        *literals.put_back(code.data, kept_out),
    ]
    return code.edited(edits)
