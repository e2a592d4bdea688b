"""Folds `<link>` and `<style>` elements."""

import re
from collections.abc import Callable

from mcpfold_lint import urls
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan.document import Element

from ..emit import escape, markup
from .assets import Assets
from .styles import Folded, Styles

_ABOUT_FETCHING = ("href", "rel", "as", "type", "integrity", "crossorigin", "referrerpolicy", "disabled", "title")
_ONLY_HINTS = ("preload", "modulepreload", "prefetch", "prerender", "manifest", "icon", "mask-icon")
SHEET_URL = "data-mcpfold-href"
SWITCHED_OFF = "data-mcpfold-off"


class Links:
    def __init__(self, page: markup.Markup, styles: Styles, assets: Assets, base: str) -> None:
        self.markup = page
        self.styles = styles
        self.assets = assets
        self.base = base
        self.minify: Callable[[bytes], bytes] = lambda css: css
        self.applied: dict[str, Element] = {}
        """The stylesheets that are in the page from the start, by key."""
        self.has_switch = False
        self._preferred_title = ""

    def finished(self, css: bytes, everything: bool = False) -> bytes:
        return self.assets.fill(css.decode(), everything).encode()

    def written(self, element: Element, sheet: Folded) -> bytes:
        first = self.assets.attributes(element)
        rest = {name: value for name, value in first.items() if name in ("media", "onload")}
        texts = (escape.css(self.finished(self.minify(text), bool(element.template))) for text in sheet.sheets())
        return b"".join(markup.element("style", rest if index else first, text) for index, text in enumerate(texts))

    def _show(self, element: Element, sheet: Folded) -> None:
        element.tag, element.text = "style", sheet.whole
        if element.in_svg:
            self.markup.change(element, lambda: self.finished(sheet.whole.data, everything=True))
        else:
            self.markup.replace(element, lambda: self.written(element, sheet))

    def fold_style(self, element: Element) -> None:
        if element.get("type").lower() in ("", "text/css"):
            sheet = self.styles.fold(element.text, self.base)
            if sheet.whole.data != element.text.data:
                self._show(element, sheet)

    def fold_link(self, element: Element) -> None:
        relations, written = element.words("rel"), element.get("href").strip()
        url = urls.join(written, self.base) if written else urls.OWN_ORIGIN + "/"
        is_data = bool(url and url.startswith("data:"))
        if not url or not (self.styles.site.serves(url) or is_data):
            return
        becomes_sheet = "preload" in relations and re.search(r"rel\s*=\s*.stylesheet", element.get("onload"))
        if written and ("stylesheet" in relations or becomes_sheet):
            self._fold_sheet(element, url, relations)
        elif not is_data and any(rel in _ONLY_HINTS or rel.startswith("apple-touch") for rel in relations):
            # What a hint names is folded where it is used, and a frame has no icon or manifest.
            self.markup.remove(element)

    def _fold_sheet(self, element: Element, url: str, relations: list[str]) -> None:
        file = self.styles.site.open_tag(url, element, "href", Kind.STYLE)
        title, is_alternate = element.get("title"), "alternate" in relations
        self._preferred_title = self._preferred_title or (title if not is_alternate else "")
        is_off = "disabled" in element.attributes or (title != self._preferred_title if title else is_alternate)
        element.attributes = {k: v for k, v in element.attributes.items() if k not in _ABOUT_FETCHING}
        if is_off:
            element.attributes |= {SWITCHED_OFF: element.get("media"), "media": "not all"}
            self.has_switch = True
        if not element.template:
            self.applied.setdefault(file.key, element)
        self._show(element, self.styles.fold_file(file, f"<link> in {element.document.source.path}"))
