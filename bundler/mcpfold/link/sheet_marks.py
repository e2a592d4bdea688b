"""Stands in for a stylesheet in the module that imports it, until the sheet has been linked or folded."""

import json
from collections.abc import Container, Iterator, Mapping

from mcpfold_lint import search
from mcpfold_lint.source import Source

from .job import tag
from .request import LAZY_SHEET

_IMPORT_MARK = rb"\$fold\$sheet(\$[0-9a-f]{12})"
_TEXT_MARK = rb"\$fold\$css(\$[0-9a-f]{12})\(\)"
# The sheet moves to the end of the head, where Vite would have added it.
_SWITCH_ON = b"""document.querySelectorAll('[%b="%%b"]').forEach(s=>document.head.appendChild(s).media="")""" % (
    LAZY_SHEET.encode()
)


def import_mark(key: str) -> bytes:
    """An expression that is evaluated when the module that imports a sheet runs."""
    return b"$fold$sheet" + tag(key)


def lazy_name(key: str) -> str:
    return tag(key)[1:].decode()


def settle_imports(code: bytes, lazy: Container[str]) -> Iterator[tuple[int, int, bytes]]:
    """The edits that make a lazy sheet's mark switch it on, and take the other marks out."""
    for match in search.pattern(_IMPORT_MARK).finditer(code):
        (start, end), name = match.span(), match[1][1:]
        if name.decode() in lazy:
            yield start, end, _SWITCH_ON % name
        else:
            is_statement = code[start - 1 : start] in b";{}" and code[end : end + 1] == b";"
            yield (start, end + 1, b"") if is_statement else (start, end, b"0")


def text_mark(key: str) -> bytes:
    """An expression for a sheet's text, which esbuild may drop if it is not used."""
    return b"/* @__PURE__ */ $fold$css%b()" % tag(key)


def fill_text_sheets(code: Source, sheets: Mapping[str, bytes]) -> Source:
    """Puts in the text of the stylesheets that modules import as text, given by their keys."""
    texts = {tag(key): json.dumps(css.decode(), ensure_ascii=False).encode() for key, css in sheets.items()}
    marks = search.pattern(_TEXT_MARK).finditer(code.data) if texts else ()
    return code.edited((*mark.span(), texts[mark[1]]) for mark in marks if mark[1] in texts)
