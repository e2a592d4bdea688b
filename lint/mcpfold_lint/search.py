"""Searching megabytes of script. RE2 does it in linear time, and over ten times faster than `re`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import cast

import re2

NAME_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$" + bytes(range(0x80, 0x100)))
GAP = rb"(?:\s|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/|//[^\n]*\n)*"
"""The spaces and comments that may stand between two tokens of a script, in the syntax that `re` and RE2 share."""
# A short name is part of so many others that RE2 pays sooner.
_WORTH_COMPILING, _WORTH_COMPILING_IF_SHORT = 400_000, 20_000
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
