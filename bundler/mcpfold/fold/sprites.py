"""SVG sprites. `<use>` takes no `data:` URL, so the sprite's own markup goes into the page."""

import re

from mcpfold_lint.errors import InputError
from mcpfold_lint.scan.document import Document, Element
from mcpfold_lint.source import Span

from ..emit.markup import Markup
from ..site.files import File


class Sprites:
    def __init__(self, markup: Markup) -> None:
        self.markup = markup
        self._taken = set(markup.document.ids)
        self._ids: dict[tuple[str, Element | None], dict[str, str]] = {}

    def reference(self, file: File, fragment: str, use: Element, at: Span) -> str:
        """The local URL for an element of the sprite. A template gets a copy, since it may go into a shadow root."""
        if (file.key, use.template) not in self._ids:
            self._ids[file.key, use.template] = self._inline(file, use, at)
        return "#" + self._ids[file.key, use.template].get(fragment, fragment)

    def _inline(self, file: File, use: Element, at: Span) -> dict[str, str]:
        sprite = Document.decode(file.label, file.data)
        root = sprite.tree.css_first("svg")
        if root is None:
            raise InputError(f"{file.label} is not an SVG image", at)
        ids = {name: f"sprite{len(self._ids)}-{name}" if name in self._taken else name for name in sprite.ids}
        ids[""] = ids.get(root.id or "") or f"sprite{len(self._ids)}"
        self._taken.update(ids.values())

        def renamed(text: str) -> str:
            return re.sub(r"(^#|url\([\"']?#)([^\s)\"']+)", lambda m: m[1] + ids.get(m[2], m[2]), text)

        for element in sprite.elements:
            for name, value in element.attributes.items():
                # No script runs in a sprite that `<use>` loads, and none may start to.
                if name.startswith("on"):
                    del element.node.attrs[name]
                elif (new := ids.get(value, value) if name == "id" and value else renamed(value)) != value:
                    element.node.attrs[name] = new
        root.attrs["id"] = ids[""]
        root.strip_tags(["script", "foreignObject"], recursive=True)
        definitions = f"<defs>{root.html}</defs>".encode()
        if use.template:
            self.markup.add_after(use, definitions)
        else:
            # display: none would also switch off the sprite's gradients.
            self.markup.body_end.append(
                b'<svg width="0" height="0" style="position:absolute" aria-hidden="true">%b</svg>' % definitions
            )
        return ids
