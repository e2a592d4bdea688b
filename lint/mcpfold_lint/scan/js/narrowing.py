"""Drops the values that a test on a variable keeps from reaching a use.

`url.startsWith("http") ? url : BASE + url` must not report the relative URL, nor the joined absolute one.
"""

from collections.abc import Iterator
from itertools import islice

from ... import search
from ...loads import HOLE
from .syntax import FUNCTIONS, ancestors, arguments, callee, literal, member_name, unwrap
from .tree import Node
from .values import UNKNOWN, UNREACHED, Is, Value, Values

_NEAREST_ANCESTORS = 24


def _guards(node: Node, outside: Node | None = None) -> Iterator[tuple[Node, bool]]:
    """The tests that decide whether `node` runs, each with the outcome on which it does."""
    for parent in islice(ancestors(node), _NEAREST_ANCESTORS):
        if parent.type in FUNCTIONS or (outside and parent.contains(outside)):
            return
        if parent.type in ("if_statement", "ternary_expression") and node is not parent["condition"]:
            yield parent["condition"], node is parent["consequence"]
        elif parent.type == "binary_expression" and parent.operator in ("&&", "||") and node is parent["right"]:
            yield parent["left"], parent.operator == "&&"
        node = parent


def _outcome(test: Node, name: str, value: Value) -> bool | None:
    """What a test gives when the variable has this value; None when that cannot be told."""
    test, negated = unwrap(test), False
    while test.type == "unary_expression" and test.operator == "!":
        test, negated = unwrap(test["argument"]), not negated
    known, hole, _ = value.text.partition(HOLE)
    if test.type == "identifier" and test.text == name:
        return negated if value.kind is Is.NOTHING else (not negated) if known else None
    if test.type != "call_expression" or value.kind is not Is.TEXT or len(arguments(test)) != 1:
        return None
    method, subject, given = member_name(callee(test)), callee(test)["object"], arguments(test)[0]
    answer = None
    if method == "startsWith" and subject.text == name and (prefix := literal(given)) is not None:
        answer = None if hole and len(known) < len(prefix) and prefix.startswith(known) else known.startswith(prefix)
    elif method == "includes" and subject.text == name and (part := literal(given)) is not None:
        answer = True if part in known else None if hole else False
    elif method == "test" and subject.type == "regex" and given.text == name and known:
        try:
            regex = search.pattern(b"(?i)" * ("i" in subject["flags"].text) + subject["pattern"].text.encode())
        except ValueError:
            return None
        answer = bool(regex.search(known.encode())) or (None if hole and "^" not in subject.text else False)
    return None if answer is None else answer != negated


def past_guards(use: Node, values: Values) -> Values:
    """The values with which the code around a use runs."""
    if any(value.kind is Is.TEXT for value in values):
        for test, needed in _guards(use):
            values = tuple(value for value in values if _outcome(test, use.text, value) in (needed, None))
    return values or UNREACHED


def past_rewrite(write: Node, use: Node, values: Values) -> Values:
    """The values that survive a write which depends on a test of the same variable."""
    name = write.text
    for test, needed in _guards(write, outside=use):
        if next(search.occurrences(test.script.data, name, test.start, test.end), None) is not None:
            outcomes = [(value, _outcome(test, name, value)) for value in values]
            kept = (
                v if outcome is not None or v.kind is not Is.TEXT else UNKNOWN[0]
                for v, outcome in outcomes
                if outcome != needed
            )
            return tuple(kept)
    return values
