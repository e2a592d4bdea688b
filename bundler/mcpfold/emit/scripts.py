"""The last step for the page's code. It comes after the scan, and leaves what the code loads as it was."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from mcpfold_lint.scan import html
from mcpfold_lint.scan.document import Document, Element
from mcpfold_lint.scan.js.tree import Role, Script
from mcpfold_lint.scan.page import Page
from mcpfold_lint.source import Source

from . import address, escape
from .draft import Tag


def shipped(script: Script, has_own_location: bool) -> Source:
    """A script's code as it goes between its tags."""
    return escape.script(script, address.edits(script) if has_own_location else ())


def reading_location(
    page: Page, document: Document, tags: Mapping[Element, Tag | None]
) -> Iterator[tuple[Element, Tag]]:
    """The further tags to write anew for their `location`: those with handlers, and scripts that were left alone."""
    scanned = {script.source: script for script in page.scripts}
    for original in document.elements:
        tag = tags.get(original, Tag(original))
        if tag is None:
            continue
        element = tag.element
        if handlers := dict(_rewritten_handlers(element)):
            element = replace(element, attributes={**element.attributes, **handlers})
        is_left_alone = original.tag == "script" and element.stated_text is None and original.text in scanned
        if is_left_alone and address.edits(scanned[original.text]):
            element = replace(element, stated_text=original.text)
        if element is not tag.element:
            yield original, tag._replace(element=element)


def _rewritten_handlers(element: Element) -> Iterator[tuple[str, str]]:
    for name, code in html.handlers(element):
        if edits := address.edits(Script(code, role=Role.HANDLER)):
            yield name, ("javascript:" if name == "href" else "") + code.edited(edits).data.decode()
