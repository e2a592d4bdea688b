"""Refuses a page that is still a server's template."""

import re

from mcpfold_lint.errors import InputError
from mcpfold_lint.scan import html
from mcpfold_lint.scan.document import Document, Element
from mcpfold_lint.source import Span

# Vue and Handlebars use {{ }} in the browser, so in text only what Jinja and Django alone write counts.
_STATEMENT = re.compile(
    rb"\{%[-+]?\s*(?:block|extends|for|from|if|import|include|load|macro|set|static|url|with)\b[^%]*%\}"
    rb"|\{\{[^{}]*(?:\|\s*(?:safe|tojson)\b|\burl_for\()[^{}]*\}\}"
)
_PLACEHOLDER = re.compile(rb"\{\{.*?\}\}|\{%.*?%\}")
_SHOWN_OR_INERT = ("code", "noscript", "pre", "script", "template", "textarea", "xmp")
_RENDER_IT = "Render it first, and fold the result with mcpfold.build_html(text, root=FOLDER)."


def refuse_template(document: Document) -> None:
    if b"{{" not in document.source.data and b"{%" not in document.source.data:
        return
    for element in document.elements:
        if not element.template and (at := _placeholder_in_url(element) or _statement_in_text(element)):
            raise InputError(f"{document.source.path} is a template that has not been rendered", at, _RENDER_IT)


def _placeholder_in_url(element: Element) -> Span | None:
    """Only where no library in the page could fill it in before the browser asks for it."""
    pattern = _PLACEHOLDER if element.tag in ("script", "link") else _STATEMENT
    values = (element.value(found.name) for found in html.attribute_urls(element))
    return next((value.span(*match.span()) for value in values if (match := pattern.search(value.data))), None)


def _statement_in_text(element: Element) -> Span | None:
    match = _STATEMENT.search(element.written_text.data)
    node = element.node if match else None
    while node is not None and node.tag not in _SHOWN_OR_INERT:
        node = node.parent
    if match is None or node is not None:
        return None
    start = max(element.document.source.data.find(match[0]), 0)
    return element.document.source.span(start, start + len(match[0]))
