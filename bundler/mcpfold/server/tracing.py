"""Leads a place in a server's page back to the file that a person can edit, but only when that is certain."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain

from mcpfold_lint.source import Source, Span

from .project import Project

_SEED_LENGTHS = (64, 8)
"""How many bytes beside a finding are searched for. The short seed has many more hits, so it is the last resort."""
_REACH = 4096
"""How far a hit is extended in each direction."""
_LONG_AGREEMENT = 48
"""This many equal bytes are no chance, wherever they stop."""
_LEAST_TEXT = 32
_LEAST_SHARE = 0.6
"""A text went into the page if the page holds this share of it, and at least `_LEAST_TEXT` bytes."""
_PIECES_SAMPLED = 200
_LONGEST_HOLE = 64
_WORD = re.compile(rb"\w{4,}")
# The places that a program fills in: those of f-strings, str.format, Jinja, %, string.Template and str.replace.
_HOLE = re.compile(rb"\$?\{+[^{}\n]*\}+|%(?:\(\w+\))?[sdr]|\$\w+|__\w+__|[{}]")
_HOLE_AHEAD = re.compile(rb"[{}$%]|_*\w+__")
_HOLE_BEHIND = re.compile(rb"(?:\n[ \t]*|[{}]|__|%(?:\(\w+\))?[sdr%]|\$\w+)\Z")


@dataclass(frozen=True)
class _Agreement:
    """How far a text of the project reads the same as the page, on each side of an offset in it."""

    text: Source
    offset: int
    before: int
    after: int

    @property
    def length(self) -> int:
        return self.before + self.after

    @property
    def is_explained(self) -> bool:
        """Whether it stops, on both sides, only where a template would. A chance likeness stops anywhere."""
        data, start, end = self.text.data, self.offset - self.before, self.offset + self.after
        fits_before = (
            start == 0
            or self.before >= _LONG_AGREEMENT
            or b"\n" in data[start : self.offset]
            or _HOLE_BEHIND.search(data, max(0, start - _LONGEST_HOLE), start)
        )
        fits_after = (
            end == len(data)
            or self.after >= _LONG_AGREEMENT
            or b"\n" in data[self.offset : end + 1]
            or _HOLE_AHEAD.match(data, end)
        )
        return bool(fits_before and fits_after)


def _occurrences(data: bytes, seed: bytes) -> Iterator[int]:
    found = data.find(seed)
    while found >= 0:
        yield found
        found = data.find(seed, found + 1)


def _common_length(one: bytes, other: bytes) -> int:
    differences = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(one), len(other)))


def _agreements(text: Source, page: bytes, at: int, seed_length: int) -> Iterator[_Agreement]:
    behind, ahead = page[max(0, at - _REACH) : at], page[at : at + _REACH]
    offsets = set(_occurrences(text.data, ahead[:seed_length]))
    if len(behind) >= seed_length:
        offsets |= {found + seed_length for found in _occurrences(text.data, behind[-seed_length:])}
    for offset in offsets:
        before = _common_length(behind[::-1], text.data[max(0, offset - _REACH) : offset][::-1])
        yield _Agreement(text, offset, before, _common_length(ahead, text.data[offset : offset + _REACH]))


def _share_in_page(text: Source, page: bytes) -> float:
    """How much of a text the page holds, leaving its holes aside. It is 0 for a text too short to tell by."""
    pieces = [piece.strip() for piece in _HOLE.sub(b"\n", text.data).split(b"\n")]
    pieces = pieces[:: 1 + len(pieces) // _PIECES_SAMPLED]
    held = sum(len(piece) for piece in pieces if piece in page)
    return held / sum(map(len, pieces)) if held >= _LEAST_TEXT else 0


def _is_mostly_among(text: Source, words: set[bytes]) -> bool:
    """A quick test that rules out nearly every text of a project."""
    own = set(_WORD.findall(text.data[:_REACH]))
    return 3 * len(own & words) >= len(own) > 0


def _indent(data: bytes) -> int:
    return len(data) - len(data.lstrip())


@dataclass(frozen=True)
class _Tracer:
    page: Source
    project: Project

    @cached_property
    def _copy(self) -> Source | None:
        """The one text that is the whole page."""
        whole = self.page.data.strip()
        copies = [text for text in self.project.texts if text.data.strip() == whole]
        return copies[0] if len(copies) == 1 else None

    @cached_property
    def _parts(self) -> dict[Source, float]:
        """The texts that went into the page, each with the share of it that the page holds."""
        words = set(_WORD.findall(self.page.data))
        likely = (text for text in self.project.texts if _is_mostly_among(text, words))
        return {text: share for text in likely if (share := _share_in_page(text, self.page.data)) >= _LEAST_SHARE}

    def _candidates(self, at: int) -> list[_Agreement]:
        for seed_length in _SEED_LENGTHS:
            hits = chain.from_iterable(_agreements(text, self.page.data, at, seed_length) for text in self._parts)
            if found := [hit for hit in hits if hit.is_explained]:
                return found
        return []

    def trace(self, start: int, end: int) -> Span:
        if self._copy:
            shift = _indent(self._copy.data) - _indent(self.page.data)
            return self._copy.span(max(0, start + shift), end + shift)
        found = self._candidates(start)
        ranks = [(each.length, self._parts[each.text]) for each in found]
        if not found or ranks.count(max(ranks)) > 1:
            return self.page.span(start, end)
        best = found[ranks.index(max(ranks))]
        return best.text.span(best.offset, best.offset + max(1, min(end - start, best.after)))


def traced_page(page: Source, project: Project) -> Source:
    """The same page, whose places lead to the string, template or file that it was made from."""
    return Source(page.path, page.data, cache(_Tracer(page, project).trace))
