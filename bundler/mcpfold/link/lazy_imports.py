"""Lets esbuild drop what a lazy import of a package does not take.

`const { a } = await import("big")` keeps all of `big`, so the import is pointed at a module that has only `a`.
"""

import json
import re
from collections.abc import Iterator

from mcpfold_lint import search
from mcpfold_lint.scan.js.syntax import key_name
from mcpfold_lint.scan.js.tree import Node, Script
from mcpfold_lint.source import Source

PREFIX = "mcpfold-narrowed:"
_CANDIDATE = rb"""\}\s*=\s*await\s+import\(\s*["']([@a-z][\w@./-]*)["']\s*\)"""
_WAY_UP = ("string", "arguments", "call_expression", "await_expression", "variable_declarator")


def _names_taken(specifier: Node) -> list[str]:
    """The exports that a declaration takes straight from the import; none if it does anything else with it."""
    node = specifier
    for expected in _WAY_UP:
        node = node.parent
        if node.type != expected:
            return []
    names = []
    for part in node["name"].children if node["name"].type == "object_pattern" else ():
        key = part["key"] if part.type == "pair_pattern" else part
        name = key_name(key) if key.type.endswith(("identifier", "identifier_pattern")) else None
        # `default` and `then` mean something of their own on a namespace.
        if not name or name in ("default", "then") or not re.fullmatch(r"[\w$]+", name):
            return []
        names.append(name)
    return names


def narrow(source: Source) -> Source:
    script = Script(source, is_module=True)

    def edits() -> Iterator[tuple[int, int, bytes]]:
        for match in search.pattern(_CANDIDATE).finditer(source.data):
            at = match.start(1)
            if not match[1].endswith((b"css", b"json")) and (names := _names_taken(script.node_at(at))):
                yield at, at, f"{PREFIX}{','.join(names)}:".encode()

    return source.edited(script.read(lambda: list(edits()))) if b"await import" in source.data else source


def narrowed_module(specifier: str) -> bytes:
    _, names, package = specifier.split(":", 2)
    taken = list(enumerate(dict.fromkeys(names.split(","))))
    constants = "".join(f"const _{index}=all.{name};export{{_{index} as {name}}};" for index, name in taken)
    return f"import * as all from {json.dumps(package)};{constants}".encode()
