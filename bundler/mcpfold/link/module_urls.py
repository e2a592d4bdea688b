"""Carries each module's own URL through linking, for `import.meta` and computed `import()`.

A text search marks every candidate. esbuild replaces a mark only where its parser finds an expression, so the
output shows which marks stood in code. The others, such as those in strings, are taken out again.
"""

import json
import re
from collections.abc import Iterator, Mapping

from mcpfold_lint import search, urls
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.source import Source

from .job import tag
from .request import Form, LinkRequest

DEFINE = "--define:import.meta.$fold$=$fold$"
_CANDIDATE = rb"import(?:\.meta\b|\s*\()"
_GAP = rb"(?:\s|/\*.*?\*/)*"
_LITERAL_IMPORT = re.compile(rb"""import\s*\(%b(?:"[^"\n]*"|'[^'\n]*'|`[^`$]*`)%b[,)]""" % (_GAP, _GAP), re.DOTALL)
_TYPED_METHOD = re.compile(rb"import\s*\((?:[^()]{0,200}\)\s*\{|\s*(?:[){\[]|\.\.\.|[\w$]+\s*(?:\??:|=[^=])))")
_DEFINED = (b"import.meta.env", b"import.meta.hot")
_MARK = rb"""\$fold\$\((\$\w+)\)(\.url\b|\.import\b\(?|\.resolve\("([^"\\]+)"\))?"""


def mark(source: Source, url: str, is_plain_js: bool) -> Source:
    data, edits, script = source.data, [], Script(source, is_module=True)
    for match in search.pattern(_CANDIDATE).finditer(data):
        start, end = match.span()
        before = data[start - 1] if start else 0
        is_member = before == ord(".") and not data.endswith(b"...", 0, start)
        if before in search.NAME_BYTES or is_member or data.startswith(_DEFINED, start):
            continue
        tagged = b"import.meta.$fold$(%b)" % tag(url)
        if match[0].endswith(b"meta"):
            edits.append((start, end, tagged))
        elif not _LITERAL_IMPORT.match(data, start) and _is_call(script, start, is_plain_js):
            edits.append((start, start + len(b"import"), tagged + b".import"))
    return source.edited(edits)


def _is_call(script: Script, start: int, is_plain_js: bool) -> bool:
    """A method may be named `import`, and a mark there would not parse. Our own parser knows no TypeScript."""
    if is_plain_js:
        return script.read(lambda: script.node_at(start).type == "import")
    return not _TYPED_METHOD.match(script.data, start)


def settle(code: bytes, marked: Mapping[bytes, str], request: LinkRequest) -> Iterator[tuple[int, int, bytes]]:
    """The edits that turn each mark in the output into its final form. `marked` has the URLs by their tags."""
    has_helper = request.form is not Form.WORKER
    for match in search.pattern(_MARK).finditer(code) if marked else ():
        if match[1] not in marked:
            continue
        url, tail = json.dumps(marked[match[1]]).encode(), match[2] or b""
        is_text = code.endswith(b"import.meta.", 0, match.start())
        if is_text or (tail.startswith(b".import") and not has_helper):
            new = tail[1:] if tail.startswith(b".import") else b"import.meta" + tail
        elif tail == b".url":
            new = url
        elif tail.startswith(b".import"):
            new = b"__mcpfold.import(%b," % url
        elif match[3] and (target := request.import_map.resolve(match[3].decode(), marked[match[1]])):
            new = json.dumps(urls.join(target, marked[match[1]]) or target).encode()
        else:
            resolve = b"__mcpfold.resolve(%b,s)" if request.import_map and has_helper else b"new URL(s,%b).href"
            new = b"({url:%b,resolve:s=>%b})%b" % (url, resolve % url, tail)
        yield match.start() - len(b"import.meta.") * is_text, match.end(), new
