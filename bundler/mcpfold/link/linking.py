"""Links a page's modules into scripts that import nothing local."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mcpfold_lint import files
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
    vite_config,
)
from .build import Build, run_esbuild
from .cascade import Sheets, link_package_sheet
from .job import FILE, ROOT_MODULE, LinkJob, LoadedModule, StandIn
from .module_text import is_package_file
from .names import Authorship
from .request import Form, LinkedScript, LinkRequest, LinkResult
from .service import Service
from .sheet_marks import fill_text_sheets
from .vite_config import ViteConfig

__all__ = ["fill_text_sheets", "link", "link_package_sheet"]


def link(request: LinkRequest, site: Site, service: Service) -> LinkResult:
    expected = names.expected(request)
    # Build output has been through the config already.
    config = None if expected is Authorship.MINIFIER else vite_config.read(site)
    tsconfig = _tsconfig_flags(request, site)
    flags = [
        "--format=iife" if request.form is Form.WORKER else "--format=esm",
        *("--jsx=automatic", "--conditions=module,production", *tsconfig, *_side_effect_flags(request, site)),
        *defines.define_flags(request.defines),
        *configured.define_flags(config, request.defines),
    ]
    job = _job(request, site, service)
    if names.is_a_packages_worker(request):
        build, authorship = run_esbuild(job, [*Authorship.SOURCE.value, *flags]), Authorship.SOURCE
    else:
        build, authorship = _build(job, expected, flags)
    _refuse_open_patterns(build)
    remarks = list(configured.dropped_steps(build, config)) if authorship is Authorship.SOURCE else []

    scripts, modules = [], list(build.modules.values())
    for output, entry in zip(build.scripts, request.entries, strict=False):
        starts = _starts(build, output, request)
        code = build.traced(output, entry.at)
        sheets = Sheets() if request.form is Form.WORKER else cascade.link(build, output, starts, tsconfig, entry.at)
        modules += sheets.modules
        remarks += defines.unset_values(code, request.defines)
        remarks += _remarks_on_order(code, build, starts, request.form, authorship)
        code, followers = _settled(code, build, request, config, sheets), tuple[Source, ...]()
        if request.form is Form.MODULES and running_order.overtaking(build, starts):
            code, followers = remote_order.in_order(code, f"{output} {request.base}")
        scripts.append(
            LinkedScript(code, sheets.eager, {**build.sizes(output), **sheets.sizes}, sheets.lazy, followers)
        )

    paths = (
        module.path for module, loaded in modules if module.namespace == FILE and loaded.stands_for is not StandIn.URL
    )
    return LinkResult(
        tuple(scripts),
        url_imports=_files(modules, StandIn.URL),
        text_sheets=_files(modules, StandIn.SHEET_TEXT),
        own_modules=tuple(sorted({path for path in paths if not is_package_file(path)})),
        from_source=authorship is Authorship.SOURCE,
        remarks=tuple(remarks),
    )


def _files(modules: Sequence[LoadedModule], stand_in: StandIn) -> dict[str, File]:
    return {loaded.file.key: loaded.file for _, loaded in modules if loaded.file and loaded.stands_for is stand_in}


def _job(request: LinkRequest, site: Site, service: Service) -> LinkJob:
    codes = {f"script:{index}": entry.code for index, entry in enumerate(request.entries)}
    inline = {name: code for name, code in codes.items() if isinstance(code, Source)}
    entries = tuple(str(code.path or code.url) if isinstance(code, File) else name for name, code in codes.items())
    paths = frozenset(str(code.path) for code in codes.values() if isinstance(code, File) and code.path)
    if request.form is Form.REGISTRY:
        named = zip(request.entries, entries, strict=True)
        loaders = ",".join(f"{json.dumps(entry.name)}:()=>import({json.dumps(name)})" for entry, name in named)
        registry = f"__mcpfold.register({{{loaders}}})".encode()
        inline[ROOT_MODULE], entries = Source.standing_for(registry, request.entries[0].at), (ROOT_MODULE,)
    return LinkJob(site, service, request.base, entries, inline, request.import_map, root_imports=paths)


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


def _build(job: LinkJob, expected: Authorship, flags: Sequence[str]) -> tuple[Build, Authorship]:
    """Links again if the modules turn out to need other flags than their entry points suggested."""
    try:
        build = run_esbuild(job, [*expected.value, *flags])
    except InputError as error:
        if not (job.universal_as_global and error.message.startswith("No matching export")):
            raise
        return _build(replace(job, universal_as_global=False), expected, flags)
    authorship = names.found(build)
    if authorship is not expected:
        build = run_esbuild(job, [*authorship.value, *flags])
    if authorship is Authorship.PERSON and names.renamed_a_function(build):
        build = run_esbuild(job, [*authorship.value, "--keep-names", *flags])
    return build, authorship


def _refuse_open_patterns(build: Build) -> None:
    """esbuild bundles every file that a computed `require()` could name, private ones too."""
    for each in build.imports:
        if each.is_external and "node_modules/" not in each.importer and re.match(r"\.\.?/.*\*", each.target):
            importer = files.label(build.modules[each.importer].id.path)
            message = f"{importer} gives require() a computed name, which could be any file that matches {each.target}"
            raise InputError(message, hint="Write each name out, or load scripts with import() and data with fetch().")


def _starts(build: Build, output: str, request: LinkRequest) -> list[str]:
    """The modules that run without being asked for."""
    root = build.entry_of(output)
    if request.form is not Form.REGISTRY:
        return [root]
    registered = (each.target for each in build.imports_of(root) if each.kind == "dynamic-import")
    return [name for name, entry in zip(registered, request.entries, strict=True) if not entry.is_lazy]


def _remarks_on_order(
    code: Source, build: Build, starts: list[str], form: Form, authorship: Authorship
) -> Iterator[Remark]:
    yield from running_order.started_early(code, running_order.only_imported_lazily(build, starts))
    if form is Form.REGISTRY:
        yield from running_order.started_early(code, running_order.overtaking(build, starts))
    # A bundler's build makes siblings wait too.
    if authorship is Authorship.PERSON:
        yield from running_order.held_up(build, starts)


def _settled(code: Source, build: Build, request: LinkRequest, config: ViteConfig | None, sheets: Sheets) -> Source:
    """The code with each of our marks in its final form."""
    edits: list[tuple[int, int, bytes | Span]] = [
        *module_urls.settle(code.data, build.marked_urls, request),
        *defines.settle(code.data, request.defines),
        *configured.settle_defines(code, config, request.defines, build.job.site),
        *sheet_marks.settle_imports(code.data, sheets.lazy),
        *names.without_paths(code.data, build),
        *literals.put_back(code.data, build.literals),
    ]
    return code.edited(edits)
