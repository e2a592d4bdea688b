"""Where a long run of statements can be cut, so that only the part that matters gets parsed.

A minifier joins thousands of statements into one, with commas. Cut at those, each part is a statement again.
"""

import re
from collections.abc import Iterator

from ... import lazy
from .outline import REGEX_LITERAL

_SHORTEST_PART = 600
_FLAT_TEMPLATE = rb"`(?:[^`\\$]++|\\.|\$(?!\{)%b)*+`"
_TEXT = lazy.pattern(
    rb"""\"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|%b|//[^\n]*+|/\*.*?\*/|/(?<=[(,=:\[!&|?;{]/)%b"""
    % (_FLAT_TEMPLATE % (rb"|\$\{(?:[^`{}]++|\{\}|%b)*+\}" % (_FLAT_TEMPLATE % b"")), REGEX_LITERAL[1:]),
    re.DOTALL,
)
_BRACKETS = bytes.maketrans(b"[{]}", b"(())")
_EXPRESSION = (
    rb"\s*+(?!(?:if|for|while|switch|return|throw|with|function|let|var|const|else|do|case|yield)\b)[\w$]++[=(.]"
)
_SEPARATOR = lazy.pattern(rb"""["'`]|;|,(?=%b)|\n""" % _EXPRESSION)
_STARTS_EXPRESSION = lazy.pattern(_EXPRESSION)
_CONTINUES = lazy.pattern(rb"\s*+(?:else|while)\b")


def cuts(code: bytes) -> Iterator[int]:
    """The offsets of semicolons and commas that may end a part. `code` starts with a statement."""
    bare = _TEXT.sub(lambda text: b" " * len(text[0]), code)
    brackets = bare.translate(_BRACKETS)
    depth = counted = last_cut = 0
    in_expression = bool(_STARTS_EXPRESSION.match(bare))
    for separator in _SEPARATOR.finditer(bare):
        at, mark = separator.start(), separator[0]
        if mark in b"\"'`":
            # A string was not understood, so nothing after it is.
            return
        if mark == b"," and not (in_expression and at - last_cut >= _SHORTEST_PART):
            continue
        depth += brackets.count(b"(", counted, at) - brackets.count(b")", counted, at)
        counted = at
        if depth:
            continue
        if mark == b"\n":
            # A line's end may be a statement's.
            in_expression = False
            continue
        if mark == b";":
            in_expression = bool(_STARTS_EXPRESSION.match(bare, at + 1))
        if at - last_cut >= _SHORTEST_PART and not _CONTINUES.match(bare, at + 1):
            yield at
            last_cut = at
