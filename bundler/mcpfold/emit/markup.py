"""Changes to a page, made in its own text. What is not changed stays byte for byte as it was written."""

import re
from collections.abc import Iterator, Mapping, Sequence

from mcpfold_lint.scan.document import Document, Element
from mcpfold_lint.source import Source, Span

_PROLOGUE = re.compile(
    rb"(?>\s|<!--.*?-->|<[!?][^>]*>|<html(?:\s(?:\"[^\"]*\"|'[^']*'|[^>])*)?>)*+(<head(?:\s(?:\"[^\"]*\"|'[^']*'|[^>])*)?>)?",
    re.IGNORECASE | re.DOTALL,
)
Piece = bytes | Span
"""Text of our own, or text that can be traced back to its source."""
_HEAD_TAGS = ("link", "style", "script", "meta")


def _escaped(text: str, special: str) -> str:
    text = text.replace("&", "&amp;")
    for char in special:
        text = text.replace(char, f"&#{ord(char)};")
    return text


def start_tag(tag: str, attributes: Mapping[str, str], closed: bool = False) -> bytes:
    def written(name: str, value: str) -> str:
        quote = "'" if value.count('"') > value.count("'") else '"'
        return f" {name}={quote}" + _escaped(value, quote + "\r") + quote if value else f" {name}"

    return f"<{tag}{''.join(written(*item) for item in attributes.items())}{'/' * closed}>".encode()


def element(tag: str, attributes: Mapping[str, str], content: bytes) -> bytes:
    return b"%b%b</%b>" % (start_tag(tag, attributes), content, tag.encode())


def svg_element(tag: str, attributes: Mapping[str, str], content: bytes) -> bytes:
    """In SVG, the content of a script or a style is parsed as markup."""
    return element(tag, attributes, content.replace(b"&", b"&amp;").replace(b"<", b"&lt;"))


def with_attributes(target: Element, attributes: Mapping[str, str]) -> bytes:
    """An element as it was written, but for its attributes."""
    written = target.written
    start = start_tag(written.name.data[1:].decode(), attributes, written.start_tag.data.endswith(b"/>"))
    return start + target.document.source.data[written.start_tag.end : _end(target)]


def _end(target: Element) -> int:
    """Where an element ends. Only a script's or style's content counts."""
    data, tag, start = target.document.source.data, target.node.tag or "", target.written.start_tag
    if tag not in ("script", "style") or (start.data.endswith(b"/>") and target.in_svg):
        return start.end
    # The parser replaces a NUL with a longer character, so then the length of the text says nothing.
    text = target.written_text.data
    known = 0 if target.in_svg or "\ufffd".encode() in text else len(text)
    closing = re.compile(b"</%b(?:[\\s/][^>]*)?>" % tag.encode(), re.IGNORECASE).search(data, start.end + known)
    return closing.end() if closing else len(data)


def patched(
    document: Document,
    replacements: Mapping[Element, Sequence[Piece]],
    head_start: Sequence[Piece] = (),
    head_end: Sequence[Piece] = (),
    body_end: Sequence[Piece] = (),
) -> Source:
    """The page with these changes, and with a literal `<head>`, which some hosts look for."""
    data = document.source.data
    # The parser copies a misnested formatting element; all the copies have one start tag.
    by_start = {target.written.start_tag.start: target for target in replacements}
    edits = [(start, _end(target), replacements[target]) for start, target in by_start.items()]
    prologue = _PROLOGUE.match(data)
    assert prologue is not None
    head_at = prologue.start(1) if prologue[1] else prologue.end()
    # VS Code puts its policy after the first `<head` in the text, wherever that is.
    for false_head in re.finditer(rb"(?i)<(?=head)", data[:head_at]):
        if not any(start <= false_head.start() < end for start, end, _ in edits):
            edits.append((*false_head.span(), [b"&lt;"]))
    edits.append((head_at, prologue.end(), [b"<head>", *head_start]))
    if head_end:
        in_head = [
            e for e in document.elements if e.tag in _HEAD_TAGS and e.node.parent and e.node.parent.tag == "head"
        ]
        at = _end(in_head[-1]) if in_head else prologue.end()
        edits.append((at, at, head_end))
    if body_end:
        closing = re.search(rb"(?i)(?:</body\s*>|</html\s*>|\s)*\Z", data[-200:])
        at = len(data) - len(closing[0].lstrip()) if closing else len(data)
        edits.append((at, at, body_end))
    edits.sort(key=lambda edit: edit[:2])
    return document.source.edited(edit for start, end, pieces in edits for edit in _in_order(start, end, pieces))


def _in_order(start: int, end: int, pieces: Sequence[Piece]) -> Iterator[tuple[int, int, Piece]]:
    """One replacement by several pieces, as an insertion of each and then a deletion."""
    yield from ((start, start, piece) for piece in pieces)
    yield start, end, b""
