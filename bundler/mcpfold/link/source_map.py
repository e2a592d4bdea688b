"""Finds a position of linked code in the file that it came from."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate

from mcpfold_lint import lazy
from mcpfold_lint.source import Source, Span

_DIGITS = {char: value for value, char in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")}
_TOKEN = lazy.pattern(rb"""[\w$.]+|"[^"\n]*"|'[^'\n]*'|`[^`\n]*`|.""", re.DOTALL)


def _numbers(segment: str) -> list[int]:
    numbers, value, shift = [], 0, 0
    for char in segment:
        digit = _DIGITS[char]
        value, shift = value | (digit & 31) << shift, shift + 5
        if digit < 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return [*numbers, 0, 0, 0, 0]


class SourceMap:
    def __init__(self, text: bytes, generated: Source, source_named: Callable[[str], Source | None]) -> None:
        parsed = json.loads(text)
        self.generated = generated
        self.sources = [source_named(name) for name in parsed["sources"]]
        self.lines: list[list[str]] = [line.split(",") if line else [] for line in parsed["mappings"].split(";")]
        self.first_of_line = list(accumulate(map(len, self.lines), initial=0))
        segments = [segment for line in self.lines for segment in line]
        # A million segments are only a few thousand different strings, so each is decoded once.
        decoded = {segment: _numbers(segment) for segment in set(segments)}
        self.steps = [{segment: numbers[field] for segment, numbers in decoded.items()} for field in range(4)]
        self.totals = [list(accumulate(map(step.__getitem__, segments))) for step in self.steps[1:]]
        self._columns: dict[int, list[int]] = {}

    def trace(self, start: int, end: int) -> Span | None:
        line = self.generated.position(start)[0] - 1
        if line >= len(self.lines):
            return None
        if line not in self._columns:
            self._columns[line] = list(accumulate(map(self.steps[0].__getitem__, self.lines[line])))
        column = _utf16_length(self.generated, self.generated.line_starts[line], start)
        index = self.first_of_line[line] + bisect_right(self._columns[line], column) - 1
        source_index, source_line, source_column = (
            (totals[index] for totals in self.totals) if index >= 0 else (-1, 0, 0)
        )
        source = self.sources[source_index] if source_index >= 0 else None
        if source is None:
            return None
        at = source.utf16_offset(source_line + 1, source_column)
        # Inside a long string the map knows only where the string starts.
        marked = self.generated.data[start:end]
        reach = 8 * (column - self._columns[line][index - self.first_of_line[line]]) if self._columns[line] else 0
        if (exact := source.data.find(marked, at, at + max(reach, 0) + len(marked))) >= 0:
            return source.span(exact, exact + len(marked))
        token = _TOKEN.match(source.data, at)
        return source.span(at, token.end() if token else at)


def _utf16_length(source: Source, start: int, end: int) -> int:
    part = source.data[start:end]
    return len(part) if part.isascii() else len(part.decode(errors="ignore").encode("utf-16-le")) // 2
