"""Lets esbuild drop what a lazy import of a package does not take.

`const { a } = await import("big")` keeps all of `big`, so the import is pointed at a module that has only `a`.
"""

import json
import re
from collections.abc import Iterator

from mcpfold_lint import search
from mcpfold_lint.source import Source

PREFIX = "mcpfold-pick:"
_DESTRUCTURED = rb"""\{([\w$\s,:]+)\}\s*=\s*await\s+import\(\s*["']([@a-z][\w@./-]*)["']\s*\)"""
_LEFT_OVER = PREFIX.encode() + rb"[\w$,]*:"


def narrow(source: Source) -> Source:
    edits = []
    for match in search.pattern(_DESTRUCTURED).finditer(source.data) if b"await import" in source.data else ():
        names = b",".join(part.partition(b":")[0].strip() for part in match[1].split(b",") if part.strip())
        # `default` and `then` mean something of their own on a namespace, and a file's type may be anything.
        if (
            re.fullmatch(rb"[\w$,]+", names)
            and not re.search(rb"\b(default|then)\b", names)
            and not match[2].endswith((b"css", b"json"))
        ):
            edits.append((match.start(2), match.start(2), b"%b%b:" % (PREFIX.encode(), names)))
    return source.edited(edits)


def module(specifier: str) -> bytes:
    _, names, package = specifier.split(":", 2)
    picked = list(enumerate(dict.fromkeys(names.split(","))))
    constants = "".join(f"const _{index}=all.{name};export{{_{index} as {name}}};" for index, name in picked)
    return f"import * as all from {json.dumps(package)};{constants}".encode()


def left_over(code: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The edits that restore text which only looked like such an import."""
    return ((*match.span(), b"") for match in search.pattern(_LEFT_OVER).finditer(code))
