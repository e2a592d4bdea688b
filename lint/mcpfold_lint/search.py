"""Searching megabytes of script. RE2 does it in linear time, and over ten times faster than `re`."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import cast

import re2

NAME_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$" + bytes(range(0x80, 0x100)))
GAP = rb"(?:\s|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/|//[^\n]*\n)*"
"""The spaces and comments that may stand between two tokens of a script, in the syntax that `re` and RE2 share."""
# A short name is part of so many others that RE2 pays sooner.
_WORTH_COMPILING, _WORTH_COMPILING_IF_SHORT = 400_000, 20_000
# Indexing a text costs about as much as searching all of it this many times.
_SEARCHES_WORTH_AN_INDEX = 200
_WORD = re.compile(rb"[\w$\x80-\xff]+")
_PLAIN_NAME = re.compile(rb"[\w$]+")


@lru_cache(maxsize=512)
def pattern(regex: bytes, captures: bool = True) -> re.Pattern[bytes]:
    """A pattern in RE2's syntax, over bytes. Raises ValueError for one that RE2 does not accept."""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.log_errors = False
    options.never_capture = not captures
    try:
        return cast(re.Pattern[bytes], re2.compile(regex, options))
    except re2.error as error:
        raise ValueError(error) from None


def stands_alone(data: bytes, start: int, end: int) -> bool:
    """Whether a match is not merely part of a longer name."""
    joins_left = start > 0 and data[start] in NAME_BYTES and data[start - 1] in NAME_BYTES
    return not joins_left and not (end < len(data) and data[end - 1] in NAME_BYTES and data[end] in NAME_BYTES)


def occurrences(
    data: bytes, name: str, start: int = 0, end: int | None = None, followed_by: bytes = b""
) -> Iterator[int]:
    """Where `name` stands as a whole word, before text that matches a pattern."""
    word = name.encode(errors="replace")
    end = len(data) if end is None else end
    worth_compiling = _WORTH_COMPILING_IF_SHORT if len(word) < 3 else _WORTH_COMPILING
    if end - start > worth_compiling and _PLAIN_NAME.fullmatch(word):
        # A leading \b costs RE2 its fast skip to the first letter, which pays unless the name is everywhere.
        is_everywhere = word.isalpha() and word.islower() and len(word) < (2 if followed_by else 3)
        boundary = rb"\b" * is_everywhere
        regex = pattern(boundary + re.escape(word) + (b"(?:%b)" % followed_by if followed_by else rb"(?:\W|$)"))
        found = (match.start() for match in regex.finditer(data, start, end))
        yield from (at for at in found if stands_alone(data, at, at + len(word)))
        return
    at = data.find(word, start, end)
    while word and at >= 0:
        after = at + len(word)
        if stands_alone(data, at, after) and (not followed_by or re.compile(followed_by).match(data, after)):
            yield at
        at = data.find(word, after, end)


class Words:
    """A text that is searched for many words. Once that has cost as much as an index would, it gets one."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._bytes_searched = 0

    @cached_property
    def _index(self) -> dict[bytes, list[int]]:
        index = defaultdict(list)
        for word in _WORD.finditer(self.data):
            index[word[0]].append(word.start())
        return index

    def find(self, name: str, start: int = 0, end: int | None = None, followed_by: bytes = b"") -> Iterator[int]:
        """As `occurrences`."""
        end = len(self.data) if end is None else end
        self._bytes_searched += end - start
        word = name.encode(errors="replace")
        if not _WORD.search(word) or self._bytes_searched <= _SEARCHES_WORTH_AN_INDEX * len(self.data):
            return occurrences(self.data, name, start, end, followed_by)
        # A name such as `btn-primary` is several words. The rarest leads to it.
        part = min(_WORD.finditer(word), key=lambda each: len(self._index.get(each[0], ())))
        places, shift = self._index.get(part[0], []), part.start()
        indices = range(bisect_left(places, start + shift), bisect_left(places, end - len(word) + shift + 1))
        starts = (places[index] - shift for index in indices)
        follows = re.compile(followed_by).match
        return (at for at in starts if self._spells(word, at) and follows(self.data, at + len(word)))

    def _spells(self, word: bytes, at: int) -> bool:
        return self.data.startswith(word, at) and stands_alone(self.data, at, at + len(word))

    def __contains__(self, name: str) -> bool:
        return next(self.find(name), None) is not None
