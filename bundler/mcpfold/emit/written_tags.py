"""Keeps the URLs of folded tags as they were written, in attributes that the helper reads back to scripts."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from mcpfold_lint.scan.document import Element

from .draft import Draft, Tag

LINKED_SHEET = "data-mcpfold-sheet"
"""On a `<style>` that the helper gives to the `<link>` before it."""
_URL_ATTRIBUTES = ("src", "srcset", "href", "poster")
# An inline classic script ignores these, and loaders look for them: React finds its own by `script[async]`.
_INERT_ON_CLASSIC_SCRIPTS = ("async", "defer", "crossorigin")
_ICONS_AND_MANIFESTS = frozenset({"icon", "apple-touch-icon", "mask-icon", "manifest"})


def with_changed_urls(draft: Draft) -> list[Element]:
    """The elements, as written, whose URLs the fold has taken away or replaced."""
    return [original for original, tag in draft.tags.items() if _marks(original, tag)]


def marked(draft: Draft, tag_names: frozenset[str]) -> Iterator[tuple[Element, Tag]]:
    """What becomes of those elements instead, for the kinds of tag that scripts may look at."""
    for original in with_changed_urls(draft):
        if original.tag in tag_names and (tag := _marked(original, draft.tags[original])):
            yield original, tag


def _marks(original: Element, tag: Tag | None) -> dict[str, str]:
    folded = tag.element.attributes if tag else {}
    written = {name: url for name in _URL_ATTRIBUTES if (url := original.get(name)) and not url.startswith("data:")}
    return {f"data-mcpfold-{name}": url for name, url in written.items() if folded.get(name) != url}


def _marked(original: Element, tag: Tag | None) -> Tag | None:
    marks = _marks(original, tag)
    if original.tag == "base" or (tag is None and _ICONS_AND_MANIFESTS.intersection(original.words("rel"))):
        return Tag(_idle(original, marks))
    if tag is None:
        return None
    if original.tag == "link":
        # The helper cannot reach into a template to join the two.
        return None if original.template else _link_and_sheet(_idle(original, marks), tag)
    is_classic = original.tag == "script" and tag.element.get("type") != "module"
    kept = {
        name: original.get(name) for name in _INERT_ON_CLASSIC_SCRIPTS if is_classic and name in original.attributes
    }
    return tag._replace(element=replace(tag.element, attributes={**tag.element.attributes, **kept, **marks}))


def _idle(original: Element, marks: Mapping[str, str]) -> Element:
    """With no `href`, a `<link>` or a `<base>` does nothing."""
    rest = {name: value for name, value in original.attributes.items() if name != "href"}
    return replace(original, attributes={**rest, **marks})


def _link_and_sheet(link: Element, tag: Tag) -> Tag:
    media = {"media": tag.element.get("media")} if tag.element.get("media") else {}
    return tag._replace(element=link, followers=(replace(tag.element, attributes={LINKED_SHEET: "", **media}),))
