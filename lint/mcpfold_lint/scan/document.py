"""A parsed HTML document, and the way back from its elements to the text."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from .. import files, limits
from ..source import Source, Span

_TAG_OPEN = re.compile(rb"<[a-zA-Z][^\s/>\"'`<]{0,80}(?=[\s/>])")
_ATTRIBUTE = re.compile(rb"""[\s/]*([^\s/>][^\s/>=]*)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?""")
_POSITION = "data-mcpfold-at"
_NEVER_NESTED = frozenset(
    b"area base br col dd dt embed hr img input li link meta option p source td th tr track wbr".split()
)


def _parse(data: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(data, scripting=True, options=LexborDocumentOptions.WO_EVENTS)


def _refuse_deep_nesting(source: Source) -> None:
    """The HTML algorithm is quadratic in depth, so this is judged from the tags, before parsing."""
    if source.data.count(b"<") <= limits.ELEMENT_DEPTH:
        return
    depth, position = 0, 0
    tags = re.compile(rb"<(/?)([a-zA-Z][\w-]*)[^<>]*>")
    while tag := tags.search(source.data, position):
        name, position = tag[2].lower(), tag.end()
        if name in (b"script", b"style", b"textarea") and not tag[1]:
            closing = re.compile(b"</" + name, re.IGNORECASE).search(source.data, position)
            position = closing.end() if closing else len(source.data)
        elif name not in _NEVER_NESTED and not (tag[0].endswith(b"/>") and name != b"div"):
            depth = max(0, depth - 1) if tag[1] else depth + 1
            limits.enforce(depth, limits.ELEMENT_DEPTH, "element nesting", source.span(*tag.span()))


def _walk(root: LexborNode) -> Iterator[tuple[LexborNode, LexborNode | None]]:
    """Every element in document order, with the `<template>` that holds it."""
    pending: list[tuple[Iterator[LexborNode], LexborNode | None]] = [(root.traverse(), None)]
    while pending:
        nodes, template = pending[-1]
        node = next(nodes, None)
        if node is None:
            pending.pop()
        elif node.is_element_node:
            yield node, template
            if node.tag == "template":
                pending += [(iter(fragment.css("*")), node) for fragment in node.template_fragments()[:1]]


class Written(NamedTuple):
    """Where an element's start tag, and the parts of it, stand in the text."""

    name: Span
    values: Mapping[str, Span]
    start_tag: Span


@dataclass(frozen=True, eq=False)
class Element:
    """Read-only. The bundler states an edit by making a copy with another tag, other attributes or another text."""

    document: "Document"
    node: LexborNode
    index: int
    """How many elements of the same tag come before it."""
    template: "Element | None"
    tag: str
    attributes: Mapping[str, str]
    stated_text: Source | None = None
    """What the bundler puts in a `<script>` or `<style>`."""

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")

    @property
    def tag_for_scripts(self) -> str:
        """A folded `<link>` is stated as a `<style>`, but the page's scripts still find the link."""
        return self.node.tag or self.tag

    def words(self, name: str) -> list[str]:
        return self.get(name).lower().split()

    @property
    def charset(self) -> str:
        """The label of the encoding that a `<meta>` declares."""
        pragma = self.get("content") if self.get("http-equiv").lower() == "content-type" else ""
        return (self.get("charset").lower() or pragma.lower().partition("charset=")[2]).strip(" \"';")

    @property
    def in_svg(self) -> bool:
        node = self.node.parent
        while node is not None and node.tag not in ("svg", "foreignObject", "body"):
            node = node.parent
        return node is not None and node.tag == "svg"

    @cached_property
    def written(self) -> Written:
        source = self.document.source
        start = self.document.offset_of(self)
        opening = _TAG_OPEN.match(source.data, start)
        position = name_end = opening.end() if opening else start
        values: dict[str, Span] = {}
        while match := _ATTRIBUTE.match(source.data, position):
            name = match[1].decode(errors="replace").lower()
            values.setdefault(name, source.span(*match.span(match.lastindex or 1)))
            position = match.end()
        return Written(source.span(start, name_end), values, source.span(start, source.data.find(b">", position) + 1))

    @property
    def span(self) -> Span:
        return Source(self.document.source.path, b"<", lambda start, end: self.written.name).span()

    def value(self, name: str) -> Source:
        """An attribute's value, with entities decoded."""

        def trace(start: int, end: int) -> Span:
            written = self.written.values.get(name.lower())
            if written is None:
                return self.written.name
            if written.data == data:
                return Span(written.source, written.start + start, written.start + end)
            for spelling in (data[start:end], html.escape(data[start:end].decode(errors="ignore")).encode()):
                if (at := written.data.find(spelling)) >= 0:
                    return Span(written.source, written.start + at, written.start + at + len(spelling))
            return written

        data = self.get(name).encode()
        return Source(self.document.source.path, data, trace)

    @property
    def text(self) -> Source:
        """The content of a `<script>` or `<style>`."""
        return self.stated_text or self.written_text

    @cached_property
    def written_text(self) -> Source:
        source = self.document.source

        def trace(start: int, end: int) -> Span:
            content = self.written.start_tag.end
            return source.span(content + start, content + end)

        return Source(source.path, (self.node.text(deep=False) or "").encode(), trace)


@dataclass(frozen=True, eq=False)
class Document:
    source: Source

    @cached_property
    def tree(self) -> LexborHTMLParser:
        _refuse_deep_nesting(self.source)
        return _parse(self.source.data)

    @cached_property
    def elements(self) -> Sequence[Element]:
        elements: list[Element] = []
        templates: dict[int, Element] = {}
        seen: Counter[str | None] = Counter()
        assert self.tree.root is not None
        for node, template in _walk(self.tree.root):
            tag, holder = node.tag, templates[template.mem_id] if template else None
            attributes = {name: value or "" for name, value in node.attributes.items()}
            elements.append(Element(self, node, seen[tag], holder, (tag or "").lower(), attributes))
            seen[tag] += 1
            if tag == "template":
                templates[node.mem_id] = elements[-1]
        return elements

    @classmethod
    def decode(cls, path: str, data: bytes) -> "Document":
        """Read a file as a browser does: in the encoding that it declares, or else in UTF-8 if it can be."""
        document = cls(files.decode(path, data))
        is_damaged = "\ufffd".encode() in document.source.data and "\ufffd".encode() not in data
        encoding = document.declared_encoding or ("windows-1252" if is_damaged else "utf-8")
        source = document.source if encoding in ("utf-8", "utf8") else files.decode(path, data, encoding)
        return document if source.data == document.source.data else cls(source)

    @cached_property
    def declared_encoding(self) -> str | None:
        """A page that can be read far enough to find the label UTF-16 is not in it, so that label means UTF-8."""
        labels = (element.charset for element in self.elements if element.tag == "meta")
        label = next(filter(None, map(files.known_encoding, labels)), None)
        return "utf-8" if label and label.startswith("utf-16") else label

    def new_element(self, tag: str, attributes: Mapping[str, str], text: Source) -> Element:
        """One that the bundler will write. It has no place in the text, so it is reported at the start."""
        return Element(self, self.tree.create_node(tag), -1, None, tag, attributes, text)

    def edited(self, edits: Mapping[Element, Sequence[Element]], added: Sequence[Element] = ()) -> "Document":
        """The document as it will be once each of these elements has given way to the ones stated for it."""
        elements = [new for element in self.elements for new in edits.get(element, (element,))]
        return _Edited(self.source, self, (*elements, *added))

    def bases(self) -> list[Element]:
        """The `<base href>` elements, of which the first counts."""
        return [e for e in self.elements if e.tag == "base" and "href" in e.attributes and not e.template]

    def select(self, selector: str) -> list[str] | None:
        """The tags of the elements that a selector matches; None if it cannot be evaluated."""
        try:
            return [(node.tag or "").lower() for node in self.tree.css(selector)]
        except (SelectolaxError, UnicodeError):
            return None

    @cached_property
    def ids(self) -> dict[str, Element]:
        return {element.get("id"): element for element in reversed(self.elements) if element.get("id")}

    @cached_property
    def _offsets(self) -> dict[str | None, list[int]]:
        """The parser keeps no offsets, so each possible tag is labelled with its own and parsed again."""
        attribute = _POSITION.encode()
        labelled = _TAG_OPEN.sub(lambda tag: b"%b %b=%d " % (tag[0], attribute, tag.start()), self.source.data)
        root = _parse(labelled).root
        assert root is not None
        offsets: dict[str | None, list[int]] = {}
        for node, _ in _walk(root):
            label = node.attributes.get(_POSITION) or ""
            offsets.setdefault(node.tag, []).append(int(label) if label.isdecimal() else 0)
        return offsets

    def offset_of(self, element: Element) -> int:
        offsets = self._offsets.get(element.node.tag, [])
        return offsets[element.index] if 0 <= element.index < len(offsets) else 0


@dataclass(frozen=True, eq=False)
class _Edited(Document):
    original: Document
    stated: Sequence[Element]

    @cached_property
    def tree(self) -> LexborHTMLParser:
        return self.original.tree

    @cached_property
    def elements(self) -> Sequence[Element]:
        return self.stated
