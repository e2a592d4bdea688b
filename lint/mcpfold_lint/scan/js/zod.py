"""Tells the evals of zod, which every app on the official SDK ships, from an app's own.

zod can turn a schema into code. It does so unasked only if its `jitless` switch is off, which the bundler turns on,
and a probe shows that eval works. When asked to, it catches the failure and parses without. So no policy breaks it.

All of that code is written through one class. The class is known by where it is constructed: in a function that
reads a schema's `_zod`. Neither that name nor the switch's is changed by a minifier.
"""

from collections.abc import Iterator

from . import flow
from .evaluate import Evaluator
from .mentions import ANYTHING
from .syntax import callee, enclosing_function
from .tree import Node
from .values import Is

_LONGEST_FUNCTION = 20_000


def _spells(node: Node, word: str) -> bool:
    return next(node.script.mentions(word, ANYTHING, node.start, node.end), None) is not None


def _classes_used_by(evaluator: Evaluator, function: Node) -> Iterator[Node]:
    """The class that a function is a method of, and those that it constructs."""
    if function.parent.type == "class_body":
        yield function.parent.parent
    for at in function.script.mentions("new", ANYTHING, function.start, function.end):
        if (construction := function.script.node_at(at)).type == "new_expression":
            values = evaluator.value(callee(construction))
            yield from (value.node for value in values if value.kind is Is.CLASS and value.node)


def _writes_zods_code(evaluator: Evaluator, candidate: Node) -> bool:
    users = (enclosing_function(call.node) for call in flow.calls_of(evaluator, candidate).calls)
    # A function that holds the class itself is only the wrapper of a bundle.
    return any(user and not user.contains(candidate) and _spells(user, "_zod") for user in users)


def is_its_compiler(evaluator: Evaluator, call: Node) -> bool:
    function = enclosing_function(call)
    if not function or function.end - function.start > _LONGEST_FUNCTION or not _spells(call.script.root, "jitless"):
        return False
    for candidate in _classes_used_by(evaluator, function):
        evaluator.start_site()
        if not function.contains(candidate) and _writes_zods_code(evaluator, candidate):
            return True
    return False
