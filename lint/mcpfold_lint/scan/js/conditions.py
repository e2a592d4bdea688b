"""Conditions that come out the same in every host.

This is stricter than value tracking: a wrong answer here hides a load, so only constants and built-ins count.
"""

import re
from enum import Enum, auto

from ...search import GAP
from ...urls import OWN_HOST
from ..document import Document
from .mentions import WRITTEN, Search
from .natives import ABSENT, PRESENT, PRESENT_ON_ELEMENTS
from .scopes import Binding
from .syntax import (
    FUNCTIONS,
    MEMBERS,
    WINDOW_NAMES,
    arguments,
    callee,
    is_target,
    literal,
    member_name,
    unwrap,
)
from .tree import Node, Role

_HOST_NAMES = ("location.hostname", "location.host")
_THIS_MACHINE = re.compile(r"(?:\W*+(?:localhost|127[\d.\\]*+|0[0.\\]{6,9}+|::1))++\W*+i?")
_MAY_BE_DEFINED = rb"""%b|["'`]?%b[:,}]""" % (WRITTEN, GAP)
_DEEPEST = 12
_LONGEST_PATH = 4


class Special(Enum):
    NULL = auto()
    UNDEFINED = auto()
    OBJECT = auto()
    """Some object or function."""
    UNDECIDED = auto()


Constant = str | float | bool | Special
_NULLISH = (Special.NULL, Special.UNDEFINED)
_KEYWORDS: dict[str, Constant] = {"true": True, "false": False, "null": Special.NULL, "undefined": Special.UNDEFINED}


def joined(operator: str, sides: list[bool | None]) -> bool | None:
    """What `&&` or `||` gives, where None is an outcome that cannot be told."""
    deciding = operator == "||"
    if deciding in sides:
        return deciding
    return None if None in sides else not deciding


def _dotted_name(node: Node) -> tuple[Node, str]:
    """The variable that `a.b.c` starts with, and the whole name without any `window.`. Empty for other code."""
    names: list[str] = []
    while len(names) < _LONGEST_PATH and (name := member_name(node)):
        names.insert(0, name)
        node = unwrap(node["object"])
    if node.type != "identifier":
        return node, ""
    return node, ".".join(names if names and node.text in WINDOW_NAMES else [node.text, *names])


def _initial_value(binding: Binding) -> Node | None:
    declarator = binding.declarations[0].parent if len(binding.declarations) == 1 else None
    return declarator.field("value") if declarator and declarator.type == "variable_declarator" else None


def _are_equal(left: Constant, right: Constant, is_strict: bool) -> Constant:
    if left in _NULLISH or right in _NULLISH:
        return left is right if is_strict else left in _NULLISH and right in _NULLISH
    if Special.OBJECT in (left, right):
        return Special.UNDECIDED
    if type(left) is type(right):
        return left == right
    return False if is_strict else Special.UNDECIDED


def _compared(left: Constant, operator: str, right: Constant) -> Constant:
    if Special.UNDECIDED in (left, right):
        return Special.UNDECIDED
    if operator not in ("<", ">"):
        equal = _are_equal(left, right, is_strict=len(operator) == 3)
        return equal if equal is Special.UNDECIDED else equal == operator.startswith("=")
    # Minifiers write `typeof x < "u"`.
    if isinstance(left, str) and isinstance(right, str):
        return left < right if operator == "<" else left > right
    return Special.UNDECIDED


def _defines_a_global(node: Node) -> bool:
    """Whether a mention of a name may put it on the window."""
    key = node.parent if node.type == "string_fragment" else node
    if key.parent.type in MEMBERS and is_target(key.parent):
        # A short name may be an alias of the window. What is given a function is more likely a method.
        owner, value = key.parent["object"], key.parent.parent["right"]
        return owner.text in WINDOW_NAMES or (owner.type in ("identifier", "this") and value.type not in FUNCTIONS)
    if key.type == "identifier":
        return is_target(key)
    # What is left is `Object.assign(window, { name })` and `Object.defineProperty(window, "name", ...)`.
    while key.parent.type in ("pair", "object"):
        key = key.parent
    return key.parent.type == "arguments" and arguments(key.parent.parent)[0].text in WINDOW_NAMES


class Conditions:
    def __init__(self, search: Search, document: Document) -> None:
        self.search = search
        self.document = document
        self._constants: dict[Node, Constant] = {}
        self._variables: dict[Binding, Constant] = {}
        self._only_read: dict[Binding, bool] = {}
        self._defined: dict[str, bool] = {}

    def truth(self, node: Node, depth: int = 0) -> bool | None:
        node = unwrap(node)
        if node.type == "binary_expression" and node.operator in ("&&", "||") and depth < _DEEPEST:
            return joined(node.operator, [self.truth(node[side], depth + 1) for side in ("left", "right")])
        value = self.constant(node, depth)
        return None if value is Special.UNDECIDED else bool(value) and value not in _NULLISH

    def constant(self, node: Node, depth: int = 0) -> Constant:
        if depth >= _DEEPEST:
            return Special.UNDECIDED
        if node not in self._constants:
            self._constants[node] = self._compute(unwrap(node), depth + 1)
        return self._constants[node]

    def _compute(self, node: Node, depth: int) -> Constant:
        if (written := literal(node)) is not None:
            return written
        if node.type in _KEYWORDS:
            return _KEYWORDS[node.type]
        if node.type == "number":
            return float(node.text) if node.text.isdecimal() else Special.UNDECIDED
        if node.type == "unary_expression":
            return self._unary(node, depth)
        if node.type == "binary_expression":
            return self._binary(node, depth)
        if path := self._built_in(node):
            if path in _HOST_NAMES:
                return OWN_HOST
            return Special.OBJECT if path in PRESENT else Special.UNDEFINED
        if node.type == "member_expression" and node["object"].type == "identifier":
            return self._setting(self.search.scopes.binding(node["object"]), node["property"].text, depth)
        if node.type == "call_expression" and self._asks_for_this_machine(node):
            return False
        is_variable = node.type == "identifier"
        return self._variable(self.search.scopes.binding(node), depth) if is_variable else Special.UNDECIDED

    def _built_in(self, node: Node, member: str = "") -> str:
        """The dotted name of what is known to be present or absent, unless the page has its own of that name."""
        variable, owner = _dotted_name(node)
        path = owner
        if member:
            path = member if owner in WINDOW_NAMES else f"{owner}.{member}"
        is_known = path in PRESENT or path in ABSENT or path in _HOST_NAMES or (member and path in PRESENT_ON_ELEMENTS)
        if not is_known or node.script.role is Role.WORKER or self.search.scopes.binding(variable).declarations:
            return ""
        return "" if path in ABSENT and self._is_defined(path) else path

    def _asks_for_this_machine(self, call: Node) -> bool:
        """`location.hostname.includes("localhost")`, or the same question put to a list or a pattern."""
        sides = [callee(call)["object"], *arguments(call)]
        if len(sides) != 2 or member_name(callee(call)) not in ("includes", "startsWith", "endsWith", "test", "match"):
            return False
        host, sought = sides if _THIS_MACHINE.fullmatch(sides[1].text) else reversed(sides)
        return bool(_THIS_MACHINE.fullmatch(sought.text)) and self._built_in(host) in _HOST_NAMES

    def _asks_for_a_file(self, comparison: Node) -> bool:
        """Hosts differ in the page's protocol, but none opens it from a file."""
        sides = {literal(side) or _dotted_name(side)[1] for side in (comparison["left"], comparison["right"])}
        return sides == {"location.protocol", "file:"}

    def _setting(self, binding: Binding, name: str, depth: int) -> Constant:
        """A property of a literal such as `const CONFIG = { debug: false }`, if all that is done with it is reading."""
        initial = _initial_value(binding)
        table = self.search.scopes.members(initial) if initial and initial.type == "object" else {}
        value = self.constant(table[name][-1], depth) if name in table and None not in table else Special.UNDECIDED
        if value is not Special.UNDECIDED and binding not in self._only_read:
            mentions, complete = self.search.references(binding)
            is_read = all(each.parent.type == "member_expression" and not is_target(each.parent) for each in mentions)
            has_methods = any(members[-1].type in FUNCTIONS for members in table.values())
            is_fixed = binding.is_constant or binding.scope is not None
            self._only_read[binding] = is_fixed and complete and is_read and not has_methods
        return value if self._only_read.get(binding) else Special.UNDECIDED

    def _is_defined(self, name: str) -> bool:
        if name not in self._defined:
            mentions = (script.node_at(at) for script, at in self.search.places(name, _MAY_BE_DEFINED))
            is_declared = name in self.document.ids or self.search.scopes.global_binding(name).declarations
            self._defined[name] = bool(is_declared) or any(map(_defines_a_global, mentions))
        return self._defined[name]

    def _unary(self, node: Node, depth: int) -> Constant:
        if node.operator == "void":
            return Special.UNDEFINED
        if node.operator == "!":
            truth = self.truth(node["argument"], depth)
            return Special.UNDECIDED if truth is None else not truth
        path = self._built_in(unwrap(node["argument"])) if node.operator == "typeof" else ""
        return "undefined" if path in ABSENT else PRESENT.get(path, Special.UNDECIDED)

    def _binary(self, node: Node, depth: int) -> Constant:
        operator = node.operator
        if operator in ("&&", "||"):
            truth = self.truth(node["left"], depth)
            chosen = node["left" if truth is (operator == "||") else "right"]
            return Special.UNDECIDED if truth is None else self.constant(chosen, depth)
        if operator == "in":
            name = literal(node["left"])
            path = self._built_in(unwrap(node["right"]), name) if name else ""
            return path not in ABSENT if path else Special.UNDECIDED
        if operator not in ("==", "===", "!=", "!==", "<", ">"):
            return Special.UNDECIDED
        if operator[0] in "=!" and self._asks_for_a_file(node):
            return operator.startswith("!")
        right = self.constant(node["right"], depth)
        left = right if right is Special.UNDECIDED else self.constant(node["left"], depth)
        return _compared(left, operator, right)

    def _variable(self, binding: Binding, depth: int) -> Constant:
        if binding not in self._variables:
            initial = _initial_value(binding)
            value = self.constant(initial, depth) if initial else Special.UNDECIDED
            is_kept = value is Special.UNDECIDED or self._never_changes(binding)
            self._variables[binding] = value if is_kept else Special.UNDECIDED
        return self._variables[binding]

    def _never_changes(self, binding: Binding) -> bool:
        if binding.is_constant:
            return True
        # A script that this scan cannot see may change a global.
        if binding.scope is None or any(map(is_target, self.search.references(binding, WRITTEN).nodes)):
            return False
        mentions = self.search.references(binding)
        return mentions.complete and not any(map(is_target, mentions.nodes))
