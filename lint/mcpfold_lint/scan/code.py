"""Lists the scripts, stylesheets and import maps of a document, without reading them."""

from collections.abc import Iterator
from typing import NamedTuple

from .. import folded, urls
from . import css, html
from .attributes import script_type
from .document import Document, Element
from .import_map import ImportMap
from .js.tree import Role, Script, ScriptCache

_SCRIPT_TYPES = ("classic", "module", folded.DEFERRED_TYPE, "text/babel")


def is_inline_script(element: Element) -> bool:
    runs = element.tag == "script" and script_type(element.attributes) in _SCRIPT_TYPES
    return runs and "src" not in element.attributes and bool(element.text.data)


def is_inline_style(element: Element) -> bool:
    return element.tag == "style" and element.get("type").lower() in ("", "text/css")


def _scripts(document: Document, embedded: folded.Embedded) -> Iterator[tuple[Script, Element | None]]:
    for element in document.elements:
        for name, code in html.handlers(element):
            yield Script(code, role=Role.LINK if name == "href" else Role.HANDLER, owner_tag=element.tag), None
        if is_inline_script(element) and folded.HELPER not in element.attributes:
            kind, written_url = script_type(element.attributes), element.get(folded.SCRIPT_URL)
            url = (urls.join(written_url, embedded.base) or "") if written_url else ""
            role = Role.BABEL if kind == "text/babel" else Role.PAGE
            yield Script(element.text, kind == "module", url, role), element
    for key, (use, source) in embedded.code.items():
        if use != "style":
            yield Script(source, url=folded.url_of(key), role=Role.WORKER if use == "worker" else Role.PAGE), None


def scripts(document: Document, embedded: folded.Embedded, cache: ScriptCache) -> dict[Script, Element | None]:
    """Each script, with the `<script>` element whose text it is."""
    return {cache.setdefault(script.source, script): element for script, element in _scripts(document, embedded)}


def sheets(document: Document, embedded: folded.Embedded) -> dict[css.Sheet, Element | None]:
    """Each stylesheet, with the `<style>` element whose text it is."""
    inline = {css.Sheet(element.text): element for element in document.elements if is_inline_style(element)}
    return {**inline, **{css.Sheet(source): None for use, source in embedded.code.values() if use == "style"}}


class ImportMaps(NamedTuple):
    merged: ImportMap
    malformed: list[Element]


def import_maps(document: Document, base: str) -> ImportMaps:
    maps = ImportMaps(ImportMap(), [])
    for element in document.elements:
        if element.tag == "script" and script_type(element.attributes) == "importmap":
            try:
                maps.merged.add(element.text.data, base)
            except (ValueError, RecursionError):
                maps.malformed.append(element)
    return maps
