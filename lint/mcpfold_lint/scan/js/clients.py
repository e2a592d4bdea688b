"""Requests made through an HTTP client, whose own code is on a CDN or too tangled to follow.

A minifier renames the client, but not the properties and options that make up its interface.
"""

from collections.abc import Iterator

from ... import urls
from ...loads import Doubt, Kind, Load
from . import base_urls, flow, members
from .evaluate import Evaluator
from .requests import url_loads
from .syntax import (
    ASSIGNMENTS,
    MEMBERS,
    arguments,
    call_of,
    callee,
    callee_name,
    member_name,
    unwrap,
)
from .tree import Node
from .values import Is

NAMES = ("axios", "ky", "$", "jQuery", "d3")
ONLY_IN_JQUERY = ("getJSON", "ajax")
METHODS = ("get", "post", "put", "patch", "delete", "head", "request", "json", "csv", "tsv", *ONLY_IN_JQUERY)
_MAKES_A_CLIENT = ("create", "extend")
_READS_A_REPLY = ("then", "catch", "json", "text", "blob", "done")
_MAYBE_NO_CLIENT = Doubt("it only looks like a call to an HTTP client")


def _requested(evaluator: Evaluator, call: Node, doubt: Doubt | None = None) -> Iterator[Load]:
    """The URL is the first argument, or the `url` in it."""
    for given in arguments(call)[:1]:
        values = evaluator.value(given)
        if any(value.kind is Is.OBJECT for value in values):
            values = members.read(evaluator, values, "url")
        via = f".{callee_name(call)}()" if callee(call).type in MEMBERS else "a request"
        yield from url_loads(values, Kind.CONNECT, via, given, doubt=doubt)


def _requests_through(evaluator: Evaluator, client: Node) -> Iterator[Load]:
    """The requests made with a client, wherever variables carry it, and with the clients made from it."""
    pending, seen = [client], set()
    while pending:
        evaluator.start_site()
        uses = [use for use in flow.final_uses(evaluator, pending.pop(), is_text=False).nodes if use not in seen]
        seen.update(uses)
        for use in uses:
            method = member_name(use.parent)
            call = call_of(use.parent if method else use)
            if call and method in _MAKES_A_CLIENT:
                pending.append(call)
            elif call and method in (None, *METHODS) and not evaluator.reachability.is_dead(call):
                evaluator.start_site()
                loads = _requested(evaluator, call)
                yield from (load for load in loads if not urls.is_relative(load.url) or base_urls.has_none(evaluator))


def named_client(evaluator: Evaluator, name: Node) -> Iterator[Load]:
    """A mention of one of `NAMES`."""
    if not evaluator.scopes.is_foreign(name):
        return
    if name.text in ("axios", "ky"):
        yield from _requests_through(evaluator, name)
    elif member_name(name.parent) in METHODS and (call := call_of(name.parent)):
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
    call = call_of(member)
    is_named = member["object"].text in NAMES and evaluator.scopes.is_foreign(member["object"])
    if call and not is_named:
        yield from call_with_a_url(evaluator, call)
