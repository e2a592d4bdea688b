"""Calls that load a URL: fetch, XHR, sockets, workers, imports."""

from collections.abc import Iterable, Iterator

from ... import urls
from ...loads import HOLE, Doubt, Kind, Load, Trait
from . import libraries
from .evaluate import Evaluator
from .evaluation import Call
from .syntax import arguments, callee, literal, member_name
from .tree import Node
from .values import Is, Value, Values, as_text

_WORKER = frozenset({Trait.SAME_ORIGIN})
LOADERS: dict[str, tuple[Kind, frozenset[Trait]]] = {
    "fetch": (Kind.CONNECT, frozenset()),
    "WebSocket": (Kind.CONNECT, frozenset()),
    "EventSource": (Kind.CONNECT, frozenset()),
    "WebTransport": (Kind.CONNECT, frozenset()),
    "navigator.sendBeacon": (Kind.CONNECT, frozenset()),
    "Audio": (Kind.MEDIA, frozenset()),
    "importScripts": (Kind.SCRIPT, frozenset()),
    "Worker": (Kind.WORKER, _WORKER),
    "SharedWorker": (Kind.WORKER, _WORKER),
    "navigator.serviceWorker.register": (Kind.WORKER, _WORKER),
}
_HTTP_METHODS = ("GET", "POST", "PUT", "DELETE", "HEAD", "PATCH", "OPTIONS")
_CLIENTS = ("axios", "$", "jQuery", "d3", "ky")
CLIENT_METHODS = ("get", "post", "put", "patch", "delete", "getJSON", "ajax", "json", "csv", "tsv")


def _is_only_a_base_path(url: str, value: Value, site: Node) -> bool:
    """Libraries default a base path to "./" or "/". With no name after it, that says nothing of what is loaded."""
    is_spelt_here = value.node is not None and site.contains(value.node)
    return HOLE in url and not url.strip(f"./{HOLE}") and not is_spelt_here


def url_loads(
    values: Values, kind: Kind, via: str, site: Node, traits: Iterable[Trait] = (), doubt: Doubt | None = None
) -> Iterator[Load]:
    """A load for each URL that an expression may be."""
    if all(value.kind in (Is.NOTHING, Is.UNREACHED) for value in values):
        return
    for value in as_text(values):
        url = value.text.strip()
        if _is_only_a_base_path(url, value, site):
            url = HOLE
        if url and not url.startswith("#"):
            known = libraries.url_doubt(url, site)
            span = value.node.span if known and value.node else site.span
            yield Load(kind, url, via, span, frozenset(traits), known or doubt)


def request(evaluator: Evaluator, call: Call, name: str) -> Iterator[Load]:
    kind, traits = LOADERS[name]
    via = f"new {name}()" if call.node.type == "new_expression" else f"{name}()"
    if kind is Kind.WORKER and "module" in call.place_of(1).text and call.place_of(1) is not call.node:
        traits |= {Trait.MODULE}
    doubt = libraries.worker_doubt(call.node) if kind is Kind.WORKER else None
    for index in range(len(call.arguments or [0]) if name == "importScripts" else 1):
        for load in url_loads(call.argument(evaluator, index), kind, via, call.place_of(index), traits, doubt):
            is_http = name == "WebSocket" and urls.scheme_of(load.url).startswith("http")
            if name == "WebSocket" and load.url.startswith("//"):
                yield load._replace(url="wss:" + load.url)
            else:
                yield load._replace(url="ws" + load.url[4:]) if is_http else load


def xhr(evaluator: Evaluator, member: Node) -> Iterator[Load]:
    call = member.parent
    given = arguments(call) if call.type == "call_expression" and callee(call) is member else []
    if len(given) < 2:
        return
    owners = evaluator.value(member["object"])
    is_xhr = any(owner.kind is Is.NATIVE and owner.text == "XMLHttpRequest" for owner in owners)
    looks_like_one = (literal(given[0]) or "").upper() in _HTTP_METHODS
    if is_xhr or (looks_like_one and any(owner.kind in (Is.UNKNOWN, Is.NATIVE) for owner in owners)):
        yield from url_loads(evaluator.value(given[1]), Kind.CONNECT, "XMLHttpRequest", given[1])


def _may_be_a_client(owners: Values) -> bool:
    """A `Map` or an object of the page's own has a `get` too, and the code of the second can be followed."""
    return any(owner.kind in (Is.UNKNOWN, Is.GLOBAL, Is.FUNCTION) for owner in owners)


def client_call(evaluator: Evaluator, member: Node) -> Iterator[Load]:
    """axios, jQuery and the like, whose own code is on a CDN or too tangled to follow."""
    call, client = member.parent, member["object"]
    if call.type != "call_expression" or callee(call) is not member or not arguments(call):
        return
    given = arguments(call)[0]
    # A minifier hands out the name `$` too, so only one from outside the script counts.
    is_known = client.text in _CLIENTS and all(
        "import" in name.parent.type for name in evaluator.scopes.binding(client).declarations
    )
    if not is_known and not (given.text[1:].startswith("http") and _may_be_a_client(evaluator.value(client))):
        return
    for load in url_loads(evaluator.value(given), Kind.CONNECT, f".{member_name(member)}()", given):
        if not is_known:
            yield load._replace(doubt=Doubt("it only looks like a call to an HTTP client"))
        else:
            yield load._replace(doubt=Doubt("the client may add a base URL")) if urls.is_relative(load.url) else load


def worklet(evaluator: Evaluator, member: Node) -> Iterator[Load]:
    if member.parent.type == "call_expression" and member["object"].text.endswith("Worklet"):
        for given in arguments(member.parent)[:1]:
            yield from url_loads(evaluator.value(given), Kind.SCRIPT, "addModule()", given, {Trait.IN_WORKER})


def _imported_kind(attributes: list[Node]) -> Kind:
    written = "".join(attribute.text for attribute in attributes)
    return Kind.CONNECT if "json" in written else Kind.STYLE if "css" in written else Kind.SCRIPT


def module_import(evaluator: Evaluator, keyword: Node) -> Iterator[Load]:
    """`import ... from`, `export ... from` and `import()`."""
    if keyword.type == "import" and keyword.parent.type == "call_expression":
        given = arguments(keyword.parent)
        source, attributes, via = given[0] if given else None, given[1:2], "import()"
    else:
        source = keyword.field("source") if keyword.type in ("import_statement", "export_statement") else None
        attributes = [child for child in keyword.children if child.type == "import_attribute"] if source else []
        via = "import"
    if source:
        yield from url_loads(
            evaluator.value(source), _imported_kind(attributes), via, source, {Trait.MODULE, Trait.SPECIFIER}
        )


def folded_import(evaluator: Evaluator, member: Node) -> Iterator[Load]:
    """The bundler's stand-in for a computed `import()`: its first argument is the importing module."""
    given = arguments(member.parent) if member.parent.type == "call_expression" else []
    if len(given) > 1 and (base := literal(given[0])):
        for load in url_loads(
            evaluator.value(given[1]), _imported_kind(given[2:]), "import()", given[1], {Trait.MODULE}
        ):
            is_path = load.url.startswith(("/", "./", "../"))
            specifier = load._replace(traits=load.traits | {Trait.SPECIFIER})
            yield load._replace(url=urls.join(load.url, base) or HOLE) if is_path else specifier
