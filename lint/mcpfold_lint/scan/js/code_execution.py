"""eval, Function, string timers and WebAssembly, told apart from the probes that libraries make."""

from collections.abc import Iterator

from ...findings import Severity
from ...loads import EVAL, HOLE, WASM_EVAL, Doubt, Kind, Load
from . import zod
from .evaluate import Evaluator
from .evaluation import Call
from .syntax import FUNCTIONS, ancestors, literal
from .tree import Node
from .values import Is

_BRANCHES = ("ternary_expression", "if_statement", "catch_clause", "try_statement")


def catcher(node: Node) -> Node | None:
    """The `catch` that takes what this code throws, within its function."""
    for outer in ancestors(node):
        if outer.type in FUNCTIONS:
            break
        if outer.parent.type == "try_statement" and outer.parent["body"] is outer and outer.parent.field("handler"):
            return outer.parent["handler"]
    return None


def _is_swallowed(node: Node) -> bool:
    handler = catcher(node)
    return handler is not None and "throw" not in handler.text


def _is_last_resort(node: Node) -> bool:
    for outer in ancestors(node):
        if outer.type in FUNCTIONS:
            break
        if outer.type in _BRANCHES or (outer.type == "binary_expression" and not outer["left"].contains(node)):
            return True
    return False


def _may_be_a_string(given: list[Node]) -> bool:
    """eval gives anything else back untouched."""
    return any(node.type not in ("number", "object", "array", "null", *FUNCTIONS) for node in given)


def evaluation(evaluator: Evaluator, call: Call, name: str) -> Iterator[Load]:
    given = [literal(argument) for argument in call.arguments or []]
    code = given[-1] if given else ""
    if name == "eval" and call.arguments is not None and not _may_be_a_string(call.arguments[:1]):
        return
    if code is not None and call.arguments is not None:
        bare = code.strip().rstrip(";")
        if bare in ("return this", "this") and _is_last_resort(call.node):
            return
        if None not in given and len(bare) < 80 and _is_swallowed(call.node) and not _does_work(bare):
            return
    if name == "Function" and zod.is_its_compiler(evaluator, call.node):
        return
    yield Load(Kind.SCRIPT, EVAL, f"{name}()", call.node.span)


def _does_work(code: str) -> bool:
    """A probe's code is empty, a constant, or a sample of syntax to be tested for."""
    return "." in code and "import.meta" not in code and "?." not in code


def timer(evaluator: Evaluator, call: Call, name: str) -> Iterator[Load]:
    evaluator.glance()
    values = [value for value in call.argument(evaluator, 0) if value.kind is not Is.NOTHING]
    if values and all(value.kind is Is.TEXT and value.text != HOLE for value in values):
        yield Load(Kind.SCRIPT, EVAL, f"{name}() with a string", call.node.span)


def webassembly(evaluator: Evaluator, call: Call, name: str) -> Iterator[Load]:
    is_probe = name.endswith("Module") and _is_swallowed(call.node)
    doubt = Doubt("the code catches the failure and carries on without it", Severity.NOTE) if is_probe else None
    yield Load(Kind.SCRIPT, WASM_EVAL, f"{name}()", call.node.span, doubt=doubt)
