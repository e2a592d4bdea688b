"""The value of a variable: its initialiser, its assignments, or the arguments for a parameter."""

import re
from itertools import pairwise

from ... import urls
from ...loads import HOLE
from . import builtins, flow, members, narrowing
from .evaluation import Evaluation
from .mentions import WRITTEN, Mentions
from .scopes import Binding
from .syntax import (
    ASSIGNMENTS,
    CLASSES,
    FUNCTIONS,
    ancestors,
    enclosing_function,
    is_target,
    key_name,
    member_name,
    position,
)
from .tree import Node, Role
from .values import NOTHING, UNKNOWN, UNREACHED, Frame, Is, Value, Values, text, union

_MOST_WRITES, _FEW_WRITES = 64, 8
_PATH = re.compile(rb"""["'`}](?:\w+:/|\.\.?)?/[\w/$]""")
_SKIPPED_ITEM = re.compile(rb"[\[,]\s*,")
_JUMP = re.compile(rb"\b(?:break|continue|throw)\b")
_LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
_ALWAYS_RUNS_ITS_PARTS = (
    "expression_statement",
    "sequence_expression",
    "parenthesized_expression",
    "variable_declaration",
    "lexical_declaration",
)


def read(evaluator: Evaluation, identifier: Node, frame: Frame | None) -> Values:
    binding = evaluator.scopes.binding(identifier)
    if binding.scope is None and not binding.declarations:
        if binding.name == "arguments" and (function := enclosing_function(identifier)):
            return (Value(Is.REST, "0", function, frame),)
        if binding.name == "event" and identifier.script.role is Role.HANDLER:
            return (Value(Is.EVENT, identifier.script.owner_tag),)
        return read_global(evaluator, binding.name)
    values = _written_values(evaluator, binding, identifier, frame)
    if any(value.kind is Is.URL for value in values):
        return _after_url_setters(evaluator, binding, values)
    return values


def read_global(evaluator: Evaluation, name: str) -> Values:
    if name in builtins.GLOBAL_NAMES:
        return builtins.global_value(name)
    binding = evaluator.scopes.global_binding(name)
    if written := _written_values(evaluator, binding, None, None):
        return written
    element = evaluator.document.ids.get(name)
    return (Value(Is.ELEMENT, element.tag_for_scripts, element=element) if element else Value(Is.GLOBAL, name),)


def _writes(evaluator: Evaluation, binding: Binding, use: Node | None) -> Mentions:
    """The places that give a variable a value. Of very many, those that stand just before the use."""
    declarations = binding.declarations
    if binding.is_constant:
        return Mentions(list(declarations), True)
    mentions, complete = evaluator.references(binding, WRITTEN)
    if len(declarations) + len(mentions) > _MOST_WRITES:
        return Mentions(evaluator.search.written_before(use) if use else [], False)
    if len(declarations) == 1 and not mentions and _is_declared_empty(declarations[0]):
        # Linking turns `const {a} = b` into `var a` and `({a} = b)`.
        mentions, complete = evaluator.references(binding)
    assigned = (node for node in mentions if is_target(node) and not evaluator.reachability.is_dead(node))
    return Mentions([*declarations, *assigned], complete)


def _is_declared_empty(name: Node) -> bool:
    return name.parent.type == "variable_declarator" and not name.parent.field("value")


def _written_values(evaluator: Evaluation, binding: Binding, use: Node | None, frame: Frame | None) -> Values:
    writes, complete = _writes(evaluator, binding, use)
    if use and len(writes) > 1:
        writes = _reaching(_without_steps(writes, use), use)
    groups: list[Values] = [() if complete else UNKNOWN]
    for write in writes:
        values = _bound(evaluator, write, frame)
        if use and any(value.kind is Is.TEXT for value in values):
            values = _narrowed(evaluator, values, write, writes if len(writes) < _FEW_WRITES else [], use)
        groups.append(values)
    return union(groups)


def _narrowed(evaluator: Evaluation, values: Values, write: Node, others: list[Node], use: Node) -> Values:
    """Those values of one write that get past the tests between it and a use."""
    guards = evaluator.reachability.guards
    for later in others:
        if later.script is use.script and write.start < later.start and later.parent.end <= use.start:
            # Of the tests that decide whether the later write happens, those that the use comes after.
            around = [guard for guard in guards(later) if guard.test.parent.contains(later)]
            passed = [guard for guard in around if not guard.test.parent.contains(use)]
            values = narrowing.past_rewrite(use.text, values, passed)
    # A test says nothing of a value that is written after it.
    is_local = write.script is use.script and write.start < use.start
    tests = (guard for guard in guards(use) if not is_local or write.start < guard.test.end)
    return narrowing.past_guards(use.text, values, tests) or UNREACHED


def _straight_run(write: Node) -> Node:
    """The stretch of code around an assignment whose parts run one after another."""
    node = write.parent
    while node.parent.type in _ALWAYS_RUNS_ITS_PARTS:
        node = node.parent
    return node.parent if node.parent.type == "statement_block" else node


def _without_steps(writes: list[Node], use: Node) -> list[Node]:
    """After `if (a) { url += a; url += ":" }`, the value between the two writes is gone."""
    earlier = (
        w for w in writes if w.script is use.script and w.parent.type in ASSIGNMENTS and w.parent.end <= use.start
    )
    steps = {
        write
        for write, following in pairwise(sorted(earlier, key=lambda write: write.start))
        if following.parent.operator == "+="
        and _straight_run(write) is _straight_run(following)
        and enclosing_function(write) is enclosing_function(use)
        and not _JUMP.search(use.script.data, write.end, following.start)
    }
    return [write for write in writes if write not in steps]


def _reaching(writes: list[Node], use: Node) -> list[Node]:
    """Drops the writes that a later one always replaces, and those that come only after the use."""
    writes = [write for write in writes if write is not use]
    earlier = [w for w in writes if w.script is use.script and w.parent.end <= use.start]
    before = [w for w in earlier if _gives_a_value(w) and _always_precedes(_fork_of(w, earlier) or w.parent, use)]
    if not before:
        return writes
    last = max(before, key=lambda write: write.start)
    home = enclosing_function(last)
    runs_once = enclosing_function(use) is home and not any(
        outer.type in _LOOPS and not outer.contains(last) for outer in ancestors(use)
    )
    return [
        write
        for write in writes
        if write.script is not use.script
        or (enclosing_function(write) is not home and write.parent.type in ASSIGNMENTS)
        or (write.start >= last.start and (write.parent.end <= use.start or not runs_once))
    ]


def _gives_a_value(write: Node) -> bool:
    return write.parent.type in ASSIGNMENTS or bool(write.parent.field("value"))


def _fork_of(write: Node, writes: list[Node]) -> Node | None:
    """The `if` or `?:` whose first branch makes this write, if its other branch makes one too."""
    branch = _straight_run(write)
    fork = branch.parent
    if fork.type not in ("if_statement", "ternary_expression") or fork["consequence"] is not branch:
        return None
    runs = (_straight_run(other) for other in writes if other.parent.type in ASSIGNMENTS and fork.contains(other))
    return (
        fork
        if any(fork.field("alternative") is (run.parent if fork.type == "if_statement" else run) for run in runs)
        else None
    )


def _always_precedes(statement: Node, use: Node) -> bool:
    if statement.end > use.start:
        return False
    node = statement.parent
    while node.type in _ALWAYS_RUNS_ITS_PARTS and not node.contains(use):
        node = node.parent
    in_order = node.type in (*_ALWAYS_RUNS_ITS_PARTS, "statement_block", "program", "switch_case")
    return in_order and node.contains(use)


def _bound(evaluator: Evaluation, target: Node, frame: Frame | None) -> Values:
    """What a name or pattern receives where it stands."""
    return evaluator.budget.step(lambda: _received(evaluator, target, frame))


def _received(evaluator: Evaluation, target: Node, frame: Frame | None) -> Values:
    parent = target.parent
    if parent.type == "variable_declarator":
        initial = parent.field("value")
        return evaluator.value(initial, frame) if initial else NOTHING
    if parent.type in ASSIGNMENTS:
        return evaluator.value(parent if parent.operator == "+=" else parent["right"], frame)
    if parent.type == "arrow_function" and parent["parameter"] is target:
        return argument(evaluator, parent, 0, frame)
    if parent.type == "formal_parameters":
        return argument(evaluator, parent.parent, position(target), frame)
    if parent.type == "rest_pattern" and parent.parent.type == "formal_parameters":
        return (Value(Is.REST, str(position(parent)), parent.parent.parent, frame),)
    if parent.type in FUNCTIONS or parent.type in CLASSES:
        return evaluator.value(parent, frame)
    if parent.type in ("assignment_pattern", "object_assignment_pattern"):
        given = _destructured(evaluator, parent, target, frame)
        present = [value for value in given if value.kind is not Is.NOTHING]
        if len(present) == len(given) and UNKNOWN[0] not in given:
            return given
        return union([present, evaluator.value(parent["right"], frame)])
    if parent.type == "for_in_statement" and parent.operator == "of":
        return members.everything_in(evaluator, evaluator.value(parent["right"], frame))
    if parent.type == "pair_pattern":
        name = key_name(parent["key"])
        return members.read(evaluator, _bound(evaluator, parent.parent, frame), name) if name else UNKNOWN
    if parent.type == "array_pattern" and not _SKIPPED_ITEM.search(target.script.data, parent.start, target.start):
        return members.read(evaluator, _bound(evaluator, parent, frame), str(position(target)))
    return _destructured(evaluator, target, target, frame) if parent.type == "object_pattern" else UNKNOWN


def _destructured(evaluator: Evaluation, entry: Node, name: Node, frame: Frame | None) -> Values:
    if entry.parent.type == "object_pattern":
        return members.read(evaluator, _bound(evaluator, entry.parent, frame), name.text)
    return _bound(evaluator, entry, frame)


def argument(evaluator: Evaluation, function: Node, index: int, frame: Frame | None) -> Values:
    while frame and frame.function is not function:
        frame = frame.outer
    if frame:
        if frame.arguments is None:
            return UNKNOWN
        return evaluator.value(frame.arguments[index], frame.caller) if index < len(frame.arguments) else NOTHING
    if index == 0 and (elements := members.listening_elements(evaluator, function)):
        return tuple(Value(Is.EVENT, element.text) for element in elements)
    if not evaluator.callers_left:
        return UNKNOWN
    evaluator.callers_left -= 1
    try:
        calls, complete = flow.calls_of(evaluator, function)
        groups: list[Values] = [() if calls and complete else UNKNOWN]
        for call in calls:
            # A function that is given paths is worth following to all its callers, however many.
            given = call.place_of(index)
            if _PATH.search(given.script.data, given.start, given.end):
                evaluator.budget.reward(given)
            groups.append(call.argument(evaluator, index))
        return union(groups)
    finally:
        evaluator.callers_left += 1


def _after_url_setters(evaluator: Evaluation, binding: Binding, values: Values) -> Values:
    uses = (node.parent for node in evaluator.references(binding).nodes)
    changed = {member_name(use) for use in uses if use.parent.type in ASSIGNMENTS and use.parent["left"] is use}
    if changed & {"href", "protocol", "host", "hostname", "port"}:
        return UNKNOWN
    if "pathname" in changed:
        return union(text(urls.join(f"/{HOLE}", value.text) or HOLE, value.node) for value in values)
    return values
