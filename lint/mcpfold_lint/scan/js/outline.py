"""Finds a script's braces without parsing it, so that only the blocks that matter get parsed."""

import re
from functools import cache
from typing import NamedTuple

from ... import limits
from ...search import NAME_BYTES
from ...source import Source

_SMALLEST_BLOCK = 120
_REGEX_LITERAL = rb"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/"
_BEFORE_REGEX = (b"return", b"typeof", b"case", b"else", b"in", b"of", b"void", b"throw", b"await", b"yield", b"do")


class Block(NamedTuple):
    """A brace pair: `start` is at `{`, and `end` is after `}`."""

    start: int
    end: int
    children: list["Block"]


@cache
def _patterns() -> tuple[re.Pattern[bytes], re.Pattern[bytes], re.Pattern[bytes]]:
    plain = rb"""[^"'`/{}]++|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
    template_text = rb"(?:[^`\\$]++|\\.|\$(?!\{))*+"
    skipped = rb"%b|`%b`|\{(?:%b){0,6}+\}|//[^\n]*+|/\*.*?\*/" % (plain, template_text, plain)
    return (
        re.compile(rb"(?:%b)*+(.?)" % skipped, re.DOTALL),
        re.compile(template_text + rb"(`|\$\{|)", re.DOTALL),
        re.compile(_REGEX_LITERAL + rb"([a-z]*\.(?:test|exec)\()?"),
    )


def _after_slash(data: bytes, at: int, regex: re.Pattern[bytes]) -> int:
    """Where lexing resumes: after the regular expression that starts here, or after the division sign."""
    before = data[max(0, at - 40) : at].rstrip()
    last = before[-1] if before else 0
    after_value = last in b")]\"'`" or before.endswith((b"++", b"--"))
    if last in NAME_BYTES:
        words = (word for word in _BEFORE_REGEX if before.endswith(word))
        if not any((b" " + before)[-len(word) - 1] not in NAME_BYTES for word in words):
            return at + 1
    literal = regex.match(data, at, at + 20_000)
    # After `if (x)` a slash starts an expression, but only one that is then used is worth writing there.
    if literal is None or (after_value and not literal[1]):
        return at + 1
    return literal.start(1) if literal[1] else literal.end()


def outline(source: Source) -> Block | None:
    """The script's blocks, as a tree under one that spans it all; None if its braces do not pair up."""
    code, template, regex = _patterns()
    data = source.data
    children: list[Block] = []
    # Each open brace, or -1 for a template's `${`, with the blocks that came before it.
    opened: list[tuple[int, list[Block]]] = []
    position = 0
    while True:
        step = code.match(data, position)
        assert step is not None
        mark, position = step[1], step.end()
        if mark == b"{":
            opened.append((position - 1, children))
            children = []
            if len(opened) > limits.BRACKET_DEPTH:
                limits.enforce(len(opened), limits.BRACKET_DEPTH, "script nesting", source.span(position - 1, position))
        elif mark == b"/":
            position = _after_slash(data, position - 1, regex)
        elif mark == b"}" and opened and opened[-1][0] >= 0:
            start, siblings = opened.pop()
            if position - start >= _SMALLEST_BLOCK:
                siblings.append(Block(start, position, children))
            children = siblings
        elif mark == b"`" or (mark == b"}" and opened):
            if mark == b"}":
                opened.pop()
            text = template.match(data, position)
            if text is None or not text[1]:
                return None
            position = text.end()
            if text[1] != b"`":
                opened.append((-1, children))
        elif mark or opened:
            return None
        else:
            return Block(-1, len(data) + 1, children)
