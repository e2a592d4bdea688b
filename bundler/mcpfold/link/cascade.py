"""Links the stylesheets that modules import.

They are linked apart from the scripts, with each lazy one on its own. In one output, esbuild would drop a rule that
applies from the start for an equal one that applies only later.
"""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mcpfold_lint import files
from mcpfold_lint.errors import InputError
from mcpfold_lint.source import Source, Span

from ..site.files import Site
from . import sheet_marks
from .build import Build, run_esbuild
from .job import FILE, ROOT_MODULE, Language, LinkJob, LoadedModule
from .module_text import is_package_file
from .running_order import in_running_order
from .service import Service

_FLAGS = ("--minify-whitespace", "--minify-syntax", "--conditions=style,production", "--main-fields=style,main")


@dataclass(frozen=True)
class Sheets:
    """The CSS of one script."""

    eager: Source | None = None
    lazy: Mapping[str, Source] = field(default_factory=dict)
    sizes: Mapping[str, int] = field(default_factory=dict)
    modules: tuple[LoadedModule, ...] = ()


def link(scripts: Build, output: str, starts: Sequence[str], flags: Sequence[str], at: Span) -> Sheets:
    """`starts` are the modules of the script that run without being asked for."""
    eager, lazy = _imported(scripts, output, starts)
    if not eager and not lazy:
        return Sheets()
    groups = [eager, *([path] for path in lazy.values())]
    build = _build(groups, scripts.job.base, scripts.job.site, scripts.job.service, flags)
    outputs = [f"{index}.css" for index in range(len(groups))]
    first, *others = (build.traced(name, at) for name in outputs)
    sizes = sum(map(build.sizes, outputs), Counter[str]())
    return Sheets(first if eager else None, dict(zip(lazy, others, strict=True)), sizes, tuple(build.modules.values()))


def link_package_sheet(specifier: str, base: str, site: Site, service: Service) -> Source | None:
    """A stylesheet from node_modules, with its own imports folded in; None if there is no such package."""
    if specifier.startswith((".", "/")) or ".." in specifier:
        return None
    folder = site.folder_of(base)
    package = os.path.join("node_modules", *specifier.split("/")[: 1 + specifier.startswith("@")])
    if not any(site.inputs.target(parent / package)[0] for parent in (folder, *folder.parents)):
        return None
    return _build([[specifier]], base, site, service, ()).traced("0.css", Source(specifier, b"").span())


def _imported(build: Build, output: str, starts: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The paths of the sheets that apply from the start, in order, and those of the lazy ones by their names."""
    sheets = build.sheets
    if not sheets:
        return [], {}
    eager = {name: sheets[name] for name in in_running_order(build, starts, with_lazy=False) if name in sheets}
    lazy, sizes = {}, build.sizes(output)
    for name in in_running_order(build, [build.entry_of(output)], with_lazy=True):
        if name not in sheets or name in eager:
            continue
        if sheet_marks.import_mark(sheets[name].key) in build.files[output]:
            lazy[sheet_marks.lazy_name(sheets[name].key)] = str(sheets[name].path)
        # A package that denies having side effects loses the mark, though its code may need the sheet.
        elif any(each.target == name and sizes[build.modules[each.importer].id.path] for each in build.imports):
            eager[name] = sheets[name]
    return [str(file.path) for file in eager.values()], lazy


def _build(groups: Sequence[Sequence[str]], base: str, site: Site, service: Service, flags: Sequence[str]) -> Build:
    """Makes one stylesheet of each group of absolute paths or package specifiers."""
    inline = {}
    for index, group in enumerate(groups):
        rules = "".join(f"@import {json.dumps(path, ensure_ascii=False)};" for path in group)
        inline[f"{ROOT_MODULE}{index}"] = Source("", rules.encode(errors="surrogateescape"))
    paths = frozenset(path for group in groups for path in group)
    job = LinkJob(site, service, base, tuple(inline), inline, language=Language.CSS, root_imports=paths)
    build = run_esbuild(job, [*_FLAGS, *flags])
    _refuse_files_outside_the_root(build)
    return build


def _refuse_files_outside_the_root(build: Build) -> None:
    root = build.job.site.root
    for each in build.imports:
        importer, target = build.modules[each.importer].id, build.modules.get(each.target)
        if each.kind != "url-token" or target is None or importer.namespace != FILE or is_package_file(importer.path):
            continue
        path = Path(target.id.path)
        if Path(importer.path).is_relative_to(root) and not (path.is_relative_to(root) or is_package_file(path)):
            message = f"{files.label(importer.path)} refers to {files.label(path)}, outside the root"
            raise InputError(message, hint="Set --root to a folder that holds both.")
