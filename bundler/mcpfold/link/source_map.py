"""Finds a position of generated code in the file that it came from.

A map states each position as a step from the one before, so a look-up has to add up all the earlier steps. That is
done only as far as the look-up needs, a block at a time, and the sum at the start of each block is kept.
"""

import re
from bisect import bisect_right
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from mcpfold_lint import search
from mcpfold_lint.source import Source, Span

_DIGITS = {char: value for value, char in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")}
_NUMBER = r"([g-z0-9+/]{0,7}[A-Za-f])"
_SEGMENT = re.compile(f"{_NUMBER}(?:{_NUMBER * 3})?")
JS_ONLY_LINE_BREAK = rb"\xe2\x80[\xa8\xa9]"
"""U+2028 and U+2029 in UTF-8."""
_BLOCK = 4096
_SEPARATOR = re.compile(r"(?<=[,;])|\Z")
_FIELD_BITS = 40
_COLUMN_SHIFT, _SOURCE_SHIFT, _LINE_SHIFT = (_FIELD_BITS * place for place in (3, 2, 1))
_TOKEN = re.compile(rb"""[\w$.]+|"[^"\n]*"|'[^'\n]*'|`[^`\n]*`|.""", re.DOTALL)


@cache
def _number(digits: str) -> int:
    """Five bits to a digit, the lowest first. The lowest bit of all is the sign."""
    value = sum((_DIGITS[digit] & 31) << 5 * place for place, digit in enumerate(digits))
    return -(value >> 1) if value & 1 else value >> 1


@lru_cache(maxsize=1 << 17)
def _step(segment: str) -> int:
    """A segment's four steps packed in one number, so that one sum serves for all four.

    A million segments are only some thousands of different strings, so each is decoded once.
    """
    match = _SEGMENT.match(segment)
    column, source, line, source_column = map(_number, match.groups("A")) if match else (0, 0, 0, 0)
    return (column << _COLUMN_SHIFT) + (source << _SOURCE_SHIFT) + (line << _LINE_SHIFT) + source_column


@lru_cache(maxsize=1 << 11)
def _sums(block: str) -> tuple[int, int]:
    """Of the steps in a block's whole lines, and in the rest. After an edit, most blocks are as they were."""
    whole_lines, _, rest = block.rpartition(";")
    return sum(map(_step, whole_lines.replace(";", ",").split(","))), sum(map(_step, rest.split(",")))


class _Checkpoint(NamedTuple):
    line: int
    """Of the generated code, from 0."""
    total: int
    """The packed sum of the steps so far. Its highest field is the generated column."""
    offset: int
    """Where the next segment starts in the mappings."""


class Origin(NamedTuple):
    """A position in one of a map's sources. Lines count from 0, and columns are in UTF-16 units."""

    source: int
    line: int
    column: int
    beyond: int
    """How far the position that was asked for lies behind the one that the map knows."""

    def span_in(self, source: Source, marked: bytes) -> Span:
        """The marked text, if the source has it there, or else the token at the position."""
        at = min(_by_js_lines(source).utf16_offset(self.line + 1, self.column), len(source.data))
        # Inside a long string the map knows only where the string starts, and escapes may have been longer.
        end = at + 8 * self.beyond + len(marked)
        # A template may go on for many lines, of which the map says nothing.
        is_in_template = source.data.startswith((b"`", b"}"), at) and not marked.startswith(b"`")
        # The names in a substitution may have been shortened, so the text before it has to do.
        for text in (marked, marked.partition(b"${")[0] if is_in_template else b""):
            if text and (exact := source.data.find(text, at, None if is_in_template else end)) >= 0:
                return source.span(exact, exact + len(text))
        token = _TOKEN.match(source.data, at)
        return source.span(at, token.end() if token else at)


class SourceMap:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.fields = fields
        self._mappings: str = fields["mappings"]
        self._checkpoints = [_Checkpoint(0, 0, 0)]

    def _after(self, start: _Checkpoint) -> _Checkpoint:
        """Adds up the next block, which ends where a segment does."""
        separator = _SEPARATOR.search(self._mappings, start.offset + _BLOCK)
        end = separator.end() if separator else len(self._mappings)
        block = self._mappings[start.offset : end]
        (of_whole_lines, of_rest), lines = _sums(block), block.count(";")
        # The generated column starts again on each line.
        total = (start.total + of_whole_lines) % (1 << _COLUMN_SHIFT) if lines else start.total
        return _Checkpoint(start.line + lines, total + of_rest, end)

    def origin(self, line: int, column: int) -> Origin | None:
        """Where the last mapped position at or before a generated one came from."""
        wanted, known = (line, (column + 1) << _COLUMN_SHIFT), self._checkpoints
        while known[-1] < wanted and known[-1].offset < len(self._mappings):
            known.append(self._after(known[-1]))
        point = known[bisect_right(known, wanted) - 1]
        total = point.total
        for number, segments in enumerate(self._mappings[point.offset : self._after(point).offset].split(";")):
            if point.line + number > line:
                break
            if number:
                total %= 1 << _COLUMN_SHIFT
            for segment in segments.split(","):
                if (point.line + number, total + _step(segment)) >= wanted:
                    break
                total += _step(segment)
        mapped, index, source_line, source_column = (
            (total >> shift) % (1 << _FIELD_BITS) for shift in (_COLUMN_SHIFT, _SOURCE_SHIFT, _LINE_SHIFT, 0)
        )
        is_listed = index < len(self.fields["sources"])
        return Origin(index, source_line, source_column, max(column - mapped, 0)) if is_listed else None


@lru_cache(maxsize=16)
def _by_js_lines(source: Source) -> Source:
    """JavaScript has two more line breaks than an editor, and source maps count them. Offsets stay as they are."""
    breaks = search.pattern(JS_ONLY_LINE_BREAK)
    return Source(source.path, breaks.sub(b"  \n", source.data)) if breaks.search(source.data) else source


def utf16_position(source: Source, offset: int) -> tuple[int, int]:
    """An offset as a source map counts it."""
    source = _by_js_lines(source)
    line = bisect_right(source.line_starts, offset) - 1
    before = source.data[source.line_starts[line] : offset]
    return line, len(before) if before.isascii() else len(before.decode(errors="ignore").encode("utf-16-le")) // 2
