"""Which elements the DOM's own properties and methods give."""

import re

from ... import urls
from ..attributes import url_names
from ..document import Element
from .evaluation import Evaluation
from .syntax import ASSIGNMENTS, MEMBERS, arguments, callee, callee_name, member_name
from .tree import Node
from .values import Is, Value, Values, union

FINDERS = (
    *("getElementById", "querySelector", "closest"),
    *("querySelectorAll", "getElementsByTagName", "getElementsByClassName", "getElementsByName"),
)
_OF_THE_DOCUMENT = {
    **{name: Value(Is.ELEMENT, name) for name in ("body", "head")},
    "documentElement": Value(Is.ELEMENT, "html"),
    "currentScript": Value(Is.ELEMENT, "script"),
    "activeElement": Value(Is.ELEMENT),
    **{f"{tag}s": Value(Is.ELEMENTS, tag) for tag in ("script", "embed", "form")},
    "images": Value(Is.ELEMENTS, "img"),
    "links": Value(Is.ELEMENTS, "a"),
}
# No other kind of object has properties of these names.
_ALWAYS_AN_ELEMENT = (
    *("firstElementChild", "lastElementChild", "nextElementSibling", "previousElementSibling"),
    *("parentElement", "currentTarget"),
)
_RELATIVES = ("firstChild", "lastChild", "nextSibling", "previousSibling", "parentNode")
_SWITCHED = ((Is.ELEMENT, "img", "src"), (Is.ELEMENT, "link", "href"))
_LAST_TAG = re.compile(r"(?:^|[\s>+~])([a-zA-Z][\w-]*)(?:[.#:\[][^\s>+~,]*)?$")
_SELECTOR_LIST = re.compile(r"(?:[^,(]|\([^()]*\))*,")
_META_BY_NAME = re.compile(r"""meta\[name=["']?([^"'\]]+)["']?\]""")
_LONGEST_QUERY = 200


def _written_in_markup(owner: Value, element: Element, name: str) -> Value | None:
    """Templates on a server hand a page its settings in `data-` attributes, `<meta>` tags and blocks of JSON."""
    if owner.kind is Is.DATASET:
        return attribute(element, "data-" + re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", name))
    if name == "dataset":
        return Value(Is.DATASET, element=element)
    if element.tag == "script" and name in ("textContent", "innerText", "innerHTML", "text"):
        return Value(Is.TEXT, element.text.data.decode(errors="replace"))
    return attribute(element, name) if (element.tag, name) == ("meta", "content") else None


def attribute(element: Element, name: str) -> Value | None:
    """An empty one is there for a script to fill in, so its value is unknown."""
    is_setting = name.startswith("data-") or name == "content"
    return Value(Is.TEXT, element.get(name)) if is_setting and element.get(name) else None


def first_url(owner: Value, name: str) -> str:
    """The local file that an image or a stylesheet starts with, from which a script may derive the name of another."""
    element = owner.element
    if element is None or (owner.kind, owner.text, name) not in _SWITCHED:
        return ""
    url = element.get(f"data-mcpfold-{name}") or element.node.attributes.get(name) or ""
    return url if urls.is_relative(url) else ""


def member(owner: Value, name: str) -> Value | None:
    if owner.kind is Is.GLOBAL and owner.text == "document":
        return _OF_THE_DOCUMENT.get(name)
    if owner.element and (written := _written_in_markup(owner, owner.element, name)):
        return written
    if owner.kind is Is.ELEMENTS:
        return None if name == "length" else Value(Is.ELEMENT, owner.text)
    if owner.kind is Is.EVENT and name in ("target", "currentTarget"):
        # The event may have bubbled up to the element that listens, unless that is one that loads.
        return Value(Is.ELEMENT, owner.text if "src" in url_names(owner.text) else "")
    if owner.kind is Is.ELEMENT and name in ("children", "childNodes"):
        return Value(Is.ELEMENTS)
    is_element = name in _ALWAYS_AN_ELEMENT or (owner.kind is Is.ELEMENT and name in _RELATIVES)
    return Value(Is.ELEMENT) if is_element else None


def found(evaluator: Evaluation, method: str, query: str) -> Values:
    """What one of `FINDERS` gives."""
    document = evaluator.document
    selector = {"getElementsByClassName": f".{query}", "getElementsByName": f'[name="{query}"]'}.get(method, query)
    if method == "getElementById" or (method == "querySelector" and re.fullmatch(r"#[\w-]+", query)):
        element = document.ids.get(query.removeprefix("#"))
        return (Value(Is.ELEMENT, element.tag_for_scripts if element else "", element=element),)
    if method == "querySelector" and (meta := _META_BY_NAME.fullmatch(query)):
        named = (each for each in document.elements if each.tag == "meta" and each.get("name") == meta[1])
        return (Value(Is.ELEMENT, "meta", element=next(named, None)),)
    # In a list of selectors, the last one does not speak for the others.
    if not _SELECTOR_LIST.match(selector) and (last := _LAST_TAG.search(selector[-_LONGEST_QUERY:])):
        tags = [last[1].lower()]
    elif re.fullmatch(r"\.[\w-]+", selector):
        tags = evaluator.tags_by_class.get(selector[1:], [])
    else:
        tags = document.select(selector[:_LONGEST_QUERY]) or []
    if method in ("querySelector", "closest"):
        return (Value(Is.ELEMENT, tags[0] if tags else ""),)
    return union([[Value(Is.ELEMENTS, tag) for tag in tags or [""]]])


def listened_to(function: Node) -> Node | None:
    """The `x` of `x.onerror = function` or `x.addEventListener("error", function)`."""
    parent = function.parent
    if parent.type in ASSIGNMENTS and (member_name(parent["left"]) or "").startswith("on"):
        return parent["left"]["object"]
    call = parent.parent
    if parent.type == "arguments" and callee_name(call) == "addEventListener" and callee(call).type in MEMBERS:
        return callee(call)["object"] if function in arguments(call)[1:2] else None
    return None
