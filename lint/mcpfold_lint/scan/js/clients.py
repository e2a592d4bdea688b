"""Requests made through an HTTP client, whose own code is on a CDN or too tangled to follow.

A minifier renames the client, but not the properties and options that make up its interface.
"""

from collections.abc import Container, Iterator

from ... import urls
from ...loads import HOLE, Doubt, Kind, Load
from . import flow, members
from .evaluate import Evaluator
from .evaluation import Call
from .requests import url_loads
from .syntax import (
    ASSIGNMENTS,
    CALLS,
    MEMBERS,
    arguments,
    callee,
    callee_name,
    enclosing_function,
    literal,
    member_name,
    unwrap,
)
from .tree import Node
from .values import Is, Values, as_text

NAMES = ("axios", "ky", "$", "jQuery", "d3")
ONLY_IN_JQUERY = ("getJSON", "ajax")
METHODS = ("get", "post", "put", "patch", "delete", "head", "request", "json", "csv", "tsv", *ONLY_IN_JQUERY)
BASE_OPTIONS = ("baseURL", "baseUrl", "prefixUrl", "supabaseUrl")
_GIVEN_A_VALUE = rb"\s*(?:[:,}]|=[^=])"
_MAKES_A_CLIENT = ("create", "extend")
_TAKES_A_BASE = (*_MAKES_A_CLIENT, "axios", "ky", "createClient", "createFetch", "fetchBaseQuery", *METHODS)
_READS_A_REPLY = ("then", "catch", "json", "text", "blob", "done")
_MAYBE_NO_CLIENT = Doubt("it only looks like a call to an HTTP client")


def is_foreign(evaluator: Evaluator, name: Node) -> bool:
    """Whether a variable comes from outside the script. A minifier hands out names such as `$` too."""
    if name.type != "identifier":
        return False
    return all("import" in declaration.parent.type for declaration in evaluator.scopes.binding(name).declarations)


def _call_of(function: Node) -> Node | None:
    return function.parent if function.parent.type in CALLS and callee(function.parent) is function else None


def _requested(evaluator: Evaluator, call: Node, doubt: Doubt | None = None) -> Iterator[Load]:
    """The URL is the first argument, or the `url` in it."""
    for given in arguments(call)[:1]:
        values = evaluator.value(given)
        if any(value.kind is Is.OBJECT for value in values):
            values = members.read(evaluator, values, "url")
        via = f".{callee_name(call)}()" if callee(call).type in MEMBERS else "a request"
        yield from url_loads(values, Kind.CONNECT, via, given, doubt=doubt)


def _has_no_base(evaluator: Evaluator) -> bool:
    """Whether the page gives no client a base. If it does, that is reported in place of the paths under it."""
    places = (place for name in BASE_OPTIONS for place in evaluator.search.places(name, _GIVEN_A_VALUE))
    keys = (script.node_at(at) for script, at in places)
    return not any(_calls_given(evaluator, key, _TAKES_A_BASE) or _is_a_default(key.parent) for key in keys)


def _is_a_default(member: Node) -> bool:
    return member_name(member["object"]) == "defaults"


def _requests_through(evaluator: Evaluator, client: Node) -> Iterator[Load]:
    """The requests made with a client, wherever variables carry it, and with the clients made from it."""
    pending, seen = [client], set()
    while pending:
        evaluator.start_site()
        uses = [use for use in flow.final_uses(evaluator, pending.pop(), is_text=False).nodes if use not in seen]
        seen.update(uses)
        for use in uses:
            method = member_name(use.parent)
            call = _call_of(use.parent if method else use)
            if call and method in _MAKES_A_CLIENT:
                pending.append(call)
            elif call and method in (None, *METHODS) and not evaluator.reachability.is_dead(call):
                evaluator.start_site()
                loads = _requested(evaluator, call)
                yield from (load for load in loads if not urls.is_relative(load.url) or _has_no_base(evaluator))


def named_client(evaluator: Evaluator, name: Node) -> Iterator[Load]:
    """A mention of one of `NAMES`."""
    if not is_foreign(evaluator, name):
        return
    if name.text in ("axios", "ky"):
        yield from _requests_through(evaluator, name)
    elif member_name(name.parent) in METHODS and (call := _call_of(name.parent)):
        yield from _requested(evaluator, call)


def bundled_axios(evaluator: Evaluator, member: Node) -> Iterator[Load]:
    """axios gives its default client a function `isAxiosError`. Its errors have a flag of that name."""
    client, assignment = member["object"], member.parent
    is_flag = evaluator.conditions.constant(assignment["right"]) is True
    if assignment.type in ASSIGNMENTS and client.type == "identifier" and not is_flag:
        for mention in evaluator.references(evaluator.scopes.binding(client)).nodes:
            yield from _requests_through(evaluator, mention)


def call_with_a_url(evaluator: Evaluator, call: Node) -> Iterator[Load]:
    """`x.get("https://...")` on something unknown, or `x("https://...").json()`."""
    function = unwrap(callee(call))
    owners = evaluator.value(function["object"] if function.type in MEMBERS else function)
    # A `Map` has a `get` too, and the code of an object that the page defines can be followed.
    if not any(owner.kind in (Is.UNKNOWN, Is.GLOBAL, Is.FUNCTION) and owner.text != "fetch" for owner in owners):
        return
    if callee_name(call) in ONLY_IN_JQUERY:
        yield from _requested(evaluator, call)
    else:
        has_reply = call.parent.type == "await_expression" or member_name(call.parent) in _READS_A_REPLY
        loads = _requested(evaluator, call, None if has_reply else _MAYBE_NO_CLIENT)
        yield from (load for load in loads if not urls.is_relative(load.url))


def method_with_a_url(evaluator: Evaluator, member: Node) -> Iterator[Load]:
    call = _call_of(member)
    is_named = member["object"].text in NAMES and is_foreign(evaluator, member["object"])
    yield from call_with_a_url(evaluator, call) if call and not is_named else ()


def _under(bases: Values, via: str, site: Node, doubt: Doubt | None = None) -> Iterator[Load]:
    """A load of some path under each base that is known."""
    known = [base for base in as_text(bases) if base.text.strip(f"./{HOLE}") and not base.text.startswith(HOLE)]
    paths = tuple(base._replace(text=f"{base.text.rstrip('/')}/{HOLE}") for base in known)
    for load in url_loads(paths, Kind.CONNECT, via, site, doubt=doubt):
        if doubt is None or not urls.is_relative(load.url):
            yield load


def _calls_given(evaluator: Evaluator, key: Node, names: Container[str] | None = None) -> list[Node]:
    """The calls, of functions with these names, that are given the object in which a key stands."""
    options = key.parent.parent if key.parent.type == "pair" else key.parent
    if options.type != "object":
        return []
    is_kept = options.parent.type == "variable_declarator" and options.parent["name"].type == "identifier"
    uses = evaluator.search.references(evaluator.scopes.binding(options.parent["name"])).nodes if is_kept else [options]
    calls = (use.parent.parent for use in uses if use.parent.type == "arguments")
    return [call for call in calls if names is None or callee_name(call) in names]


def base_option(evaluator: Evaluator, key: Node) -> Iterator[Load]:
    """`{ baseURL: ... }` or `{ baseURL }` among the arguments of a call."""
    value, via = key.parent.field("value") or key, f"a client's {key.text}"
    if _calls_given(evaluator, key, _TAKES_A_BASE):
        yield from _under(evaluator.value(value), via, value)
    # Many things besides clients have a `baseUrl`, and the page's own functions are followed in any case.
    elif any(key.text != "baseUrl" or is_foreign(evaluator, callee(call)) for call in _calls_given(evaluator, key)):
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
            secure = "s" * urls.scheme_of(load.url).endswith(("ps", "ss"))
            yield load._replace(url=f"{'ws' if is_socket else 'http'}{secure}://{load.url.partition('//')[2]}")


def bundled_socket_io(evaluator: Evaluator, default_path: Node) -> Iterator[Load]:
    """Its `io()` passes the protocol's default path on to a function."""
    function = enclosing_function(default_path)
    if function and literal(default_path) == "/socket.io" and default_path.parent.parent.type == "arguments":
        for call in flow.calls_of(evaluator, function).calls:
            yield from _socket_io(evaluator, call)


def foreign_factory(evaluator: Evaluator, function: Node) -> Iterator[Load]:
    """`io(url)` and Supabase's `createClient(url, key)`, from a CDN."""
    call = _call_of(function)
    if call and is_foreign(evaluator, function.field("object") or function):
        if function.text == "io":
            yield from _socket_io(evaluator, Call(call, arguments(call)))
        elif len(arguments(call)) > 1:
            yield from _under(evaluator.value(arguments(call)[0]), "createClient()", arguments(call)[0])
