"""Drops the values that a test keeps from reaching a use.

`url.startsWith("http") ? url : BASE + url` must not report the relative URL, nor the joined absolute one.
"""

from collections.abc import Iterable

from ... import search
from ...loads import HOLE
from .conditions import joined
from .reachability import Guard
from .syntax import arguments, callee, literal, member_name, unwrap
from .tree import Node
from .values import UNKNOWN, Is, Value, Values

_DEEPEST = 8


def _outcome(test: Node, name: str, value: Value, depth: int = 0) -> bool | None:
    """What a test gives when the expression spelt `name` has this value; None when that cannot be told."""
    test = unwrap(test)
    if depth > _DEEPEST:
        return None
    if test.type == "unary_expression" and test.operator == "!":
        inner = _outcome(test["argument"], name, value, depth + 1)
        return None if inner is None else not inner
    if test.type == "binary_expression" and test.operator in ("&&", "||"):
        return joined(test.operator, [_outcome(test[side], name, value, depth + 1) for side in ("left", "right")])
    if value.kind is Is.NOTHING:
        return False if _spells(test, name) else None
    if value.kind is not Is.TEXT:
        return None
    if test.type == "binary_expression":
        return _compared(test, name, value.text)
    if test.type == "call_expression":
        return _called(test, name, value.text)
    is_known = value.text.strip(HOLE) or not value.text
    return bool(value.text) if is_known and _spells(test, name) else None


def _spells(node: Node, name: str) -> bool:
    return node.end - node.start == len(name) and node.text == name


def _equals(text: str, other: str | None) -> bool | None:
    if other is None:
        return None
    known, hole, _ = text.partition(HOLE)
    return (None if other.startswith(known) else False) if hole else text == other


def _compared(test: Node, name: str, text: str) -> bool | None:
    left, right = test["left"], test["right"]
    if test.operator not in ("==", "===", "!=", "!==") or not (_spells(left, name) or _spells(right, name)):
        return None
    equal = _equals(text, literal(right if _spells(left, name) else left))
    return None if equal is None else equal == test.operator.startswith("=")


def _called(test: Node, name: str, text: str) -> bool | None:
    if len(arguments(test)) != 1:
        return None
    method, subject, given = member_name(callee(test)), callee(test)["object"], arguments(test)[0]
    known, hole, _ = text.partition(HOLE)
    if _spells(subject, name) and (part := literal(given)) is not None:
        if method == "startsWith":
            return None if hole and len(known) < len(part) and part.startswith(known) else known.startswith(part)
        if method == "includes":
            return part in known or (None if hole else False)
    elif _spells(given, name) and method == "includes" and subject.type == "array":
        return joined("||", [_equals(text, literal(item)) for item in subject.children])
    elif _spells(given, name) and method == "test" and subject.type == "regex" and known:
        try:
            regex = search.pattern(b"(?i)" * ("i" in subject["flags"].text) + subject["pattern"].text.encode())
        except ValueError:
            return None
        return bool(regex.search(known.encode())) or (None if hole and "^" not in subject.text else False)
    return None


def _tests(guard: Guard, name: str) -> bool:
    test = guard.test
    return test.script.data.find(name.encode(errors="replace"), test.start, test.end) >= 0


def past_guards(name: str, values: Values, guards: Iterable[Guard]) -> Values:
    """The values of the expression spelt `name` that pass every guard."""
    for test, needed in (guard for guard in guards if _tests(guard, name)):
        values = tuple(value for value in values if _outcome(test, name, value) in (needed, None))
    return values


def past_rewrite(name: str, values: Values, guards: Iterable[Guard]) -> Values:
    """The values that survive a write of a variable, where the write has these guards."""
    for test, needed in guards:
        if next(search.occurrences(test.script.data, name, test.start, test.end), None) is not None:
            outcomes = [(value, _outcome(test, name, value)) for value in values]
            return tuple(
                UNKNOWN[0] if outcome is None and value.kind is Is.TEXT else value
                for value, outcome in outcomes
                if outcome != needed
            )
    return values
