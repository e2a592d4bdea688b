"""Finds a script's braces without parsing it, so that only the blocks that matter get parsed."""

import re
from functools import cache
from typing import NamedTuple

from ... import limits
from ...search import NAME_BYTES
from ...source import Source

_SMALLEST_BLOCK = 120
_LONG_TEXT = 1_000
_REGEX_LITERAL = rb"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/"
_BEFORE_REGEX = (b"return", b"typeof", b"case", b"else", b"in", b"of", b"void", b"throw", b"await", b"yield", b"do")


class Block(NamedTuple):
    """A brace pair: `start` is at `{`, and `end` is after `}`."""

    start: int
    end: int
    children: list["Block"]


class Outline(NamedTuple):
    root: Block
    """Spans the whole script."""
    long_texts: list[tuple[int, int]]
    """The insides of long strings, and of long templates with nothing substituted."""


@cache
def _patterns() -> tuple[re.Pattern[bytes], ...]:
    """For code up to the next thing that matters, a string, a template's text, and a regular expression."""

    def quoted(run: bytes) -> bytes:
        return rb"""\"(?:[^"\\\n]%b(?![^"\\])|\\.)*+"|'(?:[^'\\\n]%b(?![^'\\])|\\.)*+\'""" % (run, run)

    def template_text(run: bytes) -> bytes:
        return rb"(?:[^`\\$]%b(?![^`\\$])|\\.|\$(?!\{))*+" % run

    short = b"{1,%d}+" % _LONG_TEXT
    plain = rb"""[^"'`/{}]++|%b""" % quoted(short)
    skipped = rb"%b|`%b`|\{(?:%b){0,6}+\}|//[^\n]*+|/\*.*?\*/" % (plain, template_text(short), plain)
    return (
        re.compile(rb"(?:%b)*+(.?)" % skipped, re.DOTALL),
        re.compile(quoted(b"++"), re.DOTALL),
        re.compile(template_text(b"++") + rb"(`|\$\{|)", re.DOTALL),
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


def outline(source: Source) -> Outline | None:
    """None if the script's braces or quotes do not pair up."""
    code, string, template, regex = _patterns()
    long_texts = []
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
        elif mark in (b'"', b"'"):
            if (text := string.match(data, position - 1)) is None:
                return None
            long_texts.append((position, text.end() - 1))
            position = text.end()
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
            if mark == text[1]:
                long_texts.append((position, text.end() - 1))
            position = text.end()
            if text[1] != b"`":
                opened.append((-1, children))
        elif mark or opened:
            return None
        else:
            return Outline(Block(-1, len(data) + 1, children), long_texts)
