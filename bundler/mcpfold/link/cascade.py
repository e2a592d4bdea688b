"""Links the stylesheets that modules import, in the order in which a browser would have applied them."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from mcpfold_lint import files
from mcpfold_lint.errors import InputError
from mcpfold_lint.source import Source, Span

from ..site.files import Site
from .build import Build, run_esbuild
from .job import FILE, ROOT_MODULE, Job, Language
from .module_text import is_package_file
from .service import Service

_FLAGS = ("--minify-whitespace", "--minify-syntax", "--conditions=style,production", "--main-fields=style,main")


def link_sheets(
    groups: Sequence[Sequence[str]], base: str, site: Site, service: Service, flags: Sequence[str], at: Span
) -> tuple[Build, list[Source]]:
    """One stylesheet for each group of absolute paths or package specifiers."""
    rules = ("".join(f"@import {json.dumps(path, ensure_ascii=False)};" for path in group) for group in groups)
    inline: Mapping[str, Source] = {f"{ROOT_MODULE}{n}": Source("", text.encode()) for n, text in enumerate(rules)}
    paths = frozenset(path for group in groups for path in group)
    job = Job(site, service, base, tuple(inline), inline, language=Language.CSS, root_imports=paths)
    build = run_esbuild(job, [*_FLAGS, *flags])
    _refuse_files_outside_the_root(build)
    return build, [build.traced(f"{index}.css", at) for index in range(len(groups))]


def _refuse_files_outside_the_root(build: Build) -> None:
    root = build.job.site.root
    for each in build.imports:
        importer, target = build.modules[each.importer][0], build.modules.get(each.target)
        if each.kind != "url-token" or target is None or importer.namespace != FILE or is_package_file(importer.path):
            continue
        path = Path(target[0].path)
        if Path(importer.path).is_relative_to(root) and not (path.is_relative_to(root) or is_package_file(path)):
            message = f"{files.label(importer.path)} refers to {files.label(path)}, outside the root"
            raise InputError(message, hint="Set --root to a folder that holds both.")


def is_installed(specifier: str, folder: Path, site: Site) -> bool:
    package = os.path.join("node_modules", *specifier.split("/")[: 1 + specifier.startswith("@")])
    is_bare = not specifier.startswith((".", "/")) and ".." not in specifier
    return is_bare and any(site.inputs.target(parent / package)[0] for parent in (folder, *folder.parents))
