"""The values of the strings in a Python file, each with the way back to where it is written.

`ast` gives a string's value but not where each character of it stands, and cannot read a newer Python's syntax.
"""

import re

from mcpfold_lint.source import Source

_COMMENT_OR_STRING = re.compile(
    rb"""\#[^\n]* | (?P<prefix>\b[rbfut]{1,2})? (?P<quote>\"{3}|'{3}|["']) (?P<body>(?:[^\\]|\\.)*?) (?P=quote)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_JOINS_STRINGS = re.compile(rb"(?:[\s+\\]|\#[^\n]*+)*+")
_ESCAPE = rb"""\\(?:[\n\\'"abfnrtv]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})"""
_DOUBLED_BRACE = rb"\{\{|\}\}"


def _meaning(written: bytes) -> bytes:
    return written.decode("unicode_escape").encode(errors="replace") if written.startswith(b"\\") else written[:1]


def _value(file: Source, literal: re.Match[bytes]) -> Source:
    """The fields of an f-string stay as they are written."""
    prefix = (literal["prefix"] or b"").lower()
    body = Source.join(file.path, [file.span(*literal.span("body"))])
    patterns = [_ESCAPE] * (b"r" not in prefix) + [_DOUBLED_BRACE] * (b"f" in prefix or b"t" in prefix)
    escapes = re.finditer(b"|".join(patterns), body.data) if patterns else ()
    return body.edited((*escape.span(), _meaning(escape[0])) for escape in escapes)


def strings_in(file: Source) -> list[Source]:
    """Strings that stand side by side, or with `+` between them, count as one."""
    groups: list[list[Source]] = []
    end = 0
    for literal in _COMMENT_OR_STRING.finditer(file.data):
        if literal["quote"]:
            if not groups or not _JOINS_STRINGS.fullmatch(file.data, end, literal.start()):
                groups.append([])
            groups[-1].append(_value(file, literal))
            end = literal.end()
    return [Source.join(file.path, (part.span() for part in group)) for group in groups]
