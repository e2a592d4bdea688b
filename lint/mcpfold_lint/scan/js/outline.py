"""Finds a script's braces without parsing it, so that only the blocks that matter get parsed.

This is a lexer that knows just enough to step over strings, templates, comments and regular expressions. It can take
a slash wrongly. The braces then fail to pair up, or a piece fails to parse, and the script is parsed whole.
"""

import re
from typing import NamedTuple

from ... import limits
from ...search import NAME_BYTES, pattern
from ...source import Source

_SMALLEST_BLOCK = 70
_LONG_TEXT = 1_000
# Before Python 3.11.5, a group that repeats possessively matches too much unless it is atomic.
_REGEX_LITERAL = rb"/(?>[^/\\\[\n]|\\.|\[(?>[^\]\\\n]|\\.)*+\])++/"
_DATA_TOKEN = (
    rb"""[\s\[\],:!+.-]|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\$]|\\.|\$[^{`\\])*\$?`"""
    rb"|[\w$\x80-\xff]+:|\d[\w.]*|true|false|null|JSON\.parse\(|\)"
)
_COMMENTS = re.compile(rb"(?>(?>//[^\n]*+|/\*.*?\*/)\s*+)++", re.DOTALL)
_DATA_DEPTH = 8
_PURE_DATA = b"(?s)" + (rb"\{(?:%b|" % _DATA_TOKEN) * _DATA_DEPTH + rb"\{\}" + rb")*\}" * _DATA_DEPTH
_BEFORE_REGEX = (b"return", b"typeof", b"case", b"else", b"in", b"of", b"void", b"throw", b"await", b"yield", b"do")
_JOINS_A_KEYWORD = NAME_BYTES | set(b".#")


class Block(NamedTuple):
    """A brace pair: `start` is at `{`, and `end` is after `}`."""

    start: int
    end: int
    children: list["Block"] | None
    """None for a literal of pure data, which is outlined only if it is looked into."""


class Outline(NamedTuple):
    blocks: list[Block]
    inert: list[tuple[int, int]]
    """The insides of long strings and of large literals of pure data. No name is used in those."""


def _quoted(run: bytes) -> bytes:
    """A string in which each run of plain characters matches the quantifier `run`."""
    return rb"""\"(?>[^"\\\n]%b(?![^"\\])|\\.)*+"|'(?>[^'\\\n]%b(?![^'\\])|\\.)*+\'""" % (run, run)


def _template_text(run: bytes) -> bytes:
    return rb"(?>[^`\\$]%b(?![^`\\$])|\\.|\$(?!\{))*+" % run


_SHORT = b"{1,%d}+" % _LONG_TEXT
_PLAIN = rb"""[^"'`/{}]++|%b|`%b`""" % (_quoted(_SHORT), _template_text(_SHORT))
_PLAIN_DIVISION = rb"/(?<=[\w$]/)(?![/*])" + b"".join(b"(?<!%b/)" % word for word in _BEFORE_REGEX)
# Comments before a slash are not skipped, since what stands before them decides what the slash is.
_SKIPPED = rb"%b|\{(?>%b){0,6}+\}|%b|%b(?!/)" % (_PLAIN, _PLAIN, _PLAIN_DIVISION, _COMMENTS.pattern)
_DATA_START = rb"""(?=(?:[\w$]++|"[^"\n]*+"):[{\["'`\d])"""
# Code up to the next character that matters. The second group matches if that is a brace that may open pure data.
_CODE = re.compile(rb"(?>%b)*+(\{%b()|.?)" % (_SKIPPED, _DATA_START), re.DOTALL)
_STRING = re.compile(_quoted(b"++"), re.DOTALL)
_TEMPLATE = re.compile(_template_text(b"++") + rb"(`|\$\{|)", re.DOTALL)
_REGEX = re.compile(_REGEX_LITERAL + rb"([a-z]*\.(?:test|exec)\()?")


def _after_slash(data: bytes, at: int) -> int:
    """Where lexing resumes: after the regular expression that starts here, or after the division sign."""
    end = at
    while end and data[end - 1] in b" \t\r\n":
        end -= 1
    before = data[max(0, end - 8) : end]
    if comments := _COMMENTS.match(data, at):
        at = comments.end()
    last = before[-1] if before else 0
    after_value = last in b")]\"'`" or before.endswith((b"++", b"--"))
    if last in NAME_BYTES:
        words = (word for word in _BEFORE_REGEX if before.endswith(word))
        if not any((b" " + before)[-len(word) - 1] not in _JOINS_A_KEYWORD for word in words):
            return at + 1
    literal = _REGEX.match(data, at, at + (400 if after_value else 20_000))
    # After a bracket a slash mostly divides. The exception, `if (x) /re/.test(y)`, shows in the method that follows.
    if literal is None or (after_value and not literal[1]):
        return at + 1
    return literal.start(1) if literal[1] else literal.end()


def outline(source: Source, position: int, end: int) -> Outline | None:
    """None if the braces or quotes in this range do not pair up."""
    inert = []
    data = source.data
    children: list[Block] = []
    # Each open brace, or -1 for a template's `${`, with the blocks that came before it.
    opened: list[tuple[int, list[Block]]] = []
    while True:
        step = _CODE.match(data, position, end)
        assert step is not None
        mark, position = step[1], step.end()
        if step[2] is not None and (literal := pattern(_PURE_DATA).match(data, position - 1)):
            start, position = literal.span()
            if position - start >= _SMALLEST_BLOCK:
                children.append(Block(start, position, None))
            if position - start >= _LONG_TEXT:
                inert.append((start + 1, position - 1))
        elif mark == b"{":
            opened.append((position - 1, children))
            children = []
            if len(opened) > limits.BRACKET_DEPTH:
                limits.enforce(len(opened), limits.BRACKET_DEPTH, "script nesting", source.span(position - 1, position))
        elif mark in (b'"', b"'"):
            if (text := _STRING.match(data, position - 1)) is None:
                return None
            inert.append((position, text.end() - 1))
            position = text.end()
        elif mark == b"/":
            position = _after_slash(data, position - 1)
        elif mark == b"}" and opened and opened[-1][0] >= 0:
            start, siblings = opened.pop()
            if position - start >= _SMALLEST_BLOCK:
                siblings.append(Block(start, position, children))
            children = siblings
        elif mark == b"`" or (mark == b"}" and opened):
            if mark == b"}":
                opened.pop()
            text = _TEMPLATE.match(data, position)
            if text is None or not text[1]:
                return None
            if mark == text[1]:
                inert.append((position, text.end() - 1))
            position = text.end()
            if text[1] != b"`":
                opened.append((-1, children))
        elif mark or opened:
            return None
        else:
            return Outline(children, inert)
