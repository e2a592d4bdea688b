"""Keeps large data out of esbuild's way. Build tools turn each JSON file into a module that is one literal.

Linking cannot change such a literal, so a stand-in takes its place until the output is back. esbuild then never
checks its syntax, so only what is certainly valid is taken out.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from mcpfold_lint import search
from mcpfold_lint.source import Source, Span

_WORTH_KEEPING_OUT = 10_000
_DEEPEST = 100
_ESCAPE = rb"\\(?:[^ux\d]|u[\da-fA-F]{4}|x[\da-fA-F]{2})"
_QUOTED = rb'"[^"\\\n]*+(?>%b[^"\\\n]*+)*+"' % _ESCAPE
_TEMPLATE = rb"`[^`\\$]*+(?>(?:%b|\$(?!\{))[^`\\$]*+)*+`" % _ESCAPE
_NUMBER = rb"-?(?:(?:0|[1-9]\d*+)(?:\.\d++)?|\.\d++)(?:e-?\d++)?"
_SCALAR = rb"%b|%b|%b|![01]|true|false|null" % (_TEMPLATE, _QUOTED, _NUMBER)
_KEY = rb"(?:%b|[A-Za-z_$][\w$]*+|0|[1-9]\d*+):" % _QUOTED
_MEMBERS = rb"(?>%b(?:%%b)(?:,|(?=\})))*+" % _KEY
_ITEMS = rb"(?>(?:%b)(?:,|(?=\])))*+"
_FLAT = rb"%b|\{%b\}|\[%b\]|JSON\.parse\(%b\)" % (_SCALAR, _MEMBERS % _SCALAR, _ITEMS % _SCALAR, _TEMPLATE)
_AFTER_A_VALUE = re.compile(rb",|(?=[\]}])")
_DECLARATION = re.compile(rb"(?:(?:var|let|const) [\w$]+=|export default ?)([\[{])")
_STAND_IN = rb"\{\$data(\$\w+):0\}"


@cache
def _inside(bracket: bytes) -> re.Pattern[bytes]:
    """Matches what a bracket holds, up to its end or to a bracket with more inside it. Few pages need these."""
    if bracket == b"{":
        return re.compile(rb"%b(?:\}|%b([\[{]))" % (_MEMBERS % _FLAT, _KEY))
    return re.compile(rb"%b(?:\]|([\[{]))" % (_ITEMS % _FLAT))


def _first_literal(source: Source) -> Span | None:
    data = source.data
    opened: list[bytes] = []
    step = first = _DECLARATION.match(data)
    while step and first and len(opened) < _DEEPEST:
        if step[1]:
            opened.append(step[1])
        else:
            opened.pop()
        if not opened:
            # In a larger expression, esbuild would compute with the stand-in.
            is_whole_value = data[step.end() : step.end() + 1] in b";,"
            return source.span(first.start(1), step.end()) if is_whole_value else None
        before = step if step[1] else _AFTER_A_VALUE.match(data, step.end())
        step = before and _inside(opened[-1]).match(data, before.end())
    return None


def worth_taking_out(source: Source) -> Span | None:
    """The large literal that a module starts with."""
    literal = _first_literal(source) if len(source.data) > _WORTH_KEEPING_OUT else None
    # An object may set its prototype only once.
    is_taken = literal and literal.end - literal.start >= _WORTH_KEEPING_OUT and b"__proto__" not in source.data
    return literal if is_taken else None


def take_out(literal: Span, tag: bytes) -> Source:
    return literal.source.edited([(literal.start, literal.end, b"{$data%b:0}" % tag)])


def put_back(code: bytes, by_tag: Mapping[bytes, Span]) -> Iterator[tuple[int, int, Span]]:
    for match in search.pattern(_STAND_IN).finditer(code) if by_tag else ():
        if match[1] in by_tag:
            yield *match.span(), by_tag[match[1]]
