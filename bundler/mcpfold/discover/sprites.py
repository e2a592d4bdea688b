"""SVG sprites. `<use>` takes no `data:` URL, so the sprite's own markup goes into the page."""

import re
from collections.abc import Mapping, Set
from typing import NamedTuple

from mcpfold_lint.errors import InputError
from mcpfold_lint.scan.document import Document, Element
from mcpfold_lint.source import Span

from ..site.files import File


class Sprite(NamedTuple):
    first_use: Element
    markup: bytes
    ids: Mapping[str, str]
    """What each of its ids is called in the page. The empty one stands for the whole image."""


def read_sprite(file: File, use: Element, at: Span, taken_ids: Set[str], number: int) -> Sprite:
    """`number` tells the ids of this sprite from those of the page's others."""
    sprite = Document.decode(file.label, file.data)
    root = sprite.tree.css_first("svg")
    if root is None:
        raise InputError(f"{file.label} is not an SVG image", at)
    ids = {name: f"sprite{number}-{name}" if name in taken_ids else name for name in sprite.ids}
    ids[""] = ids.get(root.id or "") or f"sprite{number}"

    def renamed(text: str) -> str:
        return re.sub(r"(^#|url\([\"']?#)([^\s)\"']+)", lambda match: match[1] + ids.get(match[2], match[2]), text)

    for element in sprite.elements:
        for name, value in element.attributes.items():
            # No script runs in a sprite that `<use>` loads, and none may start to.
            if name.startswith("on"):
                del element.node.attrs[name]
            elif (new := ids.get(value, value) if name == "id" and value else renamed(value)) != value:
                element.node.attrs[name] = new
    root.attrs["id"] = ids[""]
    root.strip_tags(["script", "foreignObject"], recursive=True)
    return Sprite(use, f"<defs>{root.html}</defs>".encode(), ids)
