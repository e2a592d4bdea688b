"""Templates for map tiles, such as `https://{s}.tiles.example/{z}/{x}/{y}.png`. A map library loads them."""

import re
from collections.abc import Iterator

from ... import urls
from ...findings import Severity
from ...loads import HOLE, Doubt, Kind, Load
from ...media_types import extension
from . import members
from .evaluate import Evaluator
from .requests import url_loads
from .syntax import MEMBERS, arguments, callee_name, key_name
from .tree import Node
from .values import Is, text

_HOLDERS = ("pair", "object", "array", "ternary_expression", "binary_expression", "parenthesized_expression")
_PLACEHOLDER = re.compile(r"\{[^{}/]*\}")
_RANGE = re.compile(r"\{(\w)-(\w)\}")
_OF_A_MAP = re.compile(r"(?i)layer|source|style|tile|map|seturl|^super$")
_VARIABLES_FOLLOWED = 2
_UNUSED = Doubt("no map seems to be given it", likely=False)
# Libraries list many providers, of which an app uses one at most.
_ONLY_LISTED = _UNUSED._replace(severity=Severity.NOTE)


def _calls_given(evaluator: Evaluator, node: Node, variables_left: int = _VARIABLES_FOLLOWED) -> Iterator[Node]:
    """The calls that are given a value, or a literal that holds it."""
    while node.parent.type in _HOLDERS or (node.parent.type in MEMBERS and node.parent["object"] is node):
        node = node.parent
    if node.parent.type == "arguments":
        yield node.parent.parent
    elif node.parent.type == "variable_declarator" and node.parent["name"].type == "identifier" and variables_left:
        for mention in evaluator.references(evaluator.scopes.binding(node.parent["name"])).nodes:
            yield from _calls_given(evaluator, mention, variables_left - 1)


def _may_make_a_layer(call: Node) -> bool:
    """It constructs something, is named for what maps have, or is compiled JSX."""
    is_jsx = len(arguments(call)) > 1 and arguments(call)[1].type == "object"
    return call.type == "new_expression" or is_jsx or bool(_OF_A_MAP.search(callee_name(call)))


def _subdomains(evaluator: Evaluator, call: Node | None) -> list[str]:
    """Leaflet's option of that name, which is a string of letters or a list."""
    options = arguments(call)[-1:] if call else []
    given = members.read(evaluator, evaluator.value(options[0]), "subdomains") if options else ()
    names = [letter for value in given if value.kind is Is.TEXT for letter in value.text]
    for listed in (value for value in given if value.kind is Is.ARRAY):
        names += [item.text if item.kind is Is.TEXT else HOLE for item in evaluator.items((listed,))]
    return names or list("abc")


def _expanded(template: str, subdomains: list[str]) -> Iterator[str]:
    # OpenLayers writes the subdomains as a range.
    if letters := _RANGE.search(template):
        subdomains = [chr(code) for code in range(ord(letters[1]), ord(letters[2]) + 1)]
        template = template.replace(letters[0], "{s}")
    for subdomain in subdomains if "{s}" in template else [""]:
        yield _PLACEHOLDER.sub(HOLE, template.replace("{s}", subdomain))


def _is_fetched(node: Node, template: str, call: Node | None) -> bool:
    """Leaflet and OpenLayers show tiles as images. MapLibre (`tiles`), deck.gl (`data`) and Cesium fetch theirs."""
    pair = node.parent.parent if node.parent.type == "array" else node.parent
    option = key_name(pair["key"]) if pair.type == "pair" else None
    is_for_cesium = call is not None and callee_name(call).endswith("ImageryProvider")
    return option in ("tiles", "data") or is_for_cesium or extension(template) in ("pbf", "mvt")


def template_loads(evaluator: Evaluator, node: Node) -> Iterator[Load]:
    """`node` is a string expression with `{z}` in it."""
    templates = [value for value in evaluator.texts(node) if "{x}" in value.text and not urls.is_relative(value.text)]
    call = next(filter(_may_make_a_layer, _calls_given(evaluator, node)), None) if templates else None
    doubt = _ONLY_LISTED if node.parent.type in ("pair", "array") else _UNUSED
    for template in templates:
        kind = Kind.CONNECT if _is_fetched(node, template.text, call) else Kind.IMAGE
        for url in _expanded(template.text, _subdomains(evaluator, call)):
            yield from url_loads(text(url, template.node), kind, "a map tile", node, doubt=None if call else doubt)
