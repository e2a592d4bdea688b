"""Keeps a remote import at its place in the order in which modules run.

A browser runs a script's imports before its first statement, so in linked code a remote module would overtake the
local ones that were imported before it. Such code becomes a generator that pauses at each remote import, and a
script of its own imports that module and resumes it. Unlike `await import()`, that still holds up DOMContentLoaded.
"""

import json
from collections.abc import Sequence

from mcpfold_lint.scan.js.syntax import key_name
from mcpfold_lint.scan.js.tree import Node, Script
from mcpfold_lint.source import Source, Span

from .job import tag
from .running_order import has_effect


def _overtaking(script: Script) -> list[Node]:
    """The first import of each remote module that stands after a statement with an effect."""
    found, seen, follows_effect = [], set(), False
    for statement in script.root.children:
        if statement.type == "import_statement":
            if follows_effect and statement["source"].text not in seen:
                found.append(statement)
            seen.add(statement["source"].text)
        else:
            follows_effect = follows_effect or has_effect(statement)
    return found


def _declarations(statement: Node, namespace: str) -> bytes:
    """Declares what an import statement did."""
    clause = next((child for child in statement.children if child.type == "import_clause"), None)
    bindings = []
    for part in clause.children if clause else ():
        if part.type == "identifier":
            bindings.append(f"{part.text}={namespace}.default")
        elif part.type == "namespace_import":
            bindings.append(f"{part.children[0].text}={namespace}")
        for named in part.children if part.type == "named_imports" else ():
            bindings.append(f"{named.children[-1].text}={namespace}[{json.dumps(key_name(named.children[0]))}]")
    return f"var {','.join(bindings)};".encode() if bindings else b""


def in_order(code: Source, name: str) -> tuple[Source, tuple[Source, ...]]:
    """The code and the scripts that must follow it. `name` tells it from the page's other scripts."""
    script = Script(code, is_module=True)
    pauses = script.read(lambda: _overtaking(script))
    statements = script.root.children
    if not pauses or any(node.type == "export_statement" and node.field("source") for node in statements):
        return code, ()
    steps = b'globalThis[Symbol.for("%b")]' % tag(name)
    namespaces = {pause["source"].text: f"$remote{index}" for index, pause in enumerate(pauses)}
    imports, edits, followers = [], [], []
    for node in statements:
        namespace = namespaces.get(node["source"].text) if node.type == "import_statement" else None
        if namespace:
            pause = f"var {namespace}=yield;".encode() if node in pauses else b""
            edits.append((node.start, node.end, pause + _declarations(node, namespace)))
        elif node.type in ("import_statement", "export_statement"):
            imports += [node.span, Source.standing_for(b";", node.span).span()] * (node.type == "import_statement")
            edits.append((node.start, node.end, b";"))
    for node in pauses:
        parts: list[bytes | Span] = [
            b"import*as m from",
            code.span(node["source"].start, node.end),
            b";await %b?.next(m)" % steps,
        ]
        followers.append(_joined(code, parts))
    body: list[bytes | Span] = [b"await(%b=async function*(){" % steps, code.edited(edits).span(), b"\n}()).next()"]
    return _joined(code, [*imports, *body]), tuple(followers)


def _joined(code: Source, parts: Sequence[bytes | Span]) -> Source:
    spans = (Source.standing_for(part, code.span(0, 0)).span() if isinstance(part, bytes) else part for part in parts)
    return Source.join(code.path, spans)
