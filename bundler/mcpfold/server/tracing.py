"""Leads a place in what a server sent back to the file that a person can edit, but only when that is certain."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from mcpfold_lint.source import Source, Span

from .project import Project

_SEED = 8
"""How many bytes beside a finding are searched for. Each hit is then extended in both directions."""
_REACH = 4096
_LONG_AGREEMENT = 48
_LEAST_TEXT = 32
_LEAST_SHARE = 0.6
_PIECES_SAMPLED = 200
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
        left = start == 0 or b"\n" in data[start - 1 : self.offset] or _HOLE_BEHIND.search(data[:start][-64:])
        right = end == len(data) or b"\n" in data[self.offset : end + 1] or _HOLE_AHEAD.match(data, end)
        return bool((left or self.before >= _LONG_AGREEMENT) and (right or self.after >= _LONG_AGREEMENT))


def _occurrences(data: bytes, seed: bytes) -> Iterator[int]:
    found = data.find(seed)
    while found >= 0:
        yield found
        found = data.find(seed, found + 1)


def _common_length(one: bytes, other: bytes) -> int:
    differences = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(one), len(other)))


def _agreements(text: Source, page: bytes, at: int) -> Iterator[_Agreement]:
    behind, ahead = page[max(0, at - _REACH) : at], page[at : at + _REACH]
    offsets = set(_occurrences(text.data, ahead[:_SEED]))
    if len(behind) >= _SEED:
        offsets |= {found + _SEED for found in _occurrences(text.data, behind[-_SEED:])}
    for offset in offsets:
        before = _common_length(behind[::-1], text.data[max(0, offset - _REACH) : offset][::-1])
        yield _Agreement(text, offset, before, _common_length(ahead, text.data[offset : offset + _REACH]))


def _share_in_page(text: Source, page: bytes) -> float:
    """How much of a text the page holds, leaving its holes aside. It is 0 for a text too short to tell by."""
    pieces = [piece.strip() for piece in _HOLE.sub(b"\n", text.data).split(b"\n")]
    pieces = pieces[:: 1 + len(pieces) // _PIECES_SAMPLED]
    held = sum(len(piece) for piece in pieces if piece in page)
    return held / sum(map(len, pieces)) if held >= _LEAST_TEXT else 0


def traced_page(page: Source, project: Project) -> Source:
    """The same page, whose places lead to the string, template or file that it was made from."""

    @cache
    def share(text: Source) -> float:
        return _share_in_page(text, page.data)

    @cache
    def makers() -> list[Source]:
        """The texts that went into the page."""
        words = set(re.findall(rb"\w{4,}", page.data))
        return [
            text
            for file in project.files
            for text in project.texts_in(file)
            if _is_mostly_among(text, words) and share(text) >= _LEAST_SHARE
        ]

    @cache
    def copies() -> list[Source]:
        return [text for text in makers() if text.data.strip() == page.data.strip()]

    def trace(start: int, end: int) -> Span:
        if len(copies()) == 1:
            shift = _indent(copies()[0].data) - _indent(page.data)
            return copies()[0].span(max(0, start + shift), end + shift)
        found = [each for text in makers() for each in _agreements(text, page.data, start) if each.is_explained]
        ranks = [(each.length, share(each.text)) for each in found]
        if not found or ranks.count(max(ranks)) > 1:
            return page.span(start, end)
        best = found[ranks.index(max(ranks))]
        return best.text.span(best.offset, best.offset + max(1, min(end - start, best.after)))

    return Source(page.path, page.data, trace)


def _indent(data: bytes) -> int:
    return len(data) - len(data.lstrip())


def _is_mostly_among(text: Source, words: set[bytes]) -> bool:
    """A quick test that rules out nearly every text of a project."""
    own = set(re.findall(rb"\w{4,}", text.data[:_REACH])) if len(text.data) >= _LEAST_TEXT else set()
    return 3 * len(own & words) >= len(own) > 0


def _only(project: Project, pattern: bytes) -> Span | None:
    """The first group of the one match in the project's Python files."""
    found = [file.span(*match.span(1)) for file in project.python_files for match in re.finditer(pattern, file.data)]
    return found[0] if len(found) == 1 else None


def _string(value: str) -> bytes:
    return rb"""(["']%s["'])""" % re.escape(value.encode(errors="replace"))


def definition_of_resource(uri: str, project: Project) -> Span | None:
    """Where the resource is registered, by its URI or by a constant that holds it."""
    call = rb"(?:[rR]esource|register)\(\s*(?:\w+,\s*|uri\s*=\s*)?"
    constant = _only(project, rb"\b(\w+)\s*(?::[^=\n]+)?=\s*" + _string(uri))
    by_constant = constant and _only(project, call + rb"(%s)\b" % constant.data)
    return _only(project, call + _string(uri)) or by_constant


def definition_of_tool(name: str, project: Project) -> Span | None:
    by_name = _only(project, rb"[tT]ool\(\s*(?:name\s*=\s*)?" + _string(name))
    # No other `def` may come between the decorator and the function.
    decorated = rb"(?s)@[\w.]*tool\b(?:(?!\bdef\b).)*def (%s)\(" % re.escape(name.encode(errors="replace"))
    return by_name or _only(project, decorated)


def traced_json(shown: Source, project: Project, definition: Callable[[], Span | None]) -> Source:
    """The same JSON. A URL in it leads to the one string that spells it, and the rest to the item's definition."""

    def trace(start: int, end: int) -> Span:
        url = re.search(rb'"([^"\\]*[.:][^"\\]*)"\Z', shown.data[start:end])
        return (url and _only(project, _string(url[1].decode()))) or definition() or shown.span(start, end)

    return Source(shown.path, shown.data, trace)
