"""What a page's markup names: the result of `discover`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mcpfold_lint import urls
from mcpfold_lint.folded import key_of, own_url
from mcpfold_lint.scan.document import Document, Element
from mcpfold_lint.scan.import_map import ImportMap
from mcpfold_lint.source import Source

from ..site.files import File
from .assets import Asset
from .sprites import Sprite
from .styles import Setting
from .stylesheet import Stylesheet


class ClassicTag(NamedTuple):
    """A script that is not a module."""

    element: Element
    file: File | None
    code: Source
    is_deferred: bool = False
    """Whether it runs after parsing."""


class ModuleTag(NamedTuple):
    element: Element
    file: File | None
    entry: File | Source | None
    """What to link. None for an inline module that can stay as it is."""


class SheetTag(NamedTuple):
    """A `<style>`, or a `<link>` that becomes one."""

    element: Element
    file: File | None
    sheet: Stylesheet
    is_off: bool = False
    """Disabled or alternate, so that it applies only once a script switches it on."""


class FrameTag(NamedTuple):
    """An `<iframe>` whose page is local, or is its `srcdoc`."""

    element: Element
    document: Document
    url: str


@dataclass(frozen=True, eq=False)
class Graph:
    document: Document
    url: str
    base: str
    import_map: ImportMap
    styles: Setting
    """For folding the stylesheets that scripts bring in."""
    classics: tuple[ClassicTag, ...]
    modules: tuple[ModuleTag, ...]
    sheets: tuple[SheetTag, ...]
    frames: tuple[FrameTag, ...]
    sprites: tuple[Sprite, ...]
    attributes: Mapping[Element, Mapping[str, str]]
    """All the attributes of each element that has one changed or removed."""
    dropped: tuple[Element, ...]
    assets: tuple[Asset, ...]

    @property
    def asset_base(self) -> str:
        return self.styles.job.site.address.asset_base

    @cached_property
    def script_keys(self) -> frozenset[str]:
        """Of the files that script tags load."""
        tags: tuple[ClassicTag | ModuleTag, ...] = (*self.classics, *self.modules)
        return frozenset(tag.file.key for tag in tags if tag.file)

    @cached_property
    def classic_keys(self) -> frozenset[str]:
        """Of the classic scripts that run from the start. A mere mention of one is no reason for a second copy."""
        return frozenset(tag.file.key for tag in self.classics if tag.file)

    @cached_property
    def dropped_script_keys(self) -> frozenset[str]:
        addresses = (urls.join(element.get("src"), self.base) for element in self.dropped if element.tag == "script")
        return frozenset(key_of(own_url(url, self.asset_base)) for url in addresses if url) - self.script_keys

    @cached_property
    def applied_sheets(self) -> Mapping[str, Element]:
        """The tag of each stylesheet that is in the page from the start, by key."""
        return {tag.file.key: tag.element for tag in self.sheets[::-1] if tag.file and not tag.element.template}
