"""Changes to a page, made in its own text. What is not changed stays byte for byte as it was written."""

import re
from collections.abc import Callable, Mapping

from mcpfold_lint.scan.document import Document, Element

_PROLOGUE = re.compile(
    rb"(?>\s|<!--.*?-->|<[!?][^>]*>|<html(?:\s(?:\"[^\"]*\"|'[^']*'|[^>])*)?>)*+(<head(?:\s(?:\"[^\"]*\"|'[^']*'|[^>])*)?>)?",
    re.IGNORECASE | re.DOTALL,
)
Content = Callable[[], bytes]


def escaped(text: str, special: str = "<>\"'") -> str:
    text = text.replace("&", "&amp;")
    for char in special:
        text = text.replace(char, f"&#{ord(char)};")
    return text


def start_tag(tag: str, attributes: Mapping[str, str], closed: bool = False) -> bytes:
    def written(name: str, value: str) -> str:
        quote = "'" if value.count('"') > value.count("'") else '"'
        return f" {name}={quote}" + escaped(value, quote + "\r") + quote if value else f" {name}"

    return f"<{tag}{''.join(written(*item) for item in attributes.items())}{'/' * closed}>".encode()


def element(tag: str, attributes: Mapping[str, str], content: bytes) -> bytes:
    return b"%b%b</%b>" % (start_tag(tag, attributes), content, tag.encode())


class Markup:
    """Elements are changed in place, where the scanner sees the change, and are written out by `render`."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.head_first: list[Content] = []
        """Goes before the page's own scripts, but after the helper."""
        self.head_end: list[Content] = []
        self.body_end: list[bytes] = []
        self._changed: dict[Element, Content | None] = {}
        self._replaced: dict[Element, Content] = {}
        self._after: dict[Element, list[bytes]] = {}

    def change(self, target: Element, content: Content | None = None) -> None:
        """Write the element's attributes anew, and its content too if that is given."""
        self._changed[target] = content or self._changed.get(target)

    def replace(self, target: Element, markup: Content) -> None:
        self._replaced[target] = markup

    def remove(self, target: Element) -> None:
        self.replace(target, bytes)
        target.tag, target.attributes = "", {}

    def add_after(self, target: Element, markup: bytes) -> None:
        self._after.setdefault(target, []).append(markup)

    def _extent(self, target: Element) -> int:
        """Where an element ends. Only a script's or style's content counts."""
        data, tag, start = self.document.source.data, target.node.tag or "", target.written.start_tag
        if tag not in ("script", "style") or (start.data.endswith(b"/>") and target.in_svg):
            return start.end
        known = 0 if target.in_svg or b"\0" in data else len((target.node.text(deep=False) or "").encode())
        closing = re.compile(b"</%b(?:[\\s/][^>]*)?>" % tag.encode(), re.IGNORECASE).search(data, start.end + known)
        return closing.end() if closing else len(data)

    def _edit(self, target: Element, attributes: Callable[[Element], Mapping[str, str]]) -> tuple[int, int, bytes]:
        data, start = self.document.source.data, target.written.start_tag
        end = self._extent(target)
        if target in self._replaced:
            new = self._replaced[target]()
        elif content := self._changed.get(target):
            text = content().replace(b"&", b"&amp;").replace(b"<", b"&lt;") if target.in_svg else content()
            new = element(target.tag, attributes(target), text)
        elif target in self._changed:
            name = target.written.name.data[1:].decode()
            new = start_tag(name, attributes(target), start.data.endswith(b"/>")) + data[start.end : end]
        else:
            new = data[start.start : end]
        return start.start, end, new + b"".join(self._after.get(target, ()))

    def render(self, head_start: bytes, attributes: Callable[[Element], Mapping[str, str]]) -> bytes:
        source = self.document.source
        data = source.data
        touched = {*self._changed, *self._replaced, *self._after}
        # The parser copies a misnested formatting element; all the copies have one start tag.
        edits = list(
            {
                edit[0]: edit
                for edit in (
                    self._edit(target, attributes)
                    for target in sorted(touched, key=lambda e: (e.written.start_tag.start, e.index))
                )
            }.values()
        )
        prologue = _PROLOGUE.match(data)
        assert prologue is not None
        head_at = prologue.start(1) if prologue[1] else prologue.end()
        # VS Code puts its policy after the first `<head` in the text, wherever that is.
        edits += [
            (*false.span(), b"&lt;")
            for false in re.finditer(rb"(?i)<(?=head)", data[:head_at])
            if not any(s <= false.start() < e for s, e, _ in edits)
        ]
        edits.append((head_at, prologue.end(), b"<head>" + head_start))
        if self.head_end:
            head = [
                e
                for e in self.document.elements
                if e.index >= 0
                and e.node.parent
                and e.node.parent.tag == "head"
                and e.node.tag in ("link", "style", "script", "meta")
            ]
            at = self._extent(head[-1]) if head else prologue.end()
            edits.append((at, at, b"".join(content() for content in self.head_end)))
        if self.body_end:
            closing = re.search(rb"(?i)(?:</body\s*>|</html\s*>|\s)*\Z", data[-200:])
            at = len(data) - len(closing[0].lstrip()) if closing else len(data)
            edits.append((at, at, b"".join(self.body_end)))
        return source.edited(edits).data
