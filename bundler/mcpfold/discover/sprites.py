"""SVG sprites. `<use>` takes no `data:` URL, so the sprite's own markup goes into the page."""

import re
from collections.abc import Iterator, Mapping, Set
from typing import Any, NamedTuple

import tinycss2

from mcpfold_lint import urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan.document import Document, Element
from mcpfold_lint.source import Span

from ..site.files import File, Site

_CONDITIONS = ("media", "supports", "layer", "container")


class Sprite(NamedTuple):
    first_use: Element
    markup: bytes
    ids: Mapping[str, str]
    """What each of its ids is called in the page. The empty one stands for the whole image."""
    images: tuple[File, ...]
    """The files that its markup holds as `data:` URLs."""


def read_sprite(site: Site, file: File, use: Element, at: Span, taken_ids: Set[str], number: int) -> Sprite:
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
    images = tuple(_embed_images(site, sprite, file.url))
    # A sprite's rules apply to it alone. Drawing programs give every file the same class names.
    if styles := root.css("style"):
        mark = f"data-sprite{number}"
        for node in root.css("*"):
            node.attrs[mark] = ""
        for style in styles:
            rules = tinycss2.parse_stylesheet(renamed(style.text()), skip_comments=True)
            for text in list(style.iter(include_text=True)):
                text.remove()
            style.insert_child("".join(_confined(rules, f":where([{mark}])")))
    root.strip_tags(["script", "foreignObject"], recursive=True)
    return Sprite(use, f"<defs>{root.html}</defs>".encode(), ids, images)


def _embed_images(site: Site, sprite: Document, base: str) -> Iterator[File]:
    for element in (element for element in sprite.elements if element.tag == "image"):
        for name in ("href", "xlink:href"):
            url = urls.join(element.get(name), base) if element.get(name) else None
            if url and site.serves_to(base, url):
                image = site.open(url, element.value(name).span(), Kind.IMAGE, element.get(name))
                site.inputs.count(len(image.data))
                element.node.attrs[name] = image.data_url()
                yield image


def _confined(rules: list[Any], test: str) -> Iterator[str]:
    """The rules, with a further test at the end of each selector."""
    for rule in rules:
        if rule.type == "qualified-rule":
            selectors = [""]
            for token in rule.prelude:
                selectors[-1:] = [selectors[-1], ""] if token == "," else [selectors[-1] + token.serialize()]
            yield ",".join(each.strip() + test for each in selectors) + f"{{{tinycss2.serialize(rule.content)}}}"
        elif rule.type == "at-rule" and rule.lower_at_keyword in _CONDITIONS and rule.content:
            inner = "".join(_confined(tinycss2.parse_rule_list(rule.content), test))
            yield f"@{rule.at_keyword}{tinycss2.serialize(rule.prelude)}{{{inner}}}"
        elif rule.type != "error":
            yield rule.serialize()
