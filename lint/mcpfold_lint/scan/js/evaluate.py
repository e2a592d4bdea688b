"""Works out what an expression may be, within a budget. What it cannot tell is UNKNOWN, never a guess."""

from collections.abc import Iterator

from ...search import occurrences
from ..document import Document
from ..import_map import ImportMap
from . import builtins, members, narrowing, variables
from .evaluation import Evaluation
from .syntax import (
    CALLS,
    CLASSES,
    FUNCTIONS,
    MEMBERS,
    NAMES,
    ancestors,
    arguments,
    callee,
    enclosing_function,
    is_static,
    literal,
    member_name,
    template_parts,
    unwrap,
)
from .tree import Node, Role, Script
from .values import NOTHING, UNKNOWN, UNREACHED, Frame, Is, Value, Values, concatenate, text, union

_LONGEST_FOLLOWED_FUNCTION = 3_000
_SIMPLE = {
    "object": Is.OBJECT,
    "array": Is.ARRAY,
    **dict.fromkeys(FUNCTIONS, Is.FUNCTION),
    **dict.fromkeys(CLASSES, Is.CLASS),
}
_ALWAYS_TRUTHY = (Is.URL, Is.OBJECT, Is.ARRAY, Is.FUNCTION, Is.CLASS, Is.INSTANCE, Is.NATIVE)


class Evaluator(Evaluation):
    def __init__(self, scripts: list[Script], document: Document, imports: ImportMap | None = None) -> None:
        super().__init__(scripts, document, imports)
        self._known: dict[tuple[Node, Frame | None, int], Values] = {}
        self._active: set[tuple[Node, Frame | None]] = set()

    def value(self, node: Node, frame: Frame | None = None) -> Values:
        key = (node, frame)
        if known := self._known.get((node, frame, self.callers_left)):
            return known
        if (written := literal(node)) is not None:
            return text(written, node)
        if key in self._active:
            return UNKNOWN
        shortfalls = self.budget.shortfalls
        self._active.add(key)
        try:
            result = self.budget.step(lambda: self._compute(unwrap(node), frame)) or UNKNOWN
        finally:
            self._active.discard(key)
        # An answer that ran out of budget must not spoil a later site, which has its own.
        if shortfalls == self.budget.shortfalls:
            self._known[node, frame, self.callers_left] = result
        return result

    def parameter(self, function: Node, index: int, frame: Frame | None) -> Values:
        return variables.argument(self, function, index, frame)

    def member(self, owners: Values, name: str) -> Values:
        return members.read(self, owners, name)

    def items(self, owners: Values) -> Values:
        return members.everything_in(self, owners)

    def global_variable(self, name: str) -> Values:
        return variables.read_global(self, name)

    def globals_of(self, node: Node) -> set[str]:
        return {value.text for value in self.value(node) if value.kind is Is.GLOBAL}

    def _compute(self, node: Node, frame: Frame | None) -> Values:
        kind = node.type
        if kind in NAMES:
            return variables.read(self, node, frame)
        if kind in _SIMPLE:
            return (Value(_SIMPLE[kind], "", node, frame),)
        if kind in ("string", "template_string"):
            parts = template_parts(node) if kind == "template_string" else [literal(node) or ""]
            return concatenate(text(p, node) if isinstance(p, str) else self.value(p, frame) for p in parts)
        if kind in ("number", "true", "false"):
            return (Value(Is.SCALAR, node.text),)
        if kind in ("null", "undefined") or (kind == "unary_expression" and node.operator == "void"):
            return NOTHING
        if kind == "binary_expression":
            return self._binary(node, frame)
        if kind == "ternary_expression":
            truth = self.conditions.truth(node["condition"])
            branches = [name for name, when in (("consequence", True), ("alternative", False)) if truth in (None, when)]
            return union(self.value(node[name], frame) for name in branches)
        if kind == "assignment_expression":
            return self.value(node["right"], frame)
        if kind == "augmented_assignment_expression":
            sides = [self.value(node["left"], frame), self.value(node["right"], frame)]
            return concatenate(sides) if node.operator == "+=" else union(sides)
        if kind in MEMBERS:
            return self._member(node, frame)
        if kind in CALLS:
            return self._call(node, frame)
        if kind == "meta_property":
            return (Value(Is.GLOBAL, "import.meta", node),)
        return self._this(node, frame) if kind == "this" else UNKNOWN

    def _binary(self, node: Node, frame: Frame | None) -> Values:
        operator = node.operator
        if operator == "+":
            terms = []
            while node.type == "binary_expression" and node.operator == "+":
                terms.append(node["right"])
                node = node["left"]
            parts = [self.value(term, frame) for term in (node, *reversed(terms))]
            is_text = any(value.kind in (Is.TEXT, Is.URL, Is.UNREACHED) for part in parts for value in part)
            return concatenate(parts) if is_text else UNKNOWN
        if operator == "&&":
            return union([NOTHING, self.value(node["right"], frame)])
        if operator not in ("||", "??"):
            return UNKNOWN
        left = self.value(node["left"], frame)
        kept = [v for v in left if v.kind is not Is.NOTHING and (v.text or v.kind is not Is.TEXT or operator == "??")]
        settled = len(kept) == len(left) and all(v.kind in (Is.TEXT, *_ALWAYS_TRUTHY) for v in left)
        if settled or self.conditions.truth(node["left"]):
            return left
        return union([kept, self.value(node["right"], frame)])

    def _member(self, node: Node, frame: Frame | None) -> Values:
        owners = self.value(node["object"], frame)
        name = member_name(node)
        if name is not None:
            values = members.read(self, owners, name)
            if any(value.kind is Is.TEXT for value in values):
                return narrowing.past_guards(node.text, values, self.reachability.guards(node)) or UNREACHED
            return values
        if owners == UNKNOWN:
            return UNKNOWN
        keys = self.value(node["index"], frame)
        if all(key.kind is Is.SCALAR or (key.kind is Is.TEXT and key.text.isprintable()) for key in keys):
            return union(members.read(self, owners, key.text) for key in keys)
        return members.everything_in(self, owners)

    def _this(self, node: Node, frame: Frame | None) -> Values:
        for outer in ancestors(node):
            holder = outer.parent.parent if outer.parent.type == "pair" else outer.parent
            if holder.type == "class_body":
                is_class = outer.type == "class_static_block" or is_static(outer)
                return (Value(Is.CLASS if is_class else Is.INSTANCE, "", holder.parent),)
            if outer.type in FUNCTIONS and outer.type != "arrow_function":
                if holder.type == "object":
                    return (Value(Is.OBJECT, "", holder),)
                return members.receiver_of(self, outer)
        if node.script.role is Role.HANDLER:
            return (Value(Is.ELEMENT, node.script.owner_tag),)
        return UNKNOWN if node.script.is_module else (Value(Is.GLOBAL),)

    def _call(self, node: Node, frame: Frame | None) -> Values:
        target = unwrap(callee(node))
        if (result := builtins.method_result(self, node, target, frame)) is not None:
            return result
        results = []
        for called in self.value(target, frame):
            if called.kind is Is.GLOBAL:
                results.append(builtins.result(self, called.text, node, frame))
            elif called.kind in (Is.CLASS, Is.FUNCTION) and node.type == "new_expression":
                results.append((Value(Is.INSTANCE, "", called.node),))
            elif called.kind is Is.FUNCTION:
                results.append(self.returned(called, arguments(node), frame))
            else:
                results.append(UNKNOWN)
        return union(results)

    def returned(self, function: Value, given: list[Node] | None, frame: Frame | None = None) -> Values:
        node = function.node
        if node is None or node.end - node.start > _LONGEST_FOLLOWED_FUNCTION:
            return UNKNOWN
        inner = function.frame
        if given is not None:
            spread = any(argument.type == "spread_element" for argument in given)
            inner = Frame(node, None if spread else given, frame, function.frame)
        return union(self.value(result, inner) for result in self._results(node)) or NOTHING

    def _results(self, function: Node) -> Iterator[Node]:
        body = function["body"]
        if body.type != "statement_block":
            yield body
            return
        for at in occurrences(body.script.data, "return", body.start, body.end):
            statement = body.script.node_at(at)
            mine = statement.type == "return_statement" and enclosing_function(statement) is function
            if mine and not self.reachability.is_dead(statement):
                yield from statement.children[:1]
