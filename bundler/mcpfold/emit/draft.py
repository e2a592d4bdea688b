"""A page as the fold's stated edits of it. The scanner reads through them, and nothing is written out yet."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mcpfold_lint import folded
from mcpfold_lint.scan.document import Document, Element

from ..discover.cargo import Cargo, Way
from ..discover.graph import Graph
from ..discover.modules import Modules
from ..discover.stylesheet import Stylesheet

# A sheet with nothing remote in it gives the scanner nothing new.
_SHEET_LOADS = re.compile(rb"""(?i)@import|url\((?!["']?data:)""")
ROLES = {Way.SCRIPT: "script", Way.WORKER: "worker", Way.STYLE: "style"}
"""How the page's table of files spells each kind of code."""


class Tag(NamedTuple):
    """An element as it will be written."""

    element: Element
    sheet: Stylesheet | None = None
    followers: tuple[Element, ...] = ()
    """Elements that stand straight after it."""
    after: bytes = b""
    """Markup of our own that follows those, which the scanner does not read."""

    @property
    def elements(self) -> tuple[Element, ...]:
        return (self.element, *self.followers)


@dataclass(frozen=True, eq=False)
class Draft:
    graph: Graph
    modules: Modules
    cargo: Cargo
    tags: Mapping[Element, Tag | None]
    """What becomes of each element that changes. None drops it."""
    head_start: tuple[Tag, ...]
    """These go before the page's own scripts, but after the helper."""
    head_end: tuple[Tag, ...]

    @cached_property
    def document(self) -> Document:
        edits = {original: tag.elements if tag else () for original, tag in self.tags.items()}
        added = [element for tag in (*self.head_end, *self.head_start) for element in tag.elements]
        return self.graph.document.edited(edits, added)

    @cached_property
    def embedded(self) -> folded.Embedded:
        """What the page carries. Its helper is chosen later, from the scan."""
        code = {key: (ROLES[item.way], item.code) for key, item in self.cargo.code.items() if item.code}
        asked = (item for item in self.cargo.items.values() if item.way is not Way.ALREADY_THERE)
        applied = (item for item in self.cargo.items.values() if item.file.key in self.graph.applied_sheets)
        keys = frozenset(item.file.key for item in (*asked, *applied))
        return folded.Embedded(self.graph.base, keys=keys, code=code, asset_base=self.graph.asset_base)

    @property
    def code(self) -> tuple[object, ...]:
        """Two drafts that agree in this have the same loads, so one scan serves for both."""
        carried = self.embedded.code.values()
        return (self.modules, *(text for role, text in carried if role != "style" or _SHEET_LOADS.search(text.data)))
