"""Finds a position of linked code in the file that it came from."""

import json
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from itertools import accumulate, chain

from mcpfold_lint.source import Source, Span

from .quoting import span_at

_DIGITS = {char: value for value, char in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")}
_FIELD_BITS = 32
_SHIFTS = tuple(_FIELD_BITS * place for place in (3, 2, 1, 0))


def _packed(segment: str) -> int:
    """A segment's four steps as one number, so that one running sum serves for all."""
    total = field = value = shift = 0
    for char in segment:
        digit = _DIGITS[char]
        value, shift = value | (digit & 31) << shift, shift + 5
        if digit < 32:
            total += (-(value >> 1) if value & 1 else value >> 1) << _SHIFTS[field]
            field, value, shift = field + 1, 0, 0
            if field == len(_SHIFTS):
                break
    return total


def _unpacked(total: int) -> list[int]:
    return [(total >> shift) % (1 << _FIELD_BITS) for shift in _SHIFTS]


class SourceMap:
    def __init__(self, text: bytes, generated: Source, source_named: Callable[[str], Source | None]) -> None:
        parsed = json.loads(text)
        self.generated = generated
        self.source_named = source_named
        self.names: list[str] = parsed["sources"]
        lines: list[list[str]] = [line.split(",") if line else [] for line in parsed["mappings"].split(";")]
        self.first_of_line = list(accumulate(map(len, lines), initial=1))
        # A million segments are only some thousands of different strings, so each is decoded once.
        self.totals = list(accumulate(map(cache(_packed), chain.from_iterable(lines)), initial=0))

    def trace(self, start: int, end: int) -> Span | None:
        line = self.generated.position(start)[0] - 1
        if line + 1 >= len(self.first_of_line):
            return None
        first, last = self.first_of_line[line : line + 2]
        # The map counts columns from each line's start, and the sums run on through all lines.
        column = _unpacked(self.totals[first - 1])[0]
        column += _utf16_length(self.generated, self.generated.line_starts[line], start)
        index = bisect_left(self.totals, (column + 1) << _SHIFTS[0], first, last) - 1
        mapped_column, source_index, source_line, source_column = _unpacked(self.totals[index])
        source = self.source_named(self.names[source_index]) if index else None
        if source is None:
            return None
        # Inside a long string the map knows only where the string starts.
        reach = 8 * (column - mapped_column)
        at = source.utf16_offset(source_line + 1, source_column)
        return span_at(source, at, self.generated.data[start:end], reach)


def _utf16_length(source: Source, start: int, end: int) -> int:
    part = source.data[start:end]
    return len(part) if part.isascii() else len(part.decode(errors="ignore").encode("utf-16-le")) // 2
