"""States what becomes of each tag, keeping when each script runs and which stylesheets apply."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from mcpfold_lint import folded, urls
from mcpfold_lint.scan.document import Document, Element
from mcpfold_lint.source import Source

from ..discover.beside import may_read_own_url
from ..discover.cargo import Cargo
from ..discover.graph import ClassicTag, Graph, ModuleTag, SheetTag
from ..discover.modules import Modules, Program
from ..discover.stylesheet import Stylesheet
from ..link.request import LAZY_SHEET
from . import markup
from .draft import Draft, Tag

_ABOUT_FETCHING = ("href", "integrity", "crossorigin", "referrerpolicy")
_OF_A_SCRIPT_FILE = (*_ABOUT_FETCHING, "src", "xlink:href", "charset", "defer", "async")
_OF_A_LINK = (*_ABOUT_FETCHING, "rel", "as", "type", "disabled", "title")
_FIRE_LOAD = b'.dispatchEvent(new Event("load"))'
_FIRE_LOAD_OF_PREVIOUS = b"{const s=document.currentScript,p=s.previousSibling;s.remove();p%b}" % _FIRE_LOAD
# A copy runs in the tag's place, even if that has left the page. Listeners stay behind, so both are told of the load.
_RUN_DEFERRED = (
    b'const o=__mcpfold.deferred.shift(),n=document.createElement("script");'
    b'for(const a of o.attributes)a.name=="type"||n.setAttributeNode(a.cloneNode());n.text=o.text;'
    b"o.isConnected?o.replaceWith(n):document.head.appendChild(n).remove();"
    b"o.onload=null;for(const s of[n,o])s%b" % _FIRE_LOAD
)
_QUEUE_DEFERRED = b"((globalThis.__mcpfold??={}).deferred??=[]).push(m.previousSibling);"


def state_edits(graph: Graph, frames: Mapping[Element, bytes], modules: Modules, cargo: Cargo) -> Draft:
    """`frames` has the folded page of each frame that gets one."""
    edited = {element: replace(element, attributes=attributes) for element, attributes in graph.attributes.items()}
    tags: dict[Element, Tag | None] = {original: Tag(element) for original, element in edited.items()}
    for classic in graph.classics:
        if classic.code is not classic.element.text or classic.is_deferred:
            tags[classic.element] = _classic(edited.get(classic.element, classic.element), classic, graph.base)
    for number, module in enumerate(tag for tag in graph.modules if tag.entry):
        element = edited.get(module.element, module.element)
        tags[module.element] = _module(element, module, modules.by_tag[module.element], number)
    for sheet in graph.sheets:
        tags[sheet.element] = _sheet(edited.get(sheet.element, sheet.element), sheet)
    for original, html in frames.items():
        frame = edited.get(original, original)
        kept = frame.attributes if "srcdoc" in frame.attributes else _without(frame, ("src",))
        tags[original] = Tag(replace(frame, attributes={**kept, "srcdoc": html.decode()}))
    for sprite in (sprite for sprite in graph.sprites if sprite.first_use.template):
        tags[sprite.first_use] = Tag(edited[sprite.first_use], after=sprite.markup)
    tags |= dict.fromkeys(graph.dropped)
    head_start = (_registry(graph.document, modules.registry),) if modules.registry else ()
    return Draft(graph, modules, cargo, tags, head_start, tuple(_imported_sheets(graph.document, modules)))


def _without(element: Element, names: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in element.attributes.items() if name not in names}


def _after_parsing(code: bytes, at_once: bytes = b"") -> bytes:
    """Tags that run code when `defer` would, and that leave the page as soon as they are parsed.

    An inline module waits for the end of parsing, in order with other modules, and still runs if it is removed.
    `at_once` has that module's element as `m`.
    """
    leave = b"{const s=document.currentScript,m=s.previousSibling;%bm.remove();s.remove()}" % at_once
    return markup.element("script", {"type": "module"}, code) + markup.element("script", {}, leave)


def _classic(element: Element, tag: ClassicTag, base: str) -> Tag:
    attributes, after = _without(element, _OF_A_SCRIPT_FILE if tag.file else ()), b""
    # The scanner follows URLs that a script builds on its own address.
    if tag.file and may_read_own_url(tag.code.data):
        attributes[folded.SCRIPT_URL] = (tag.file.path and urls.join(element.get("src"), base)) or tag.file.url
    if tag.is_deferred:
        attributes["type"] = folded.DEFERRED_TYPE
        after = _after_parsing(_RUN_DEFERRED, _QUEUE_DEFERRED)
    elif tag.file and "onload" in attributes:
        after = markup.element("script", {}, _FIRE_LOAD_OF_PREVIOUS)
    return Tag(replace(element, attributes=attributes, stated_text=tag.code), after=after)


def _module(element: Element, tag: ModuleTag, program: Program, number: int) -> Tag:
    attributes, after = _without(element, _OF_A_SCRIPT_FILE if tag.file else ()) | {"type": "module"}, b""
    if tag.file and "onload" in attributes:
        attributes["data-mcpfold-module"] = str(number)
        loaded = b"document.querySelector('[data-mcpfold-module=\"%d\"]')?%b" % (number, _FIRE_LOAD)
        after = _after_parsing(loaded)
    followers = tuple(_new_module(element.document, code) for code in program.followers)
    return Tag(replace(element, attributes=attributes, stated_text=program.code), followers=followers, after=after)


def _new_module(document: Document, code: Source) -> Element:
    return document.new_element("script", {"type": "module"}, code)


def _registry(document: Document, program: Program) -> Tag:
    first, *followers = (_new_module(document, code) for code in (program.code, *program.followers))
    return Tag(first, followers=tuple(followers))


def _sheet(element: Element, tag: SheetTag) -> Tag:
    attributes = _without(element, _OF_A_LINK if tag.file else ())
    if tag.is_off:
        attributes["media"] = "not all"
    return Tag(replace(element, tag="style", attributes=attributes, stated_text=tag.sheet.whole), tag.sheet)


def _imported_sheets(document: Document, modules: Modules) -> Iterator[Tag]:
    """The CSS that modules import goes at the end of the head, where Vite links it."""
    sheets: list[tuple[dict[str, str], Stylesheet]] = [({}, modules.sheet)] if modules.sheet else []
    sheets += [({"media": "not all", LAZY_SHEET: name}, sheet) for name, sheet in modules.lazy_sheets.items()]
    return (Tag(document.new_element("style", attributes, sheet.whole), sheet) for attributes, sheet in sheets)
