"""Calls that load a URL: fetch, XHR, sockets, workers, imports."""

import re
from collections.abc import Iterable, Iterator

from ... import urls
from ...loads import HOLE, Doubt, Kind, Load, Trait
from .evaluate import Evaluator
from .evaluation import Call
from .syntax import arguments, call_of, key_name, literal
from .tree import Node
from .values import Is, Value, Values, as_text

# Code that puts the page's origin before a relative base does not put it before an absolute one as well.
_ABSOLUTE_UNDER_THE_PAGE = re.compile(rf"{re.escape(urls.OWN_ORIGIN)}[/{HOLE}]*\w+:/")
_WORKER = frozenset({Trait.SAME_ORIGIN})
_TO_A_SERVER = frozenset({Trait.NEEDS_SERVER})
LOADERS: dict[str, tuple[Kind, frozenset[Trait]]] = {
    "fetch": (Kind.CONNECT, frozenset()),
    "WebSocket": (Kind.CONNECT, _TO_A_SERVER),
    "EventSource": (Kind.CONNECT, _TO_A_SERVER),
    "WebTransport": (Kind.CONNECT, _TO_A_SERVER),
    "navigator.sendBeacon": (Kind.CONNECT, _TO_A_SERVER),
    "Audio": (Kind.MEDIA, frozenset()),
    "importScripts": (Kind.SCRIPT, frozenset()),
    "Worker": (Kind.WORKER, _WORKER),
    "SharedWorker": (Kind.WORKER, _WORKER),
    "navigator.serviceWorker.register": (Kind.WORKER, _WORKER),
}
_HTTP_METHODS = ("GET", "POST", "PUT", "DELETE", "HEAD", "PATCH", "OPTIONS")


def without_bare_base_paths(values: Values, site: Node) -> Iterator[Value]:
    """Libraries default a base to "./", "/" or the page's origin. If the name after it is unknown, so is the URL."""
    is_partly_unknown = any(value.kind is Is.UNKNOWN or HOLE in value.text for value in values)
    has_other_base = not all(value.text.startswith(urls.OWN_ORIGIN) for value in values)
    for value in values:
        path = value.text.removeprefix(urls.OWN_ORIGIN) if has_other_base else value.text
        is_bare = value.kind is Is.TEXT and value.text and not path.strip(f"./?&{HOLE}")
        is_spelt_here = value.node and site.contains(value.node)
        yield Value(Is.TEXT, HOLE) if is_partly_unknown and is_bare and not is_spelt_here else value


def url_loads(
    values: Values, kind: Kind, via: str, site: Node, traits: Iterable[Trait] = (), doubt: Doubt | None = None
) -> Iterator[Load]:
    """A load for each URL that an expression may be."""
    if all(value.kind in (Is.NOTHING, Is.UNREACHED) for value in values):
        return
    for value in without_bare_base_paths(as_text(values), site):
        url = HOLE if _ABSOLUTE_UNDER_THE_PAGE.match(value.text) else value.text.strip()
        if url and not url.startswith("#"):
            spelt_at = value.node.span if value.node and not site.contains(value.node) else None
            yield Load(kind, url, via, site.span, frozenset(traits), doubt, spelt_at=spelt_at)


def _traits_of(method: Node | None) -> frozenset[Trait]:
    """A method that is not written out is taken for GET."""
    sends = method and (literal(method) or "GET").upper() not in ("GET", "HEAD")
    return _TO_A_SERVER if sends else frozenset()


def _method_in(options: Node) -> Node | None:
    pairs = (child for child in options.children if child.type == "pair") if options.type == "object" else ()
    return next((pair["value"] for pair in pairs if key_name(pair["key"]) == "method"), None)


def request(evaluator: Evaluator, call: Call, name: str) -> Iterator[Load]:
    kind, traits = LOADERS[name]
    via = f"new {name}()" if call.node.type == "new_expression" else f"{name}()"
    if name == "fetch":
        traits = _traits_of(_method_in(call.place_of(1)))
    if kind is Kind.WORKER and "module" in call.place_of(1).text and call.place_of(1) is not call.node:
        traits |= {Trait.MODULE}
    for index in range(len(call.arguments or [0]) if name == "importScripts" else 1):
        for load in url_loads(call.argument(evaluator, index), kind, via, call.place_of(index), traits):
            is_http = name == "WebSocket" and urls.scheme_of(load.url).startswith("http")
            if name == "WebSocket" and load.url.startswith("//"):
                yield load._replace(url="wss:" + load.url)
            else:
                yield load._replace(url="ws" + load.url[4:]) if is_http else load


def xhr(evaluator: Evaluator, member: Node) -> Iterator[Load]:
    call = call_of(member)
    given = arguments(call) if call else []
    if len(given) < 2:
        return
    owners = evaluator.value(member["object"])
    is_xhr = any(owner.kind is Is.NATIVE and owner.text == "XMLHttpRequest" for owner in owners)
    looks_like_one = (literal(given[0]) or "").upper() in _HTTP_METHODS
    if is_xhr or (looks_like_one and any(owner.kind in (Is.UNKNOWN, Is.NATIVE) for owner in owners)):
        yield from url_loads(evaluator.value(given[1]), Kind.CONNECT, "XMLHttpRequest", given[1], _traits_of(given[0]))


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
