"""Finds the URLs in CSS.

A pattern splits the sheet into statements, and tinycss2 reads only those that can hold a URL.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import tinycss2

from .. import limits
from ..loads import Kind
from ..media_types import extension
from ..source import Source, Span

_STRING = rb""""(?:[^"\\\n]+|\\.)*(?:"|(?=\n)|\\?\Z)|'(?:[^'\\\n]+|\\.)*(?:'|(?=\n)|\\?\Z)"""
_COMMENT = rb"/\*.*?(?:\*/|\Z)"
_BARE_URL = rb"""(?<=[uU][rR][lL])\((?!\s*["'])(?:[^)\\]+|\\.)*(?:\)|\\?\Z)"""
_TOKEN = re.compile(rb"[{};]|%b|%b|%b|\\." % (_STRING, _COMMENT, _BARE_URL), re.DOTALL)
# An escape can spell `url(` or `@import` too.
_ESCAPED_FUNCTION = rb"\\[\w\s\\-]{0,160}\("
_MAY_LOAD = re.compile(rb"url\(|@import|image-set\(|%b|@\w*\\" % _ESCAPED_FUNCTION, re.IGNORECASE)
_PLAIN = rb"""[^{};"'/\\(]++|%b|%b|/|(?!%b)\\.|\((?<!(?i:url|set)\()""" % (_STRING, _COMMENT, _ESCAPED_FUNCTION)
_PLAIN_RULES = re.compile(rb"(?>(?>%b)*+\{(?>%b|;)*+\})++" % (_PLAIN, _PLAIN), re.DOTALL)
_LEADING = re.compile(rb"(?:\s+|<!--|-->|%b)*" % _COMMENT, re.DOTALL)
_URL_TOKEN = re.compile(rb"%b|[^(]*\(\s*(?:%b|(?:[^)\\]+|\\.)*)\s*\)?" % (_STRING, _STRING), re.DOTALL)
_FONT_FORMATS = ("woff2", "woff", "opentype", "truetype", "collection", "")


class RuleBlock(NamedTuple):
    """A rule with braces. `start` is where its prelude begins."""

    prelude: str
    start: int
    parent: "RuleBlock | None"

    @property
    def is_font_face(self) -> bool:
        return self.prelude.lower().startswith("@font-face")

    def lineage(self) -> Iterator["RuleBlock"]:
        block: RuleBlock | None = self
        while block:
            yield block
            block = block.parent


class Reference(NamedTuple):
    kind: Kind
    url: str
    span: Span
    """The whole token: `url(...)` or a string."""
    statement: Span
    block: RuleBlock | None
    name: str
    """The property or at-rule that holds it."""
    detail: str = ""
    """An import's conditions, or a font's format."""

    @property
    def font_rank(self) -> int | None:
        """Lower is better; None for a format that browsers skip."""
        named = self.detail.removesuffix("-variations") or extension(self.url)
        known = {"otf": "opentype", "ttf": "truetype", "eot": "embedded-opentype"}.get(named, named)
        if known in _FONT_FORMATS:
            return _FONT_FORMATS.index(known)
        return None if self.detail or known in ("embedded-opentype", "svg") else len(_FONT_FORMATS)


class Sheet:
    """The references in a stylesheet, or in the declarations of a `style` attribute."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._block_ends: dict[int, int] = {}

    @cached_property
    def references(self) -> list[Reference]:
        found: list[Reference] = []
        for statement, block, imports_allowed in self._statements() if _MAY_LOAD.search(self.source.data) else ():
            new = list(_references_in(statement, block, imports_allowed)) if _MAY_LOAD.search(statement.data) else []
            # Only the last `src` of a font's rule counts.
            while new and new[0].kind is Kind.FONT and found and found[-1].block is block:
                found.pop()
            found += new
        return found

    @property
    def block_ends(self) -> dict[int, int]:
        """By the start of each block that holds a reference, the offset after its closing brace."""
        return self._block_ends if self.references else {}

    @cached_property
    def variable_uses(self) -> list[tuple[bytes, RuleBlock | None]]:
        statements = self._statements(all_rules=True) if b"var(" in self.source.data else ()
        return [(statement.data, block) for statement, block, _ in statements if b"var(" in statement.data]

    def _statements(self, all_rules: bool = False) -> Iterator[tuple[Span, RuleBlock | None, bool]]:
        """Each with its block, and whether it may be an import. Rules that plainly hold no URL are stepped over."""
        data = self.source.data
        block: RuleBlock | None = None
        start, depth, imports_allowed = 0, 0, True
        while start <= len(data):
            if not all_rules and (plain := _PLAIN_RULES.match(data, start)):
                start, imports_allowed = plain.end(), False
            marks = (token.start() for token in _TOKEN.finditer(data, start) if token[0] in b"{};")
            end = next(marks, len(data))
            statement, mark = self.source.span(_skip_leading(data, start, end), end), data[end : end + 1]
            if mark == b"{":
                block = RuleBlock(statement.data.decode(errors="replace").strip(), statement.start, block)
                depth, imports_allowed = depth + 1, False
                limits.enforce(depth, limits.CSS_NESTING, "CSS nesting", statement)
            else:
                yield statement, block, imports_allowed
                if mark == b"}" and block:
                    self._block_ends[block.start] = end + 1
                    block, depth = block.parent, depth - 1
            start = end + 1


def _references_in(statement: Span, block: RuleBlock | None, imports_allowed: bool) -> Iterator[Reference]:
    text = statement.data.decode(errors="replace").replace("\f", " ")
    tokens = tinycss2.parse_component_value_list(text, skip_comments=True)
    words = [token for token in tokens if token.type != "whitespace"]
    if not words or words[0].type not in ("ident", "at-keyword", "url", "function"):
        return
    spans = _TokenSpans(statement, text)
    name = words[0].value if words[0].type in ("ident", "at-keyword") else ""
    if words[0].type == "at-keyword":
        if name.lower() == "import" and imports_allowed and (url := _url_of(words[1:2], strings=True)):
            conditions = tinycss2.serialize(tokens[tokens.index(words[1]) + 1 :]).strip()
            yield Reference(Kind.STYLE, url, spans.of(words[1]), statement, block, "@import", conditions)
    elif block and block.is_font_face:
        for token, following in zip(words, [*words[1:], None], strict=True) if name.lower() == "src" else ():
            if url := _url_of([token]):
                yield Reference(Kind.FONT, url, spans.of(token), statement, block, "src", _font_format(following))
    elif name.lower() not in ("behavior", "-ms-behavior", "-moz-binding"):
        for token, url in _image_urls(words):
            yield Reference(Kind.IMAGE, url, spans.of(token), statement, block, name)


def _font_format(token: Any) -> str:
    """What the token names if it is `format(...)`."""
    is_format = token and token.type == "function" and token.lower_name == "format"
    names = (part.value.lower() for part in token.arguments if part.type in ("string", "ident")) if is_format else ()
    return next(iter(names), "")


class _TokenSpans:
    """Turns tinycss2's line and column into byte ranges. Tokens must be asked for in order."""

    def __init__(self, statement: Span, text: str) -> None:
        self.statement = statement
        self.text = text
        self.index, self.offset = 0, statement.start

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def of(self, token: Any) -> Span:
        index = self.line_starts[token.source_line - 1] + token.source_column - 1
        self.offset += len(self.text[self.index : index].encode())
        self.index = index
        match = _URL_TOKEN.match(self.statement.source.data, self.offset, self.statement.end)
        return Span(self.statement.source, self.offset, match.end() if match else self.offset)


def _skip_leading(data: bytes, start: int, end: int) -> int:
    match = _LEADING.match(data, start, end)
    return match.end() if match else start


def _url_of(tokens: list[Any], strings: bool = False) -> str:
    for token in tokens:
        if token.type == "url" or (strings and token.type == "string"):
            return str(token.value).strip()
        if token.type == "function" and token.lower_name == "url":
            return _url_of(token.arguments, strings=True)
    return ""


def _image_urls(tokens: list[Any]) -> Iterator[tuple[Any, str]]:
    pending = [(token, False) for token in reversed(tokens)]
    while pending:
        token, in_image_set = pending.pop()
        if url := _url_of([token], strings=in_image_set):
            if not url.startswith("#"):
                yield token, url
        elif token.type == "function":
            pending += [(part, token.lower_name.endswith("image-set")) for part in reversed(token.arguments)]


def unclosed_tail(data: bytes) -> bytes:
    """What would close the comment or blocks that a sheet leaves open, as its end does for a browser."""
    depth, last = 0, b""
    for token in _TOKEN.finditer(data):
        last = token[0]
        depth = max(0, depth + (last == b"{") - (last == b"}"))
    in_comment = last.startswith(b"/*") and (len(last) < 4 or not last.endswith(b"*/"))
    return b"*/" * in_comment + b"}" * depth
