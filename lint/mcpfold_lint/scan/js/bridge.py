"""What scripts do with the host: the handshake, `window.openai`, and the tools that they call by name."""

from collections.abc import Iterable, Iterator

from ... import search
from ...findings import Severity
from ...loads import EVAL, HOLE, INLINE, WASM_EVAL, Doubt, Feature, Kind, Load, Trait, Use
from . import flow, members
from .code_execution import catcher
from .evaluate import Evaluator
from .syntax import MEMBERS, arguments, call_of, entries, is_target, key_name, position
from .tree import Node, Script
from .values import Is, Values

# The method's name, whole or as a prefix that code adds to.
_HANDSHAKE = rb"""ui\\?/(?:initialize|["'`]|\$\{)"""
_UNREAD = Doubt("the script is not in the page, so it could not be read", Severity.NOTE)
_GUARDED = Doubt("the code tests whether it is there", Severity.NOTE)
_TESTS = ("unary_expression", "binary_expression", "if_statement", "while_statement", "ternary_expression")


def handshake(scripts: Iterable[Script], loads: Iterable[Load]) -> Use | None:
    """The best sign that the page could send `ui/initialize`."""
    for script in scripts:
        if found := search.pattern(_HANDSHAKE).search(script.code.data):
            return Use(Feature.HANDSHAKE, "ui/initialize", script.code.span(*found.span()))
    for load in loads:
        is_named = load.url.strip(HOLE) and load.url not in (INLINE, EVAL, WASM_EVAL)
        if load.kind is Kind.SCRIPT and is_named and not load.traits & {Trait.HINT, Trait.IN_WORKER}:
            return Use(Feature.HANDSHAKE, load.url, load.span, _UNREAD)
    return None


def _is_tested(node: Node) -> bool:
    while node.parent.type == "parenthesized_expression":
        node = node.parent
    return node.parent.type in _TESTS or any(child.type == "optional_chain" for child in node.parent.children)


def openai_global(evaluator: Evaluator, node: Node) -> Iterator[Use]:
    if is_target(node) or "openai" not in evaluator.globals_of(node):
        return
    guards = evaluator.reachability.guards(node)
    is_guarded = catcher(node) or _is_tested(node) or any("openai" in guard.test.text for guard in guards)
    if not is_guarded and node.parent.type not in MEMBERS:
        is_guarded = any(map(_is_tested, flow.final_uses(evaluator, node, is_text=False).nodes))
    yield Use(Feature.OPENAI_GLOBAL, "window.openai", node.span, _GUARDED if is_guarded else None)


def _tool_calls(names: Values, site: Node) -> Iterator[Use]:
    for name in names:
        if name.kind is Is.TEXT and name.text and HOLE not in name.text:
            yield Use(Feature.TOOL_CALL, name.text, (name.node or site).span)


def _named_in(evaluator: Evaluator, params: Node) -> Iterator[Use]:
    return _tool_calls(members.read(evaluator, evaluator.value(params), "name"), params)


def tool_method(evaluator: Evaluator, member: Node) -> Iterator[Use]:
    """The SDK's `callServerTool({ name })`, and `openai.callTool(name)`."""
    call = call_of(member)
    for given in arguments(call)[:1] if call else ():
        if member["property"].text == "callServerTool":
            yield from _named_in(evaluator, given)
        elif "openai" in evaluator.globals_of(member["object"]):
            yield from _tool_calls(evaluator.value(given), given)


def tool_message(evaluator: Evaluator, method: Node) -> Iterator[Use]:
    """`{ method: "tools/call", params }`, or `send("tools/call", params)`."""
    holder = method.parent
    if holder.type == "pair" and key_name(holder["key"]) == "method":
        params = dict(entries(holder.parent)).get("params")
    else:
        following = holder.children[position(method) + 1 :] if holder.type == "arguments" else []
        params = following[0] if following else None
    # The SDK's own messages have a variable here. Its callers are found by the name of its method.
    if params and params.type == "object":
        yield from _named_in(evaluator, params)
