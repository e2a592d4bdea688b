"""What the fold still imports from the link stage's earlier form."""

import re
from collections.abc import Callable
from pathlib import Path

from mcpfold_lint.scan.import_map import ImportMap
from mcpfold_lint.source import Source, Span

from ..site.files import File, Site
from ..site.inputs import Inputs
from . import toolchain
from .job import INLINE
from .module_text import is_minified, is_package_file

__all__ = ["INLINE", "is_minified", "is_package_file"]


def without_source_map(source: Source) -> Source:
    found = re.search(rb"(?m)^/[/*][#@] sourceMappingURL=[^\s'\"`]+(?: \*/)?\s*\Z", source.data)
    return source.edited([(*found.span(), b"")]) if found else source


def refuse_uncompiled(source: Source) -> None:
    site = Site(Path.cwd(), Inputs())
    toolchain.refuse_uncompiled_file(File(source.path, "", b"", "", Path(source.path)), site)
    toolchain.refuse_uncompiled_css(source, site)


class Plugin:
    def __init__(self, site: Site, imports: ImportMap, base: str, inline_css: Callable[[File], bytes]) -> None:
        self.site = site
        self.imports = imports
        self.base = base
        self.inline_css = inline_css
        self.loaded: set[tuple[str, str]] = set()
        self.literals: dict[bytes, Span] = {}
        self.referenced: dict[str, File] = {}
