"""Carries each module's own URL through linking, for `import.meta` and computed `import()`.

A plain text search marks every candidate, in code or not. esbuild then replaces the marks that really
are code, and the rest are taken out again. So no second parser has to understand TypeScript or JSX.
"""

import json
import re
import zlib
from collections.abc import Iterator

from mcpfold_lint import search
from mcpfold_lint.source import Source

DEFINE = "--define:import.meta.$fold$=$fold$"
_CANDIDATE = rb"import(?:\.meta\b|\s*\()"
_GAP = rb"(?:\s|/\*.*?\*/)*"
_NOT_COMPUTED = re.compile(
    rb"""import\s*\((?:%b(?:"[^"\n]*"|'[^'\n]*'|`[^`$]*`)%b[,)]""" % (_GAP, _GAP)
    # A method that is named `import`.
    + rb"|[^()]{0,200}\)\s*\{|\s*(?:[){\[]|\.\.\.|[\w$]+\s*(?:\??:|=[^=])))",
    re.DOTALL,
)
_DEFINED = (b"import.meta.env", b"import.meta.hot")
_MARK = rb"\$fold\$\((\$\w+)\)(\.url\b|\.import\b\(?)?"


def tag(url: str) -> bytes:
    """An undeclared name, which no minifier changes, and which is the same on every run."""
    return b"$%08x" % zlib.crc32(url.encode())


def mark(source: Source, url: str, urls: dict[bytes, str]) -> Source:
    data, edits = source.data, []
    for match in search.pattern(_CANDIDATE).finditer(data):
        start, end = match.span()
        before = data[start - 1] if start else 0
        is_member = before == ord(".") and not data.endswith(b"...", 0, start)
        if before in search.NAME_BYTES or is_member or data.startswith(_DEFINED, start):
            continue
        tagged = b"import.meta.$fold$(%b)" % tag(url)
        if match[0].endswith(b"meta"):
            edits.append((start, end, tagged))
        elif not _NOT_COMPUTED.match(data, start):
            edits.append((start, start + len(b"import"), tagged + b".import"))
    if edits:
        urls[tag(url)] = url
    return source.edited(edits)


def is_missing(code: bytes) -> bool:
    """Whether linked code resolves a URL against an `import.meta` that was never marked."""
    return bool(search.pattern(rb"import\.meta\.(?:url\s*\)|resolve)").search(code))


def settle(code: bytes, urls: dict[bytes, str], has_helper: bool) -> Iterator[tuple[int, int, bytes]]:
    """The edits that turn each mark in the output into its final form."""
    for match in search.pattern(_MARK).finditer(code) if urls else ():
        url, tail = json.dumps(urls.get(match[1], "")).encode(), match[2] or b""
        is_text = code.endswith(b"import.meta.", 0, match.start())
        if is_text or (tail.startswith(b".import") and not has_helper):
            new = tail[1:] if tail.startswith(b".import") else b"import.meta" + tail
        elif tail:
            new = url if tail == b".url" else b"__mcpfold.import(%b," % url
        else:
            new = b"({url:%b,resolve:s=>new URL(s,%b).href})" % (url, url)
        yield match.start() - len(b"import.meta.") * is_text, match.end(), new
