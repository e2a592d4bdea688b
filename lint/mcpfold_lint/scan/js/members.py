"""The value of a property: of an object literal, an array, a class or an instance."""

from collections.abc import Iterator

from . import builtins, dom
from .evaluation import Evaluation
from .mentions import WRITTEN
from .syntax import ASSIGNMENTS, CLASSES, arguments, entries, is_getter, is_static, member_name
from .tree import Node
from .values import NOTHING, UNKNOWN, Is, Value, Values, text, union

_PUSHED_TO = rb"\.(?:push|unshift)\("
_LONGEST_LISTED = 200_000
_HAS_MEMBERS = (Is.OBJECT, Is.INSTANCE, Is.CLASS, Is.FUNCTION)


def read(evaluator: Evaluation, owners: Values, name: str) -> Values:
    return union(_read(evaluator, owner, name) for owner in owners if owner.kind is not Is.NOTHING) or NOTHING


def _read(evaluator: Evaluation, owner: Value, name: str) -> Values:
    if owner.kind is Is.GLOBAL and not owner.text:
        return evaluator.global_variable(name)
    if owner.kind in (Is.ARRAY, Is.MAPPED) and name.isdecimal():
        items = owner.node.children if owner.kind is Is.ARRAY and owner.node else []
        if int(name) < len(items) and all(item.type != "spread_element" for item in items):
            return evaluator.value(items[int(name)], owner.frame)
        return everything_in(evaluator, (owner,))
    if owner.kind is Is.REST and owner.node and name.isdecimal():
        return evaluator.parameter(owner.node, int(owner.text) + int(name), owner.frame)
    if owner.kind is Is.ENTRY and owner.node and name in ("0", "1"):
        return text(owner.text) if name == "0" else evaluator.value(owner.node, owner.frame)
    if owner.kind not in _HAS_MEMBERS or owner.node is None:
        return builtins.member(owner, name)
    if name == "constructor" and owner.kind is Is.FUNCTION:
        return builtins.global_value("Function")
    if name == "prototype" and owner.kind is not Is.OBJECT:
        return (Value(Is.INSTANCE, "", owner.node),)
    return evaluator.budget.step(lambda: _own_member(evaluator, owner, name))


def _own_member(evaluator: Evaluation, owner: Value, name: str) -> Values:
    declared = _declared(evaluator, owner, name)
    if declared and all(value.kind is Is.FUNCTION for value in declared):
        return declared
    return union([declared, _assigned(evaluator, owner, name)]) or (NOTHING if _is_options(owner) else UNKNOWN)


def _is_options(owner: Value) -> bool:
    """A literal written straight into a call has no time to gain properties, so a missing one is absent."""
    return (
        owner.kind is Is.OBJECT
        and owner.node is not None
        and owner.node.parent.type in ("arguments", "assignment_pattern")
    )


def _member_value(evaluator: Evaluation, owner: Value, member: Node) -> Values:
    if member.type == "method_definition" and is_getter(member):
        return evaluator.returned(Value(Is.FUNCTION, "", member, owner.frame), [])
    return evaluator.value(member, owner.frame)


def _declared(evaluator: Evaluation, owner: Value, name: str) -> Values:
    node = owner.node
    if node is None or node.end - node.start > _LONGEST_LISTED:
        return UNKNOWN
    if owner.kind is Is.OBJECT:
        found: list[Values] = []
        table = evaluator.scopes.members(node)
        spreads = [member for member in table.get(None, ()) if member.type == "spread_element"]
        for member in sorted([*table.get(name, ()), *spreads], key=lambda each: each.start, reverse=True):
            if member.type != "spread_element":
                return union([*found, _member_value(evaluator, owner, member)])
            spread = read(evaluator, evaluator.value(member.children[0], owner.frame), name)
            found.append(tuple(value for value in spread if value.kind is not Is.NOTHING))
            if found[-1] == spread and UNKNOWN[0] not in spread:
                break
        return union(found)
    for ancestor in lineage(evaluator, node):
        for member in evaluator.scopes.members(ancestor["body"]).get(name, ()) if ancestor.type in CLASSES else ():
            definition = member if member.type == "method_definition" else member.parent
            is_setter = member.type == "method_definition" and member.text.startswith(("set ", "static set "))
            if not is_setter and is_static(definition) == (owner.kind is Is.CLASS):
                return _member_value(evaluator, owner, member)
    return ()


def lineage(evaluator: Evaluation, node: Node) -> Iterator[Node]:
    """A class, then those that it extends."""
    seen = []
    while node not in seen:
        seen.append(node)
        yield node
        heritage = [child for child in node.children if child.type == "class_heritage"]
        parents = evaluator.value(heritage[0].children[0]) if heritage and heritage[0].children else ()
        node = next((value.node for value in parents if value.kind is Is.CLASS and value.node), node)


def is_same(evaluator: Evaluation, candidates: Values, owner: Value) -> bool:
    """Whether one of the candidates may be `owner`, or an instance of a class related to it."""
    for candidate in candidates:
        if candidate.kind is not owner.kind or not candidate.node or not owner.node:
            continue
        if candidate.node is owner.node:
            return True
        if owner.kind is Is.INSTANCE and (
            candidate.node in lineage(evaluator, owner.node) or owner.node in lineage(evaluator, candidate.node)
        ):
            return True
    return False


def _assigned(evaluator: Evaluation, owner: Value, name: str) -> Values:
    def is_written_on_owner(target: Node) -> bool:
        is_written = target.parent.type in ASSIGNMENTS and target.parent.operator != "+="
        return is_written and is_same(evaluator, evaluator.value(target["object"]), owner)

    assert owner.node is not None
    targets, complete = evaluator.properties(name, WRITTEN, owner.node, is_written_on_owner)
    values = [evaluator.value(each.parent["right"]) for each in targets if not evaluator.reachability.is_dead(each)]
    return union([*values, () if complete else UNKNOWN])


def listening_elements(evaluator: Evaluation, function: Node) -> Values:
    """The elements that a function is an event listener of."""
    target = dom.listened_to(function)
    return tuple(value for value in evaluator.value(target) if value.kind is Is.ELEMENT) if target else ()


def receiver_of(evaluator: Evaluation, function: Node) -> Values:
    """`this` in a plain function: the object that it is assigned or listens to, or its own instances."""
    if elements := listening_elements(evaluator, function):
        return elements
    assignment = function.parent
    if assignment.type == "assignment_expression" and member_name(assignment["left"]):
        return evaluator.value(assignment["left"]["object"])
    return (Value(Is.INSTANCE, "", function), *UNKNOWN)


def everything_in(evaluator: Evaluation, owners: Values) -> Values:
    """Any item of an array, or any value of an object."""
    groups = (group for owner in owners for group in _contents(evaluator, owner))
    return evaluator.budget.step(lambda: union(groups)) or UNKNOWN


def _contents(evaluator: Evaluation, owner: Value) -> Iterator[Values]:
    node = owner.node
    if owner.kind is Is.ELEMENTS:
        yield (Value(Is.ELEMENT, owner.text),)
    elif node is None or node.end - node.start > _LONGEST_LISTED:
        yield () if owner.kind is Is.NOTHING else UNKNOWN
    elif owner.kind is Is.ENTRIES:
        yield tuple(Value(Is.ENTRY, key, value, owner.frame) if key else UNKNOWN[0] for key, value in entries(node))
    elif owner.kind is Is.MAPPED:
        for function in evaluator.value(arguments(node)[0], owner.frame):
            yield evaluator.returned(function, None) if function.kind is Is.FUNCTION else UNKNOWN
    elif owner.kind in (Is.ARRAY, Is.OBJECT):
        items = node.children if owner.kind is Is.ARRAY else [member for _, member in entries(node)]
        for item in [*items, *_pushed(evaluator, node)]:
            if item.type == "spread_element":
                yield everything_in(evaluator, evaluator.value(item.children[0], owner.frame))
            else:
                yield evaluator.value(item, owner.frame)
    else:
        yield UNKNOWN


def _pushed(evaluator: Evaluation, array: Node) -> Iterator[Node]:
    name = array.parent.field("name") if array.parent.type == "variable_declarator" else None
    if array.type == "array" and name and name.type == "identifier":
        for mention in evaluator.references(evaluator.scopes.binding(name), _PUSHED_TO).nodes:
            yield from arguments(mention.parent.parent)
