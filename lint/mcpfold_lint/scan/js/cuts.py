"""Where a long run of statements can be cut, so that only the part that matters gets parsed.

A minifier joins thousands of statements into one, with commas. Cut at those, each part is a statement again.
"""

import re
from collections.abc import Iterator

from .outline import REGEX_LITERAL

_SHORTEST_PART = 600
_FLAT_TEMPLATE = rb"`(?>[^`\\$]++|\\.|\$(?!\{)%b)*+`"
_TEXT = re.compile(
    rb"""\"(?>[^"\\\n]++|\\.)*+"|'(?>[^'\\\n]++|\\.)*+'|%b|//[^\n]*+|/\*.*?\*/|/(?<=[(,=:\[!&|?;{]/)%b"""
    % (_FLAT_TEMPLATE % (rb"|\$\{(?>[^`{}]++|\{\}|%b)*+\}" % (_FLAT_TEMPLATE % b"")), REGEX_LITERAL[1:]),
    re.DOTALL,
)
_BRACKETS = bytes.maketrans(b"[{]}", b"(())")
_EXPRESSION = (
    rb"\s*+(?!(?:if|for|while|switch|return|throw|with|function|let|var|const|else|do|case|yield)\b)[\w$]++[=(.]"
)
_STATEMENT_END = re.compile(rb"""[;\n"'`]|\Z""")
_JOINT = re.compile(rb",(?=%b)" % _EXPRESSION)
_STARTS_EXPRESSION = re.compile(_EXPRESSION)
_CONTINUES = re.compile(rb"\s*+(?:else|while)\b")


def cuts(code: bytes) -> Iterator[int]:
    """The offsets of semicolons and commas that may end a part. `code` starts with a statement."""
    bare = _TEXT.sub(lambda text: b" " * len(text[0]), code)
    brackets = bare.translate(_BRACKETS)
    start = counted = depth = last_cut = 0

    def is_outside_brackets(at: int) -> bool:
        nonlocal depth, counted
        depth += brackets.count(b"(", counted, at) - brackets.count(b")", counted, at)
        counted = at
        return not depth

    in_expression = bool(_STARTS_EXPRESSION.match(bare))
    for end in _STATEMENT_END.finditer(bare):
        while in_expression and (joint := _JOINT.search(bare, max(start, last_cut + _SHORTEST_PART), end.start())):
            start = joint.end()
            if is_outside_brackets(joint.start()):
                yield (last_cut := joint.start())
        if end[0] not in (b";", b"\n"):
            # After a quote that was not understood, nothing is.
            return
        start = end.end()
        if is_outside_brackets(end.start()):
            # A line's end may or may not be a statement's.
            in_expression = end[0] == b";" and bool(_STARTS_EXPRESSION.match(bare, start))
            if end[0] == b";" and start - last_cut > _SHORTEST_PART and not _CONTINUES.match(bare, start):
                yield (last_cut := end.start())
