"""Works out what an expression may be, within a budget. What it cannot tell is UNKNOWN, never a guess."""

from collections.abc import Callable, Iterator

from ...search import occurrences
from ..document import Document
from . import builtins, members, variables
from .conditions import Conditions
from .flow import Flow
from .scopes import Scopes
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
from .tree import Node, Script
from .values import NOTHING, UNKNOWN, Frame, Is, Value, Values, as_text, concatenate, text, union

_STEPS_PER_SITE = 1_500
_SEARCHES_PER_SITE, _SEARCHES_PER_GLANCE = 10, 3
_DEEPEST = 60
_LONGEST_FOLLOWED_FUNCTION = 3_000
_SIMPLE = {
    "object": Is.OBJECT,
    "array": Is.ARRAY,
    **dict.fromkeys(FUNCTIONS, Is.FUNCTION),
    **dict.fromkeys(CLASSES, Is.CLASS),
}
_ALWAYS_TRUTHY = (Is.URL, Is.OBJECT, Is.ARRAY, Is.FUNCTION, Is.CLASS, Is.INSTANCE, Is.NATIVE)


class Evaluator:
    def __init__(self, scripts: list[Script], document: Document) -> None:
        self.document = document
        self.scopes = Scopes(scripts)
        self.conditions = Conditions(self.scopes)
        self.flow = Flow(self)
        self._known: dict[tuple[Node, Frame | None, int], Values] = {}
        self._active: set[tuple[Node, Frame | None]] = set()
        self.callers_followed = 0
        self._steps = 0
        self._depth = 0
        self._cut_short = 0

    def start_site(self) -> None:
        self._steps = _STEPS_PER_SITE
        self.scopes.searches_left = _SEARCHES_PER_SITE

    def glance(self) -> None:
        """Cut the budget, at a kind of site that libraries are full of and that seldom loads anything."""
        self.scopes.searches_left = min(self.scopes.searches_left, _SEARCHES_PER_GLANCE)

    @property
    def shortfalls(self) -> int:
        """Grows whenever an answer is cut short by the budget."""
        return self._cut_short + self.scopes.refusals

    def step(self, work: Callable[[], Values]) -> Values:
        """Do one step of work, if the budget and the stack allow it."""
        self._steps -= 1
        if self._steps < 0 or self._depth >= _DEEPEST:
            self._cut_short += 1
            return UNKNOWN
        self._depth += 1
        try:
            return work()
        finally:
            self._depth -= 1

    def value(self, node: Node, frame: Frame | None = None) -> Values:
        key = (node, frame)
        if known := self._known.get((node, frame, self.callers_followed)):
            return known
        if (written := literal(node)) is not None:
            return text(written, node)
        if key in self._active:
            return UNKNOWN
        shortfalls = self.shortfalls
        self._active.add(key)
        try:
            result = self.step(lambda: self._compute(unwrap(node), frame)) or UNKNOWN
        finally:
            self._active.discard(key)
        # An answer that ran out of budget must not spoil a later site, which has its own.
        if shortfalls == self.shortfalls:
            self._known[node, frame, self.callers_followed] = result
        return result

    def texts(self, node: Node, frame: Frame | None = None) -> Values:
        return as_text(self.value(node, frame))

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
            return members.read(self, owners, name)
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
        """What a function returns for these arguments, or for all its callers when none are given."""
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
            if mine and not self.conditions.is_dead(statement):
                yield from statement.children[:1]
