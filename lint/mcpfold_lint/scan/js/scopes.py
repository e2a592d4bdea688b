"""Which declaration a name refers to."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from .syntax import FUNCTIONS, MEMBERS, NAMES, entries, inherited, parameters
from .tree import Node, Script

_FEW_SCRIPTS = 16
_LONGEST_INDEXED = 20_000
_SCOPES = FUNCTIONS | {"program", "statement_block", "switch_body", "for_statement", "for_in_statement"}
_SCOPES |= {"catch_clause", "class"}
_NAMED_DECLARATIONS = ("function_declaration", "generator_function_declaration", "class_declaration")
_HOLDS_STATEMENTS = frozenset(
    {"statement_block", "if_statement", "else_clause", "for_statement", "for_in_statement", "while_statement"}
    | {"do_statement", "try_statement", "catch_clause", "finally_clause", "switch_statement", "switch_body"}
    | {"switch_case", "switch_default", "labeled_statement", "with_statement", "export_statement"}
)


@dataclass(frozen=True, eq=False)
class Binding:
    """A variable. One with no scope is a global of the page, declared or not. There is one object for each."""

    name: str
    scope: Node | None
    declarations: tuple[Node, ...]

    @property
    def is_constant(self) -> bool:
        declarator = self.declarations[0].parent if self.declarations else None
        if declarator is None or declarator.type != "variable_declarator":
            return False
        return declarator.script.data.startswith(b"const", declarator.parent.start)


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
        self._tables: dict[Node, dict[str, list[Node]]] = {}
        self._members: dict[Node, dict[str | None, list[Node]]] = {}
        self._enclosing: dict[Node, Node] = {}
        self._bindings: dict[tuple[Node | None, str], Binding] = {}

    @cached_property
    def _scripts_by_word(self) -> dict[bytes, list[Script]]:
        """Long scripts are quicker to search than to index, so they are listed under the empty word."""
        index: dict[bytes, list[Script]] = {}
        for script in self.scripts:
            is_short = len(script.data) <= _LONGEST_INDEXED
            for word in set(re.findall(rb"[\w$\x80-\xff]+", script.data)) if is_short else [b""]:
                index.setdefault(word, []).append(script)
        return index

    def scripts_that_may_spell(self, name: str) -> Iterable[Script]:
        if len(self.scripts) <= _FEW_SCRIPTS or not name.replace("$", "_").isidentifier():
            return self.scripts
        return chain(self._scripts_by_word.get(name.encode(), ()), self._scripts_by_word.get(b"", ()))

    def members(self, holder: Node) -> dict[str | None, list[Node]]:
        """The members of an object literal or a class's body, by name. Spread and computed ones have none."""
        if holder not in self._members:
            self._members[holder] = {}
            for name, member in entries(holder):
                self._members[holder].setdefault(name, []).append(member)
        return self._members[holder]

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
            sharing = (script for script in self.scripts_that_may_spell(name) if not script.is_module)
            found = tuple(node for script in sharing for node in self._declared_in(script.root, name))
            self._bindings[None, name] = Binding(name, None, found)
        return self._bindings[None, name]

    def is_foreign(self, name: Node) -> bool:
        """Whether an expression is a variable that comes from outside the scripts: a global, or an import."""
        if name.type != "identifier":
            return False
        return all("import" in declaration.parent.type for declaration in self.binding(name).declarations)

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
