"""What one element loads or uses through its attributes."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from .. import urls
from ..findings import Severity
from ..folded import LATE_ATTRIBUTES
from ..loads import HOLE, Doubt, Feature, Found, Kind, Load, Trait, Use
from ..source import Source, Span
from . import attributes, css
from .document import Element

_REFRESH = re.compile(r"""[\d.\s]+[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
MAY_BE_ROUTED = Doubt("the page has a router, which may keep it in the view", Severity.NOTE)
"""Put on each link to another page. The scan of the page takes it off again if there is no router."""
_MAY_BE_HANDLED = Doubt("a script may handle it", Severity.NOTE)
_HANDLES = re.compile(r"click|submit|^(data-)?hx-|^data-(bs-)?toggle")


class AttributeUrl(NamedTuple):
    name: str
    slot: attributes.Slot
    url: str
    span: Span
    """Within the attribute's value."""


def attribute_urls(element: Element) -> Iterator[AttributeUrl]:
    for name in attributes.url_names(element.tag):
        if name in element.attributes and not (element.tag == "script" and (name != "src") != element.in_svg):
            value = element.value(name)
            for start, end in attributes.url_ranges(name, value.data):
                url = value.data[start:end].decode(errors="replace")
                if slot := attributes.slot(element.tag, name, element.attributes, url):
                    yield AttributeUrl(name, slot, url, value.span(start, end))


def attribute_sheets(element: Element) -> Iterator[tuple[str, css.Sheet]]:
    for name in attributes.CSS_VALUED:
        if "(" in element.get(name):
            yield name, css.Sheet(element.value(name))


def handlers(element: Element) -> Iterator[tuple[str, Source]]:
    """The code in event handler attributes and `javascript:` links."""
    for name, value in element.attributes.items():
        if name.startswith("on") and name.isalpha() and value:
            yield name, element.value(name)
        elif name == "href" and value.lower().startswith("javascript:"):
            yield name, element.value(name).edited([(0, len("javascript:"), b"")])


def _doubt(element: Element, name: str) -> Doubt | None:
    if element.tag == "img" and name == "src" and re.search(r"\dw\b|\b1x\b|^\S+$", element.get("srcset")):
        return Doubt("browsers use srcset in its place", Severity.NOTE)
    if element.tag == "track" and "default" not in element.attributes:
        return Doubt("it is fetched only once the track is turned on")
    if element.tag == "link" and "disabled" in element.attributes:
        return Doubt("it is fetched only once the sheet is enabled")
    return None


def leads_to_a_page_of_the_site(link: str) -> bool:
    return urls.is_relative(link) and link.strip()[:1] not in ("", "#", HOLE)


def _submits_to_the_frame(form: Element) -> bool:
    stays = form.get("method").lower() == "dialog" or form.get("target") not in ("", "_self")
    return bool(form.get("action")) and urls.scheme_of(form.get("action")) in ("", "http", "https") and not stays


def _view_exit(element: Element, name: str) -> Use:
    is_handled = element.tag == "form" or any(map(_HANDLES.search, element.attributes))
    doubt = _MAY_BE_HANDLED if is_handled else MAY_BE_ROUTED
    return Use(Feature.VIEW_EXIT, element.get(name).strip(), element.value(name).span(), doubt)


def _navigation(element: Element) -> Iterator[Use]:
    link = element.get("href").strip()
    if element.tag in ("a", "area") and "download" in element.attributes:
        if leads_to_a_page_of_the_site(link):
            yield _view_exit(element, "href")._replace(feature=Feature.DOWNLOAD)
    elif element.tag in ("a", "area") and link:
        if link.startswith("#"):
            is_handled = link == "#" or "onclick" in element.attributes
            doubt = Doubt("a script may handle the click", Severity.NOTE) if is_handled else None
            yield Use(Feature.FRAGMENT_LINK, link, element.value("href").span(), doubt)
        elif element.get("target").lower() == "_blank":
            yield Use(Feature.POPUP, 'target="_blank"', element.value("target").span())
        elif urls.scheme_of(link) in ("http", "https"):
            yield Use(Feature.NAVIGATION, link, element.value("href").span())
        elif leads_to_a_page_of_the_site(link) and element.get("target") in ("", "_self"):
            yield _view_exit(element, "href")
    elif element.tag == "form" and _submits_to_the_frame(element):
        yield _view_exit(element, "action")


def _late_loads(element: Element) -> Iterator[Load]:
    try:
        names = list(json.loads(element.get(LATE_ATTRIBUTES)))
    except (ValueError, TypeError):
        return
    for name in map(str, names):
        if kind := attributes.url_names(element.tag).get(name):
            yield Load(kind, "data:", f"<{element.tag} {name}>", element.span)


def _htmx_loads(element: Element) -> Iterator[Load]:
    for name, url in element.attributes.items():
        if name.removeprefix("data-") in attributes.HTMX_REQUESTS and url.strip()[:1] not in ("", "#"):
            yield Load(Kind.CONNECT, url.strip(), name, element.value(name).span(), frozenset({Trait.BY_SCRIPT}))


def scan_element(element: Element) -> Iterator[Found]:
    if not element.attributes:
        return
    for name, slot, url, span in attribute_urls(element):
        yield Load(slot.kind, url, f"<{element.tag} {name}>", span, slot.traits, _doubt(element, name))
    for name, sheet in attribute_sheets(element):
        yield from (Load(ref.kind, ref.url, f"url() in {name}", ref.span) for ref in sheet.references)
    if LATE_ATTRIBUTES in element.attributes:
        yield from _late_loads(element)
    yield from _htmx_loads(element)
    yield from _navigation(element)
    pragma = element.get("http-equiv").lower() if element.tag == "meta" else ""
    if pragma == "content-security-policy":
        yield Use(Feature.OWN_POLICY, element.get("content"), element.span)
    elif pragma == "refresh" and (match := _REFRESH.match(element.get("content"))):
        # The frame navigates, which the policy of the page around it governs.
        yield Load(Kind.FRAME, match[1], "<meta refresh>", element.value("content").span())
