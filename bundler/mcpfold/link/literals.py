"""Keeps large data out of esbuild's way. Build tools turn each JSON file into a module that is one literal.

Linking cannot change such a literal, so a stand-in takes its place until the output is back. esbuild then never
checks its syntax, so only what is certainly valid is taken out.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from mcpfold_lint import search
from mcpfold_lint.scan.js.tree import Script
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
_ASSIGNMENT = re.compile(rb"=(\{)")
_STAND_IN = rb"\{\$data(\$\w+):0\}"


@cache
def _inside(bracket: bytes) -> re.Pattern[bytes]:
    """Matches what a bracket holds, up to its end or to a bracket with more inside it. Few pages need these."""
    if bracket == b"{":
        return re.compile(rb"%b(?:\}|%b([\[{]))" % (_MEMBERS % _FLAT, _KEY))
    return re.compile(rb"%b(?:\]|([\[{]))" % (_ITEMS % _FLAT))


def _declared_literal(source: Source, declaration: re.Match[bytes] | None) -> Span | None:
    """`declaration` ends with the literal's first bracket."""
    data = source.data
    opened: list[bytes] = []
    step = first = declaration
    while step and first and len(opened) < _DEEPEST:
        if step[1]:
            opened.append(step[1])
        else:
            opened.pop()
        if not opened:
            return source.span(first.start(1), step.end())
        before = step if step[1] else _AFTER_A_VALUE.match(data, step.end())
        step = before and _inside(opened[-1]).match(data, before.end())
    return None


def _if_worth_it(literal: Span | None) -> Span | None:
    if literal is None or literal.end - literal.start < _WORTH_KEEPING_OUT:
        return None
    # An object may set its prototype only once.
    return None if literal.source.data.find(b"__proto__", literal.start, literal.end) >= 0 else literal


def worth_taking_out(source: Source) -> Span | None:
    """The large literal that a module starts with."""
    data = source.data
    literal = _declared_literal(source, _DECLARATION.match(data)) if len(data) > _WORTH_KEEPING_OUT else None
    # In a larger expression, esbuild would compute with the stand-in.
    return _if_worth_it(literal) if literal and data[literal.end : literal.end + 1] in b";," else None


def without_data(script: Script) -> Source:
    """A script with a stand-in for each large object that it assigns. It has the same syntax errors."""
    source = script.source
    starts = (start for start, end in script.inert if end - start >= _WORTH_KEEPING_OUT)
    found = (_if_worth_it(_declared_literal(source, _ASSIGNMENT.match(source.data, start - 2))) for start in starts)
    return source.edited((literal.start, literal.end, b"{$data:0}") for literal in found if literal)


def take_out(literal: Span, tag: bytes) -> Source:
    return literal.source.edited([(literal.start, literal.end, b"{$data%b:0}" % tag)])


def put_back(code: bytes, by_tag: Mapping[bytes, Span]) -> Iterator[tuple[int, int, Span]]:
    for match in search.pattern(_STAND_IN).finditer(code) if by_tag else ():
        if match[1] in by_tag:
            yield *match.span(), by_tag[match[1]]
