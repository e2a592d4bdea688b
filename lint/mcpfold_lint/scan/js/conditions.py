"""Conditions that are the same in every host, and the code that they shut off.

Stricter than value tracking: a wrong answer here hides a load, so only constants and built-ins count.
"""

from ...urls import OWN_HOST
from .scopes import Scopes
from .syntax import ASSIGNMENTS, inherited, literal, member_name, unwrap
from .tree import Node, Role

_PRESENT = {
    **dict.fromkeys(("window", "self", "globalThis", "document", "navigator", "JSON", "WebAssembly"), "object"),
    **dict.fromkeys(("fetch", "JSON.parse", "Promise", "Symbol", "URL", "XMLHttpRequest", "Proxy"), "function"),
}
_ABSENT = ("process", "ActiveXObject", "XDomainRequest", "Deno", "Bun", "importScripts", "WorkerGlobalScope")
_DEEPEST = 12


class _Undecided:
    pass


UNDECIDED = _Undecided()
Constant = str | float | bool | None | _Undecided


class Conditions:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self._dead: dict[Node, bool] = {}
        self._truths: dict[Node, bool | None] = {}

    def truth(self, node: Node, depth: int = 0) -> bool | None:
        if node not in self._truths:
            self._truths[node] = self._decide(unwrap(node), depth + 1) if depth < _DEEPEST else None
        return self._truths[node]

    def _decide(self, node: Node, depth: int) -> bool | None:
        operator = node.operator if node.type in ("binary_expression", "unary_expression") else ""
        if operator in ("&&", "||"):
            sides = [self.truth(node["left"], depth), self.truth(node["right"], depth)]
            deciding = operator == "||"
            return deciding if deciding in sides else None if None in sides else not deciding
        if operator == "!":
            inner = self.truth(node["argument"], depth)
            return None if inner is None else not inner
        if path := self._global_path(node):
            return True if path in _PRESENT else None
        value = self._constant(node, depth)
        return None if isinstance(value, _Undecided) else bool(value)

    def _global_path(self, node: Node) -> str:
        """The dotted name of a built-in that nothing in the page shadows."""
        if node.end - node.start > 40 or node.type not in ("identifier", "member_expression"):
            return ""
        names = []
        while name := member_name(node):
            names.append(name)
            node = node["object"]
        path = ".".join([node.text, *reversed(names)]).removeprefix("window.").removeprefix("globalThis.")
        known = path in _PRESENT or path in _ABSENT or path in ("location.hostname", "location.host")
        return path if known and not self.scopes.binding(node).declarations else ""

    def _constant(self, node: Node, depth: int) -> Constant:
        node = unwrap(node)
        if depth > _DEEPEST:
            return UNDECIDED
        if (written := literal(node)) is not None:
            return written
        if node.type in ("true", "false", "null", "undefined"):
            return {"true": True, "false": False}.get(node.type)
        if node.type == "number":
            return float(node.text) if node.text.isdecimal() else UNDECIDED
        if node.type == "unary_expression" and node.operator == "typeof":
            path = self._global_path(unwrap(node["argument"]))
            if node.script.role is Role.WORKER:
                return UNDECIDED
            return "undefined" if path in _ABSENT else _PRESENT.get(path, UNDECIDED)
        if node.type == "unary_expression" and node.operator == "!":
            truth = self.truth(node, depth)
            return UNDECIDED if truth is None else truth
        if node.type == "binary_expression":
            return self._compare(node, depth + 1)
        if self._global_path(node).startswith("location."):
            return OWN_HOST
        return self._variable(node, depth + 1) if node.type == "identifier" else UNDECIDED

    def _compare(self, node: Node, depth: int) -> Constant:
        if node.operator in ("&&", "||"):
            truth = self.truth(node, depth)
            return UNDECIDED if truth is None or truth else False
        if node.operator not in ("==", "===", "!=", "!==", "<", ">"):
            return UNDECIDED
        right = self._constant(node["right"], depth)
        left = self._constant(node["left"], depth) if isinstance(right, str) else UNDECIDED
        if not isinstance(left, str) or not isinstance(right, str):
            return UNDECIDED
        if node.operator in ("<", ">"):
            return left < right if node.operator == "<" else left > right
        return (left == right) == node.operator.startswith("=")

    def _variable(self, node: Node, depth: int) -> Constant:
        binding = self.scopes.binding(node)
        if len(binding.declarations) != 1 or binding.declarations[0].parent.type != "variable_declarator":
            return UNDECIDED
        declarator = binding.declarations[0].parent
        initial = declarator.field("value")
        value = self._constant(initial, depth) if initial else UNDECIDED
        if isinstance(value, _Undecided) or node.script.data.startswith(b"const", declarator.parent.start):
            return value
        # A script that this scan cannot see may change a global.
        mentions = self.scopes.references(binding) if binding.scope else None
        return value if mentions and mentions.complete and not any(map(is_target, mentions.nodes)) else UNDECIDED

    def is_dead(self, node: Node) -> bool:
        return inherited(node, self._dead, lambda inner: self._is_shut_off(inner) or None, False)

    def _is_shut_off(self, node: Node) -> bool:
        parent = node.parent
        if parent.type in ("if_statement", "ternary_expression") and node is not parent["condition"]:
            return self.truth(parent["condition"]) is (node is not parent["consequence"])
        if parent.type == "binary_expression" and parent.operator in ("&&", "||") and node is parent["right"]:
            return self.truth(parent["left"]) is (parent.operator == "||")
        return False


def is_target(node: Node) -> bool:
    parent = node.parent
    if parent.type in ASSIGNMENTS or parent.type == "for_in_statement":
        return parent["left"] is node
    is_default = parent.type.endswith("assignment_pattern") and parent["right"] is node
    return parent.type == "update_expression" or ("pattern" in parent.type and not is_default)
