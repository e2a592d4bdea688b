"""Which declaration a name refers to, and where else it is mentioned."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from .syntax import FUNCTIONS, MEMBERS, NAMES, inherited, parameters
from .tree import Node, Script

# Following a mention means parsing the code around it, so a big script gets a smaller allowance.
_MENTIONS_IN_SMALL, _MENTIONS_IN_BIG = 2_000, 16
_SMALL_SCOPE = 10_000

# What may follow a mention, in the syntax that `re` and RE2 share.
ANYTHING = b""
WRITTEN = rb"""["'`\]]{0,2}\s*(?:\+|\|\||&&|\?\?)?=[^=>]"""
CALLED = rb"""["'`\]]{0,2}\s*(?:\?\.)?\(|\.(?:call|bind|apply)\("""
_URL_ARGUMENT = rb"""\s*(?:=|\((?:[\w$]{1,20},)?)\s*["'`](?:https?:|wss?:|data:|\.?/)"""

_SCOPES = FUNCTIONS | {"program", "statement_block", "switch_body", "for_statement", "for_in_statement"}
_SCOPES |= {"catch_clause", "class"}
_NAMED_DECLARATIONS = ("function_declaration", "generator_function_declaration", "class_declaration")
_HOLDS_STATEMENTS = frozenset(
    {"statement_block", "if_statement", "else_clause", "for_statement", "for_in_statement", "while_statement"}
    | {"do_statement", "try_statement", "catch_clause", "finally_clause", "switch_statement", "switch_body"}
    | {"switch_case", "switch_default", "labeled_statement", "with_statement", "export_statement"}
)


class Binding(NamedTuple):
    """A variable. One with no scope is a global of the page, declared or not."""

    name: str
    scope: Node | None
    declarations: tuple[Node, ...]


class Mentions(NamedTuple):
    nodes: list[Node]
    complete: bool


def declared_names(pattern: Node) -> Iterator[Node]:
    pending = [pattern]
    while pending:
        node = pending.pop()
        if node.type in NAMES:
            yield node
        elif node.type in ("assignment_pattern", "object_assignment_pattern"):
            pending.append(node["left"])
        elif node.type == "pair_pattern":
            pending.append(node["value"])
        elif node.type == "import_specifier":
            pending += node.children[-1:]
        elif node.type not in MEMBERS:
            pending += node.children


def _loop_keyword(loop: Node) -> str:
    keyword = loop.raw and loop.raw.child_by_field_name("kind")
    return keyword.type if keyword else ""


def _children(node: Node, places: Sequence[int] | None) -> Iterable[Node]:
    if places is None:
        return node.children
    inside = places[bisect_left(places, node.start) : bisect_left(places, node.end)]
    return dict.fromkeys(filter(None, map(node.child_at, inside)))


def _declarations(statements: Iterable[Node], hoisting: bool, places: Sequence[int] | None = None) -> Iterator[Node]:
    """What the statements of a scope declare in it, or only at some offsets. A `var` belongs to its function."""
    pending = [(statement, True) for statement in statements]
    while pending:
        node, direct = pending.pop()
        if node.type == ("variable_declaration" if hoisting else "") or (node.type == "lexical_declaration" and direct):
            for declarator in _children(node, places):
                yield from declared_names(declarator["name"])
        elif node.type in _NAMED_DECLARATIONS and direct:
            yield node["name"]
        elif node.type == "import_statement":
            yield from (name for part in node.children if part.type == "import_clause" for name in declared_names(part))
        elif node.type in ("export_statement", "switch_case", "switch_default"):
            pending += [(child, direct) for child in _children(node, places)]
        elif hoisting and node.type in _HOLDS_STATEMENTS:
            if node.type == "for_in_statement" and _loop_keyword(node) == "var":
                yield from declared_names(node["left"])
            if not node.block or node.script.data.find(b"var", node.start, node.end) >= 0:
                pending += [(child, False) for child in _children(node, places)]


def _hoists(scope: Node) -> bool:
    return scope.type == "program" or scope.parent.type in FUNCTIONS


def _by_name(names: Iterable[Node]) -> dict[str, list[Node]]:
    table: dict[str, list[Node]] = {}
    for name in sorted(names, key=lambda node: node.start):
        table.setdefault(name.text, []).append(name)
    return table


class Scopes:
    def __init__(self, scripts: list[Script]) -> None:
        self.scripts = scripts
        self._has_big = any(script.is_big for script in scripts)
        self._tables: dict[Node, dict[str, list[Node]]] = {}
        self._enclosing: dict[Node, Node] = {}
        self._bindings: dict[tuple[Node | None, str], Binding] = {}
        self._mentions: dict[tuple[object, ...], Mentions] = {}
        self.searches_left = 0
        """How many more times the whole of a big script may be searched for the site at hand."""
        self.refusals = 0

    def _scope_around(self, node: Node) -> Node:
        def decide(inner: Node) -> Node | None:
            return inner.parent if inner.parent.type in _SCOPES else None

        return inherited(node, self._enclosing, decide, node)

    def _own_names(self, scope: Node) -> Iterable[Node]:
        if scope.type in FUNCTIONS:
            own = scope.field("name") if scope.type in ("function_expression", "generator_function") else None
            names = [name for parameter in parameters(scope) for name in declared_names(parameter)]
            return [*names, own] if own and all(name.text != own.text for name in names) else names
        if scope.type in ("catch_clause", "class"):
            name = scope.field("parameter" if scope.type == "catch_clause" else "name")
            return declared_names(name) if name else ()
        if scope.type == "for_in_statement":
            return declared_names(scope["left"]) if _loop_keyword(scope) in ("let", "const") else ()
        if scope.type == "for_statement":
            return _declarations([scope["initializer"]], hoisting=False)
        return _declarations(scope.children, _hoists(scope))

    def _declared_in(self, scope: Node, name: str) -> list[Node]:
        if scope.block and not scope.script.is_whole:
            places = sorted(scope.level.places_that_may_declare(name))
            return _by_name(_declarations(_children(scope, places), _hoists(scope), places)).get(name, [])
        if scope not in self._tables:
            self._tables[scope] = _by_name(self._own_names(scope))
        return self._tables[scope].get(name, [])

    def global_binding(self, name: str) -> Binding:
        if (None, name) not in self._bindings:
            sharing = (s for s in self.scripts if not s.is_module and name.encode(errors="replace") in s.data)
            found = tuple(node for script in sharing for node in self._declared_in(script.root, name))
            self._bindings[None, name] = Binding(name, None, found)
        return self._bindings[None, name]

    def binding(self, identifier: Node) -> Binding:
        name, passed = identifier.text, []
        named = identifier.parent.type in _NAMED_DECLARATIONS and identifier.parent.field("name") is identifier
        scope = self._scope_around(identifier.parent if named else identifier)
        while (found := self._bindings.get((scope, name))) is None:
            passed.append((scope, name))
            is_top = scope.type == "program"
            if (scope.script.is_module or not is_top) and (declarations := self._declared_in(scope, name)):
                found = Binding(name, scope, tuple(declarations))
                break
            if is_top:
                found = self.global_binding(name)
                break
            scope = self._scope_around(scope)
        self._bindings.update(dict.fromkeys(passed, found))
        return found

    def _find(self, name: str, within: Node | None, followed_by: bytes, dotted: bool | None) -> Mentions:
        """Nodes that spell `name`. Past the allowance, only those with a URL in sight are followed."""
        nodes, complete = [], True
        for script in [within.script] if within else self.scripts:
            start, end = (within.start, within.end) if within else (0, len(script.data))
            allowance = _MENTIONS_IN_BIG if script.is_big and end - start > _SMALL_SCOPE else _MENTIONS_IN_SMALL
            for following in (followed_by, _URL_ARGUMENT):
                offsets = (
                    at
                    for at in script.mentions(name, following, start, end)
                    if dotted in (None, _is_property(script.data, at))
                )
                chosen = list(islice(offsets, allowance + 1))
                if len(chosen) <= allowance:
                    break
                complete = False
            else:
                chosen = []
            nodes += [script.node_at(at) for at in chosen]
        return Mentions(nodes, complete)

    def _may_search(self, within: Node | None) -> bool:
        is_wide = within.script.is_big and within.end - within.start > _SMALL_SCOPE if within else self._has_big
        self.searches_left -= is_wide
        self.refusals += is_wide and self.searches_left < 0
        return not is_wide or self.searches_left >= 0

    def references(self, binding: Binding, followed_by: bytes = ANYTHING) -> Mentions:
        """The mentions of a variable, other than its declarations. For a global, `window.name` counts."""
        key = (binding.scope, binding.name, followed_by)
        if key not in self._mentions:
            if not self._may_search(binding.scope):
                return Mentions([], False)
            found = self._find(binding.name, binding.scope, followed_by, False if binding.scope else None)
            nodes = []
            for node in found.nodes:
                if node.type in NAMES and node not in binding.declarations:
                    if node.text == binding.name and self.binding(node) is binding:
                        nodes.append(node)
                elif node.parent.type == "member_expression" and node.parent["object"].text in _WINDOW:
                    nodes.append(node.parent)
            self._mentions[key] = Mentions(nodes, found.complete)
        return self._mentions[key]

    def properties(self, name: str, followed_by: bytes, within: Node | None = None) -> Mentions:
        """Each `x.name` or `x["name"]`."""
        key = (within, "." + name, followed_by)
        if key not in self._mentions:
            if not self._may_search(within):
                return Mentions([], False)
            found = self._find(name, within, followed_by, True)
            keys = (node.parent if node.type == "string_fragment" else node for node in found.nodes)
            members = [key.parent for key in keys if key.parent.type in MEMBERS and key.parent["object"] is not key]
            self._mentions[key] = Mentions(members, found.complete)
        return self._mentions[key]


_WINDOW = ("window", "globalThis", "self")


def _is_property(data: bytes, at: int) -> bool:
    before = data[max(0, at - 3) : at]
    return (before.endswith(b".") and before != b"...") or before[-2:] in (b'["', b"['", b"[`")
