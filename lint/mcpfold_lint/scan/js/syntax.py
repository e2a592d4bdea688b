"""Small facts about JavaScript syntax nodes."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from .tree import Node

FUNCTIONS = frozenset(
    {
        "arrow_function",
        "function_declaration",
        "function_expression",
        "generator_function",
        "generator_function_declaration",
        "method_definition",
    }
)
CLASSES = frozenset({"class", "class_declaration"})
CALLS = frozenset({"call_expression", "new_expression"})
MEMBERS = frozenset({"member_expression", "subscript_expression"})
STRINGS = frozenset({"string", "template_string"})
NAMES = frozenset({"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"})
ASSIGNMENTS = frozenset({"assignment_expression", "augmented_assignment_expression"})
WINDOW_NAMES = ("window", "self", "globalThis")
OWNER_WRAPPER = "(globalThis.__mcpfold?.own??Object)"
"""The bundler calls this on whatever a script reads `location` from. It stands for its argument."""

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{0*([0-9a-fA-F]{1,5})\}|(.))", re.DOTALL)
_WRAPPER_BYTES = OWNER_WRAPPER.encode()
_SINGLE_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
T = TypeVar("T")


def unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1] or match[2] or match[3]
        return chr(int(code, 16)) if code else _SINGLE_ESCAPES.get(match[4], match[4])

    if "\\" not in text:
        return text
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def template_parts(node: Node) -> list[str | Node]:
    """A template's texts, with the expressions between them."""
    data, position = node.script.data, node.start + 1
    parts: list[str | Node] = []
    for child in node.children:
        if child.type == "template_substitution":
            parts += [unescape(data[position : child.start].decode(errors="replace")), *child.children[-1:]]
            position = child.end
    return [*parts, unescape(data[position : node.end - 1].decode(errors="replace"))]


def literal(node: Node) -> str | None:
    """The value of a string, or of a template with nothing substituted."""
    if node.type == "string" or (node.type == "template_string" and len(template_parts(node)) == 1):
        return unescape(node.text[1:-1])
    return None


def key_name(key: Node) -> str | None:
    if key.type == "computed_property_name":
        return literal(key.children[0]) if key.children else None
    return literal(key) if key.type == "string" else key.text


def member_name(node: Node) -> str | None:
    """`b` for both `a.b` and `a["b"]`."""
    if node.type == "member_expression":
        return node["property"].text
    return literal(node["index"]) if node.type == "subscript_expression" else None


def unwrap(node: Node) -> Node:
    """The expression that gives a parenthesis, a sequence or an await its value."""
    while True:
        if node.type in ("parenthesized_expression", "sequence_expression", "await_expression"):
            inner = node.children
        else:
            inner = arguments(node) if _is_owner_wrapper(node) else []
        if not inner:
            return node
        node = inner[-1]


def _is_owner_wrapper(node: Node) -> bool:
    starts_so = node.type == "call_expression" and node.script.data.startswith(_WRAPPER_BYTES, node.start)
    return starts_so and callee(node).end == node.start + len(_WRAPPER_BYTES)


def is_target(node: Node) -> bool:
    """Whether an expression is assigned to."""
    parent = node.parent
    if parent.type in ASSIGNMENTS or parent.type == "for_in_statement":
        return parent["left"] is node
    is_default = parent.type.endswith("assignment_pattern") and parent["right"] is node
    return parent.type == "update_expression" or ("pattern" in parent.type and not is_default)


def is_discarded(node: Node) -> bool:
    """Whether an expression's value is unused, as a statement's is, or one that a minifier joined to the next."""
    while node.parent.type == "sequence_expression" and node.parent.end == node.end:
        node = node.parent
    return node.parent.type in ("expression_statement", "sequence_expression")


def arguments(call: Node) -> list[Node]:
    given = call.field("arguments")
    return given.children if given and given.type == "arguments" else []


def callee(call: Node) -> Node:
    return call["constructor" if call.type == "new_expression" else "function"]


def call_of(function: Node) -> Node | None:
    """The call in which an expression is what is called."""
    return function.parent if function.parent.type in CALLS and callee(function.parent) is function else None


def callee_name(call: Node) -> str:
    """The last word of what is called."""
    target = unwrap(callee(call))
    return (target.text if target.type in ("identifier", "import", "super") else member_name(target)) or ""


def parameters(function: Node) -> list[Node]:
    single = function.field("parameter")
    return [single] if single else function["parameters"].children


def is_getter(method: Node) -> bool:
    return b"get" in method.script.data[method.start : method["name"].start].split()


def is_static(member: Node) -> bool:
    return member.script.data.startswith(b"static", member.start) and member.children[0].start > member.start


def entries(node: Node) -> Iterator[tuple[str | None, Node]]:
    """An object literal's or class body's members as (name, value); a spread or computed one has no name."""
    for member in node.children:
        if member.type == "pair":
            yield key_name(member["key"]), member["value"]
        elif member.type == "field_definition":
            if value := member.field("value"):
                yield key_name(member["property"]), value
        elif member.type == "method_definition":
            yield key_name(member["name"]), member
        elif member.type == "shorthand_property_identifier":
            yield member.text, member
        elif member.type == "spread_element":
            yield None, member


def position(node: Node) -> int:
    """How many of its parent's children come before a node. In broken code it may not be one of them itself."""
    return sum(sibling.end <= node.start for sibling in node.parent.children)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent is not node:
        node = node.parent
        yield node


def inherited(node: Node, known: dict[Node, T], decide: Callable[[Node], T | None], default: T) -> T:
    """The first answer that `decide` gives on the way up. Remembered, so that deep trees cost linear time."""
    path = []
    while node not in known:
        path.append(node)
        answer = decide(node)
        if answer is not None or node.parent is node:
            known[node] = default if answer is None else answer
            break
        node = node.parent
    known.update(dict.fromkeys(path, known[node]))
    return known[node]


def enclosing_function(node: Node) -> Node | None:
    return next((outer for outer in ancestors(node) if outer.type in FUNCTIONS), None)
