"""Keeps large data out of esbuild's way. Build tools turn each JSON file into a module that is one literal.

Linking cannot change such a literal, so a stand-in takes its place until the output is back.
"""

from collections.abc import Iterator

from mcpfold_lint import lazy, search
from mcpfold_lint.scan.js.outline import PURE_DATA
from mcpfold_lint.source import Source, Span

_WORTH_KEEPING_OUT = 10_000
_FIRST_VALUE = lazy.pattern(rb"(?:(?:var|let|const) [\w$]+=|export default ?)(?=\{)")
_STAND_IN = rb"\{\$data(\$\w+):0\}"
Literals = dict[bytes, Span]
"""By the tag of the module that holds each."""


def take_out(source: Source, tag: bytes, taken: Literals) -> Source:
    start = _FIRST_VALUE.match(source.data) if len(source.data) > _WORTH_KEEPING_OUT else None
    found = start and search.pattern(PURE_DATA).match(source.data, start.end())
    if not found or found.end() - found.start() < _WORTH_KEEPING_OUT:
        return source
    literal = source.span(*found.span())
    # Two modules may happen to have one tag.
    if taken.setdefault(tag, literal).source.path != source.path:
        return source
    return source.edited([(literal.start, literal.end, b"{$data%b:0}" % tag)])


def put_back(code: bytes, taken: Literals) -> Iterator[tuple[int, int, Span]]:
    for match in search.pattern(_STAND_IN).finditer(code) if taken else ():
        if match[1] in taken:
            yield *match.span(), taken[match[1]]
