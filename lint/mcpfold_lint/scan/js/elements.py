"""URLs that script puts on elements: properties, setAttribute, Object.assign and compiled JSX."""

from collections.abc import Iterator, Mapping

from ... import urls
from ...loads import HOLE, Doubt, Kind, Load, Trait
from ...media_types import likely_kind
from .. import attributes
from . import members
from .evaluate import Evaluator
from .requests import url_loads, without_bare_base_paths
from .syntax import ASSIGNMENTS, arguments, call_of, entries, literal, member_name, unwrap
from .tree import Node
from .values import Is, Values, as_text, text, union

URL_PROPERTIES = ("src", "srcset", "href", "poster", "data", "ping", "xlink:href", "imagesrcset")
_DECIDING = ("rel", "as", "type")
_MEMBER_FOLLOWS = rb"\.(?:rel|as|type|setAttribute)\b"
_MAYBE_NOT_AN_ELEMENT = Doubt("the object that gets it may not be an element")


def _attribute_loads(
    tag: str, name: str, others: Mapping[str, str], values: Values, site: Node, doubt: Doubt | None = None
) -> Iterator[Load]:
    present = tuple(value for value in values if value.kind is not Is.NOTHING)
    for value in without_bare_base_paths(as_text(present), site) if present else ():
        data = value.text.encode()
        for start, end in attributes.url_ranges(name, data):
            url = data[start:end].decode()
            if slot := attributes.slot(tag, name, others, url):
                via = f"<{tag} {name}> set by script"
                yield from url_loads(text(url, value.node), slot.kind, via, site, slot.traits, doubt)


def _other_attributes(evaluator: Evaluator, element: Node) -> dict[str, str]:
    """The rel, as and type that the same variable is given elsewhere."""
    found = {"rel": HOLE}
    if element.type != "identifier":
        return found
    for mention in evaluator.references(evaluator.scopes.binding(element), _MEMBER_FOLLOWS).nodes:
        use, name, value = mention.parent.parent, member_name(mention.parent), None
        if use.type in ASSIGNMENTS:
            value = use["right"]
        elif name == "setAttribute" and len(arguments(use)) == 2:
            name, value = literal(arguments(use)[0]), arguments(use)[1]
        if name in _DECIDING and name and value:
            choices = evaluator.texts(value)
            found[name] = choices[0].text if len(choices) == 1 else HOLE
    return found


def _set_on(
    evaluator: Evaluator, element: Node, name: str, value: Node, others: Mapping[str, str], is_element: bool
) -> Iterator[Load]:
    if name != "src":
        evaluator.glance()
    owners = evaluator.value(element)
    tags = {owner.text for owner in owners if owner.kind is Is.ELEMENT}
    named = sorted(tag for tag in tags if name in attributes.url_names(tag))
    for tag in named:
        evaluator.start_site()
        known = {**_other_attributes(evaluator, element), **others} if tag in ("link", "script", "input") else {}
        yield from _attribute_loads(tag, name, known, evaluator.value(value), value)
    # What these load depends on the tag alone, so the URL cannot tell.
    if tags - {""} or name in ("data", "ping", "xlink:href"):
        return
    if tags or any(owner.kind in (Is.UNKNOWN, Is.GLOBAL) for owner in owners):
        doubt = None if tags or is_element else _MAYBE_NOT_AN_ELEMENT
        yield from _set_on_some_element(name, evaluator.value(value), value, doubt)


def _set_on_some_element(name: str, values: Values, site: Node, doubt: Doubt | None) -> Iterator[Load]:
    """The tag is unknown, so the URL has to say what it is."""
    for value in without_bare_base_paths(values, site):
        kind = likely_kind(value.text)
        if name.endswith("href"):
            if kind is Kind.STYLE:
                yield from url_loads((value,), kind, "href set by script", site, doubt=doubt)
        elif name != "src":
            yield from _attribute_loads("video" if name == "poster" else "img", name, {}, (value,), site, doubt)
        elif kind or (urls.is_relative(value.text) and doubt is None):
            yield from url_loads((value,), kind or Kind.IMAGE, "src set by script", site, doubt=doubt)
        else:
            guess = doubt or Doubt("the element may be an image, a player or a frame")
            yield from url_loads((value,), Kind.IMAGE, "src set by script", site, {Trait.ANY_ELEMENT}, guess)


def property_write(evaluator: Evaluator, member: Node) -> Iterator[Load]:
    assignment = member.parent
    if assignment.type in ASSIGNMENTS and assignment["left"] is member and assignment.operator != "+=":
        name, element = (member_name(member) or "").lower(), unwrap(member["object"])
        if name == "baseval" and member_name(element) == "href":
            name, element = "href", element["object"]
        yield from _set_on(evaluator, element, name, assignment["right"], {}, is_element=False)


def attribute_write(evaluator: Evaluator, member: Node) -> Iterator[Load]:
    call = call_of(member)
    given = arguments(call)[-2:] if call else []
    name = (literal(given[0]) or "").lower() if len(given) == 2 else ""
    if name in URL_PROPERTIES:
        yield from _set_on(evaluator, unwrap(member["object"]), name, given[1], {}, is_element=True)


def _literal_entries(evaluator: Evaluator, properties: Node) -> tuple[dict[str, Node], dict[str, str]]:
    written = {name.lower().replace("xlinkhref", "xlink:href"): value for name, value in entries(properties) if name}
    return written, {name: evaluator.texts(written[name])[0].text for name in _DECIDING if name in written}


def assigned_properties(evaluator: Evaluator, member: Node) -> Iterator[Load]:
    """`Object.assign(element, { src })`."""
    given = arguments(member.parent) if member.parent.type == "call_expression" else []
    for properties in (argument for argument in given[1:] if argument.type == "object"):
        if any(name in URL_PROPERTIES for name, _ in entries(properties)):
            written, others = _literal_entries(evaluator, properties)
            for name in sorted(written.keys() & URL_PROPERTIES):
                if any(owner.kind is Is.ELEMENT for owner in evaluator.value(given[0])):
                    yield from _set_on(evaluator, given[0], name, written[name], others, is_element=True)


def element_factory(evaluator: Evaluator, tag_node: Node) -> Iterator[Load]:
    """`jsx("img", { src })`, under whatever name the factory goes."""
    given = tag_node.parent.children if tag_node.parent.type == "arguments" else []
    tag = (literal(tag_node) or "").lower()
    if len(given) < 2 or given[0] is not tag_node or given[1].type != "object":
        return
    written, others = _literal_entries(evaluator, given[1])
    spreads = [
        value.children[0] for name, value in entries(given[1]) if name is None and value.type == "spread_element"
    ]
    for name in attributes.url_names(tag):
        if name in written:
            yield from _attribute_loads(tag, name, others, evaluator.value(written[name]), written[name])
        elif spreads and name == "src":
            values = union(members.read(evaluator, evaluator.value(spread), name) for spread in spreads)
            yield from _attribute_loads(tag, name, others, values, given[1])


def compiled_template(evaluator: Evaluator, name_node: Node) -> Iterator[Load]:
    """Angular lists an element's attributes as `["src", "a.png", "alt", ""]`."""
    items = name_node.parent.children if name_node.parent.type == "array" else []
    if name_node in items[:-1:2] and name_node.parent.parent.type == "array":
        value = items[items.index(name_node) + 1]
        if likely_kind(literal(value) or "") or not urls.is_relative(literal(value) or ""):
            doubt = Doubt("it looks like an attribute in a compiled template")
            yield from _set_on_some_element("src", evaluator.value(value), value, doubt)
