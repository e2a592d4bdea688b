"""Rewrites code so that the HTML parser cannot end it early, and it still means exactly the same."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence

from mcpfold_lint import search
from mcpfold_lint.scan.js.tree import Node, Script
from mcpfold_lint.source import Source

Edit = tuple[int, int, bytes]
_TERMINATOR = rb"<(?:/(?i:script)|!--)"
_OPENING = rb"<(?i:script)"
_INVALID_ESCAPE = re.compile(
    rb"\\(?:[1-9]|0\d|x(?![\da-fA-F]{2})|u(?![\da-fA-F]{4}|\{0*(?:10|[\da-fA-F])?[\da-fA-F]{1,4}\}))"
)


def css(data: bytes) -> bytes:
    return re.sub(rb"(?i)<(?=/style)", rb"<\\", data) if b"</" in data else data


def _hex_escape(data: bytes, at: int) -> bytes:
    """The character at an offset of string content, as an escape. A backslash before it is reused."""
    run = at
    while run and data[run - 1] == ord("\\"):
        run -= 1
    return b"\\" * ((at - run + 1) % 2) + b"x%02X" % data[at]


def _safe(content: bytes) -> bytes:
    """The content of a string or untagged template, with the same value and no terminator."""
    return re.sub(rb"(?i)<(?=/script|!--)|\0", lambda char: _hex_escape(content, char.start()), content)


def _quoted(text: bytes) -> bytes:
    return _safe(json.dumps(text.decode(), ensure_ascii=False).encode())


def _regex(node: Node, data: bytes) -> Edit:
    """Built from a string, so that even its `source` is unchanged. It starts as the literal did, with a slash."""
    pattern = node["pattern"]
    source, flags = data[pattern.start : pattern.end], data[pattern.end + 1 : node.end]
    return node.start, node.end, b"/x/.constructor(%b,%b)" % (_quoted(source), _quoted(flags))


def _tagged_template(node: Node, data: bytes) -> Iterator[Edit]:
    """A tag sees the raw text, so the template becomes a call that passes the same frozen strings."""
    holes = [child for child in node.children if child.type == "template_substitution"]
    starts, ends = ([node.start + 1, *(hole.end for hole in holes)], [*(hole.start for hole in holes), node.end - 1])
    texts = [data[start:end] for start, end in zip(starts, ends, strict=True)]
    cooked = (
        b"void 0" if _INVALID_ESCAPE.search(text.replace(b"\\\\", b"__")) else b"`%b`" % _safe(text) for text in texts
    )
    # Each site has one array for good, which tags use as a cache key.
    site = b'globalThis[Symbol.for("mcpfold %x %d")]' % (
        zlib.crc32(data[max(0, node.start - 200) : node.end]),
        node.start,
    )
    strings = b'%b??=Object.freeze(Object.defineProperty([%b],"raw",{value:Object.freeze([%b])}))'
    opening = b"(" + strings % (site, b",".join(cooked), b",".join(map(_quoted, texts)))
    is_constructed = node.parent.parent.type == "new_expression"
    if is_constructed:
        yield node.parent.start, node.parent.start, b"("
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        closing = b")" + b")" * is_constructed if index == len(holes) else b",("
        yield start - 1, end + (1 if index == len(holes) else 2), (b")" if index else opening) + closing


def _edits(script: Script, offsets: list[int]) -> list[Edit]:
    data = script.data
    edits: list[Edit] = []
    rewritten: set[Node] = set()
    for at in offsets:
        node = script.node_at(at)
        if node.type in ("string_fragment", "escape_sequence", "regex_pattern"):
            node = node.parent
        is_tagged = node.type == "template_string" and node.parent.type == "call_expression"
        if node.type == "regex" or is_tagged:
            if node not in rewritten:
                rewritten.add(node)
                edits += _tagged_template(node, data) if is_tagged else [_regex(node, data)]
        elif node.type in ("string", "template_string"):
            edits.append((at, at + 1, _hex_escape(data, at)))
        elif node.type == "html_comment" and at == node.start:
            edits.append((at, at + 2, b"//"))
        else:
            # In a comment or between operators, a space changes nothing.
            edits.append((at, at + 1, b"< " if data[at] else b" "))
    return edits


def script(code: Script, insertions: Sequence[Edit] = ()) -> Source:
    """The `insertions` are made in the same pass, so that the code is not parsed again."""
    data = code.data
    found = [(match.start(), match[0]) for match in search.pattern(_TERMINATOR).finditer(data)]
    # `<!--` does harm only when `<script` follows it.
    openings = search.pattern(_OPENING).finditer(data) if any(text == b"<!--" for _, text in found) else ()
    last_opening = max((match.start() for match in openings), default=-1)
    offsets = [at for at, text in found if text != b"<!--" or at < last_opening]
    offsets = sorted([*offsets, *(nul.start() for nul in re.finditer(b"\0", data))]) if b"\0" in data else offsets
    return code.source.edited([*insertions, *code.read(lambda: _edits(code, offsets))])
