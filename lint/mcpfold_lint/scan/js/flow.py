"""Follows a value forwards: to the places that call a function, or that consume a string."""

from collections.abc import Iterator

from .evaluation import Call, Calls, Evaluation
from .mentions import CALLED, Mentions
from .syntax import (
    ASSIGNMENTS,
    CALLS,
    CLASSES,
    FUNCTIONS,
    MEMBERS,
    WINDOW_NAMES,
    arguments,
    callee,
    callee_name,
    enclosing_function,
    is_discarded,
    key_name,
    member_name,
    parameters,
    position,
)
from .tree import Node
from .values import Is

_VISITS_ITEMS = ("map", "forEach", "flatMap", "filter", "some", "every", "find")
_KEEPS_TEXT = ("join", "trim", "concat", "replace", "replaceAll", "toString", "filter", "map")
_MOST_PLACES, _MOST_CARRIERS_OF_TEXT = 2_500, 32


def calls_of(evaluator: Evaluation, function: Node) -> Calls:
    """The calls of a function, or of an expression that names one."""
    if function not in evaluator.known_calls:
        evaluator.known_calls[function] = Calls([], False)
        shortfalls = evaluator.budget.shortfalls
        ends, complete = final_uses(evaluator, function, is_text=False)
        found = [_as_call(end) for end in ends]
        calls = [call for call in found if call and not evaluator.reachability.is_dead(call.node)]
        evaluator.known_calls[function] = Calls(calls, complete and None not in found)
        if shortfalls != evaluator.budget.shortfalls:
            return evaluator.known_calls.pop(function)
    return evaluator.known_calls[function]


def _as_call(node: Node) -> Call | None:
    parent, outer = node.parent, node.parent.parent
    if parent.type in CALLS and callee(parent) is node:
        return Call(parent, arguments(parent))
    if member_name(parent) == "call" and outer.type == "call_expression":
        return Call(outer, arguments(outer)[1:])
    if member_name(parent) == "apply" and outer.type == "call_expression":
        return Call(outer, None, applied=next(iter(arguments(outer)[1:]), None))
    if parent.type == "arguments" and parent.children[0] is node:
        if callee_name(outer) in _VISITS_ITEMS and callee(outer).type in MEMBERS:
            return Call(outer, None, callee(outer)["object"])
        if callee_name(outer) == "then" and callee(outer).type in MEMBERS:
            return Call(outer, None, promise=callee(outer)["object"])
        if callee_name(outer) in ("createElement", "jsx", "jsxs", "h") or _is_jsx(outer):
            return Call(outer, parent.children[1:2])
    return None


def _is_jsx(call: Node) -> bool:
    given = arguments(call)
    return len(given) == 2 and given[0].type == "identifier" and given[1].type == "object"


def final_uses(evaluator: Evaluation, start: Node, is_text: bool) -> Mentions:
    """The expressions in which a value is finally used, after variables and the like have carried it."""
    seen, pending, ends, complete = {start}, [start], [], True
    while pending:
        node = pending.pop()
        onward = _carriers(evaluator, node, is_text) if len(seen) < _MOST_PLACES else None
        if onward is None:
            ends.append(node)
            continue
        # A string that is built up in many statements is put to use after the last of them.
        carriers = onward.nodes[-_MOST_CARRIERS_OF_TEXT:] if is_text else onward.nodes
        complete = complete and onward.complete and len(carriers) == len(onward.nodes)
        fresh = [carrier for carrier in carriers if carrier not in seen]
        seen.update(fresh)
        pending += fresh
    return Mentions(sorted(ends, key=lambda end: end.start), complete)


def _carriers(evaluator: Evaluation, node: Node, is_text: bool) -> Mentions | None:
    """The expressions that next hold the value of `node`; None when it goes no further."""
    parent = node.parent
    if node.type in ("function_declaration", "generator_function_declaration", "class_declaration"):
        return _holders(evaluator, node["name"], node, is_text)
    if node.type == "method_definition":
        name = key_name(node["name"])
        return Mentions([parent.parent], True) if name == "constructor" else _readers(evaluator, name, node, is_text)
    if _passes_through(node, is_text):
        return Mentions([parent], True)
    if parent.type == "class_heritage":
        return Mentions(list(_super_calls(parent.parent)), True)
    if parent.type in ("variable_declarator", "assignment_pattern", "object_assignment_pattern"):
        target = parent.children[0]
        return Mentions([], True) if target is node else _holders(evaluator, target, node, is_text)
    if parent.type in ASSIGNMENTS:
        if parent["left"] is node:
            return Mentions([], True)
        if is_text and parent["left"].type in MEMBERS and _is_dom_property(parent["left"]):
            return None
        held = _holders(evaluator, parent["left"], node, is_text)
        # An assignment has the value too, which the code around it may use.
        return held if held is None or is_discarded(parent) else Mentions([*held.nodes, parent], held.complete)
    if parent.type in ("pair", "field_definition") and parent["value"] is node and not is_text:
        return _readers(evaluator, key_name(parent.children[0]), node, is_text)
    if parent.type in MEMBERS and parent["object"] is node and parent.parent.type == "call_expression":
        name = member_name(parent)
        only_binds_this = name == "bind" and len(arguments(parent.parent)) < 2
        if name in _KEEPS_TEXT if is_text else only_binds_this:
            return Mentions([parent.parent], True)
    if parent.type == "arguments":
        return _parameter_uses(evaluator, node, is_text)
    if is_text and (parent.type == "return_statement" or (parent.type == "arrow_function" and parent["body"] is node)):
        function = enclosing_function(node)
        found = calls_of(evaluator, function) if function else Calls([], False)
        return Mentions([call.node for call in found.calls], found.complete)
    return None


def _holders(evaluator: Evaluation, target: Node, value: Node, is_text: bool) -> Mentions | None:
    if target.type in MEMBERS:
        if target["object"].text in WINDOW_NAMES and (name := member_name(target)):
            return evaluator.references(evaluator.scopes.global_binding(name))
        return _readers(evaluator, member_name(target), value, is_text)
    if target.type not in ("identifier", "shorthand_property_identifier_pattern"):
        return None
    return evaluator.references(evaluator.scopes.binding(target))


def _readers(evaluator: Evaluation, name: str | None, value: Node, is_text: bool) -> Mentions:
    """The reads of a property of this name that can yield the value."""
    if not name:
        return Mentions([], False)
    if is_text:
        return evaluator.budget.search(name, lambda: evaluator.search.nearest_properties(name, value))
    is_function = value.type in FUNCTIONS or value.type in CLASSES
    wanted = {v.node if is_function else v.text for v in evaluator.value(value) if v.kind is not Is.UNKNOWN}

    def yields_it(read: Node) -> bool:
        return any((v.node if is_function else v.text) in wanted for v in evaluator.value(read))

    return evaluator.properties(name, CALLED, value, yields_it)


def _parameter_uses(evaluator: Evaluation, argument: Node, is_text: bool) -> Mentions | None:
    call = argument.parent.parent
    if is_text and callee_name(call) == "push" and callee(call).type in MEMBERS:
        return _holders(evaluator, callee(call)["object"], argument, is_text)
    if _as_call(argument) or (callee(call).type in MEMBERS and not is_text):
        return None
    index, uses = position(argument), []
    for called in evaluator.value(callee(call)):
        names = parameters(called.node) if called.kind is Is.FUNCTION and called.node else []
        name = names[index] if index < len(names) else None
        held = name and _holders(evaluator, name.field("left") or name, argument, is_text)
        if not held or not held.complete:
            return None
        uses += held.nodes
    return Mentions(uses, True)


def _super_calls(subclass: Node) -> Iterator[Node]:
    constructors = [m for m in subclass["body"].children if m.field("name") and m["name"].text == "constructor"]
    if not constructors:
        yield subclass
    for constructor in constructors:
        at = subclass.script.data.find(b"super(", constructor.start, constructor.end)
        if at >= 0:
            yield subclass.script.node_at(at)


def _passes_through(node: Node, is_text: bool) -> bool:
    parent = node.parent
    if parent.type in ("parenthesized_expression", "await_expression"):
        return True
    if parent.type == "sequence_expression":
        return parent.end == node.end
    if parent.type == "ternary_expression":
        return parent["condition"] is not node
    if parent.type == "binary_expression":
        operator = parent.operator
        return (
            operator in ("||", "??") or (operator == "&&" and parent["right"] is node) or (is_text and operator == "+")
        )
    return is_text and parent.type in ("template_substitution", "template_string", "array", "spread_element")


def _is_dom_property(member: Node) -> bool:
    names = ("innerHTML", "outerHTML", "srcdoc", "textContent", "innerText", "value", "cssText", "title", "style")
    return member_name(member) in names or member_name(member["object"]) == "style"
