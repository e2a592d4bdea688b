"""The base URL that a client is given. Its requests go there, though its own code is too tangled to follow."""

from collections.abc import Iterator

from ... import urls
from ...loads import HOLE, Doubt, Kind, Load
from . import flow, members
from .evaluate import Evaluator
from .evaluation import Call
from .requests import url_loads
from .syntax import (
    ASSIGNMENTS,
    arguments,
    call_of,
    callee,
    callee_name,
    enclosing_function,
    literal,
    member_name,
)
from .tree import Node
from .values import Values, as_text

OPTIONS = ("baseURL", "baseUrl", "prefixUrl", "supabaseUrl")
_GIVEN_A_VALUE = rb"\s*(?:[:,}]|=[^=])"
_TAKES_A_BASE = ("create", "extend", "axios", "ky", "createClient", "createFetch", "fetchBaseQuery", "get", "post")
_MAYBE_NO_CLIENT = Doubt("it only looks like the option of an HTTP client")


def has_none(evaluator: Evaluator) -> bool:
    """Whether the page gives no client a base. If it does, that is reported in place of the paths under it."""
    places = (place for name in OPTIONS for place in evaluator.search.places(name, _GIVEN_A_VALUE))
    keys = (script.node_at(at) for script, at in places)
    return not any(_configures_a_client(evaluator, key) or _is_a_default(key.parent) for key in keys)


def _is_a_default(member: Node) -> bool:
    return member_name(member["object"]) == "defaults"


def _under(bases: Values, via: str, site: Node, doubt: Doubt | None = None) -> Iterator[Load]:
    """A load of some path under each base that is known."""
    known = [base for base in as_text(bases) if base.text.strip(f"./{HOLE}") and not base.text.startswith(HOLE)]
    paths = tuple(base._replace(text=f"{base.text.rstrip('/')}/{HOLE}") for base in known)
    for load in url_loads(paths, Kind.CONNECT, via, site, doubt=doubt):
        if doubt is None or not urls.is_relative(load.url):
            yield load


def _calls_given(evaluator: Evaluator, key: Node) -> list[Node]:
    """The calls that are given the object in which a key stands."""
    options = key.parent.parent if key.parent.type == "pair" else key.parent
    if options.type != "object":
        return []
    is_kept = options.parent.type == "variable_declarator" and options.parent["name"].type == "identifier"
    uses = evaluator.search.references(evaluator.scopes.binding(options.parent["name"])).nodes if is_kept else [options]
    return [use.parent.parent for use in uses if use.parent.type == "arguments"]


def _configures_a_client(evaluator: Evaluator, key: Node) -> bool:
    # `Object.create` and the `extend` of jQuery and Lodash make plain objects.
    calls = (call for call in _calls_given(evaluator, key) if callee(call)["object"].text not in ("Object", "$", "_"))
    return any(callee_name(call) in _TAKES_A_BASE for call in calls)


def base_option(evaluator: Evaluator, key: Node) -> Iterator[Load]:
    """`{ baseURL: ... }` or `{ baseURL }` among the arguments of a call."""
    value, via = key.parent.field("value") or key, f"a client's {key.text}"
    if _configures_a_client(evaluator, key):
        yield from _under(evaluator.value(value), via, value)
        return
    calls = _calls_given(evaluator, key)
    # Many things besides clients have a `baseUrl`, and the page's own functions are followed in any case.
    if any(key.text != "baseUrl" or evaluator.scopes.is_foreign(callee(call)) for call in calls):
        evaluator.glance()
        yield from _under(evaluator.value(value), via, value, _MAYBE_NO_CLIENT)


def endpoint_option(evaluator: Evaluator, key: Node) -> Iterator[Load]:
    """Apollo's `new HttpLink({ uri })`. In a plain call, a `uri` is more likely to name an MCP resource."""
    if any(call.type == "new_expression" for call in _calls_given(evaluator, key)):
        value = key.parent["value"]
        yield from url_loads(evaluator.value(value), Kind.CONNECT, "a client's uri", value)


def base_property(evaluator: Evaluator, member: Node) -> Iterator[Load]:
    """`axios.defaults.baseURL = ...`, and the like in the constructor of a client."""
    if member.parent.type in ASSIGNMENTS and member.parent["left"] is member:
        name, value = member_name(member), member.parent["right"]
        if name == "supabaseUrl" or _is_a_default(member):
            yield from _under(evaluator.value(value), f"a client's {name}", value)
        elif name == "baseURL":
            yield from _under(evaluator.value(value), f"a client's {name}", value, _MAYBE_NO_CLIENT)


def _socket_io(evaluator: Evaluator, call: Call) -> Iterator[Load]:
    """It starts by polling, unless it is told to start with a socket."""
    transports = members.read(evaluator, call.argument(evaluator, 1), "transports")
    is_socket = any(first.text == "websocket" for first in members.read(evaluator, transports, "0"))
    for load in _under(call.argument(evaluator, 0), "a Socket.IO client", call.place_of(0)):
        if not urls.is_relative(load.url):
            plain, secure = ("ws", "wss") if is_socket else ("http", "https")
            scheme = plain if urls.scheme_of(load.url) in ("http", "ws") else secure
            yield load._replace(url=f"{scheme}://{load.url.partition('//')[2]}")


def bundled_socket_io(evaluator: Evaluator, default_path: Node) -> Iterator[Load]:
    """Its `io()` passes the protocol's default path on to a function."""
    function = enclosing_function(default_path)
    if function and literal(default_path) == "/socket.io" and default_path.parent.parent.type == "arguments":
        for call in flow.calls_of(evaluator, function).calls:
            yield from _socket_io(evaluator, call)


def foreign_factory(evaluator: Evaluator, function: Node) -> Iterator[Load]:
    """`io(url)` and Supabase's `createClient(url, key)`, from a CDN."""
    call = call_of(function)
    if call and evaluator.scopes.is_foreign(function.field("object") or function):
        if function.text == "io":
            yield from _socket_io(evaluator, Call(call, arguments(call)))
        elif len(arguments(call)) > 1:
            yield from _under(evaluator.value(arguments(call)[0]), "createClient()", arguments(call)[0])
