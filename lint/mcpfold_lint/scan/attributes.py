"""Which attributes hold URLs. Markup, DOM properties, JSX and the bundler all use this one table."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..loads import HOLE, Kind, Trait
from ..media_types import likely_kind

SRCSET_NAMES = ("srcset", "imagesrcset")
SCRIPT_TYPES = re.compile(r"(text|application)/(x-)?(java|ecma|j|live)script(1\.[0-5])?|")
CSS_VALUED = ("style", "fill", "stroke", "filter", "mask", "clip-path", "cursor")
HTMX_REQUESTS = ("hx-get", "hx-post", "hx-put", "hx-patch", "hx-delete", "sse-connect", "ws-connect")
"""htmx requests the URL in each of these, on any element, and with or without `data-` before the name."""

_KINDS = {
    "a": {"ping": Kind.CONNECT},
    "area": {"ping": Kind.CONNECT},
    "audio": {"src": Kind.MEDIA},
    "base": {"href": Kind.BASE},
    "embed": {"src": Kind.OBJECT},
    "feimage": {"href": Kind.IMAGE, "xlink:href": Kind.IMAGE},
    "frame": {"src": Kind.FRAME},
    "iframe": {"src": Kind.FRAME},
    "image": {"href": Kind.IMAGE, "xlink:href": Kind.IMAGE},
    "img": {"src": Kind.IMAGE, "srcset": Kind.IMAGE},
    "input": {"src": Kind.IMAGE},
    "link": {"href": Kind.STYLE, "imagesrcset": Kind.IMAGE},
    "object": {"data": Kind.OBJECT},
    "script": {"src": Kind.SCRIPT, "href": Kind.SCRIPT, "xlink:href": Kind.SCRIPT},
    "source": {"src": Kind.MEDIA, "srcset": Kind.IMAGE},
    "track": {"src": Kind.MEDIA},
    "use": {"href": Kind.IMAGE, "xlink:href": Kind.IMAGE},
    "video": {"src": Kind.MEDIA, "poster": Kind.IMAGE},
    **{tag: {"background": Kind.IMAGE} for tag in ("body", "table", "thead", "tbody", "tr", "td", "th")},
}
_PRELOADS = {
    "script": Kind.SCRIPT,
    "style": Kind.STYLE,
    "image": Kind.IMAGE,
    "font": Kind.FONT,
    "fetch": Kind.CONNECT,
    "json": Kind.CONNECT,
    "track": Kind.MEDIA,
}
_CANDIDATE = re.compile(rb"[\s,]*(\S*[^\s,])(?:,+|((?:[^,(]|\([^)]*\)?)*))")


class Slot(NamedTuple):
    kind: Kind
    traits: frozenset[Trait] = frozenset()


def script_type(attributes: Mapping[str, str]) -> str:
    """`classic`, `module`, `importmap`, or the type of a data block."""
    written = attributes.get("type", "").strip().lower()
    if SCRIPT_TYPES.fullmatch(written) or HOLE in written:
        return "nomodule" if "nomodule" in attributes else "classic"
    return written


def _link_slot(attributes: Mapping[str, str], url: str) -> Slot | None:
    relations = attributes.get("rel", "").lower().split()
    hint = frozenset({Trait.HINT})
    if "stylesheet" in relations:
        return Slot(Kind.STYLE)
    if "modulepreload" in relations:
        return Slot(Kind.SCRIPT, hint)
    if "preload" in relations:
        kind = _PRELOADS.get(attributes.get("as", "").lower())
        return Slot(kind, hint) if kind else None
    if "prefetch" in relations:
        return Slot(Kind.PREFETCH, hint)
    if any(relation == "icon" or relation.startswith("apple-touch-icon") for relation in relations):
        return Slot(Kind.IMAGE, hint | {Trait.REMOTE_ONLY})
    unknown = not relations or HOLE in relations[0]
    return Slot(Kind.STYLE) if unknown and "rel" in attributes and likely_kind(url) is Kind.STYLE else None


def slot(tag: str, name: str, attributes: Mapping[str, str], url: str) -> Slot | None:
    """What the attribute loads on an element with these other attributes, if anything."""
    kind = _KINDS.get(tag, {}).get(name)
    if kind is None:
        return None
    if tag == "link" and name == "href":
        return _link_slot(attributes, url)
    if tag == "script":
        modes = {"classic": Slot(kind), "module": Slot(kind, frozenset({Trait.MODULE, Trait.ON_ELEMENT}))}
        return modes.get(script_type(attributes))
    if tag == "input" and attributes.get("type", "").lower() != "image":
        return None
    if tag == "use":
        return Slot(kind, frozenset({Trait.SAME_ORIGIN}))
    return Slot(kind, frozenset({Trait.NOT_UPGRADED} if name in SRCSET_NAMES else ()))


def url_names(tag: str) -> Mapping[str, Kind]:
    return _KINDS.get(tag, {})


def url_ranges(name: str, value: bytes) -> Iterator[tuple[int, int]]:
    """Where the URLs lie in an attribute's value."""
    if name in SRCSET_NAMES:
        yield from (match.span(1) for match in _CANDIDATE.finditer(value))
    elif name == "ping":
        yield from (match.span() for match in re.finditer(rb"\S+", value))
    elif (url := value.strip()) and not url.startswith(b"#"):
        start = len(value) - len(value.lstrip())
        yield start, start + len(url)
