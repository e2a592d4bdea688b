"""Reads a page's `<link>` and `<style>` elements."""

import re
from collections.abc import Iterator

from mcpfold_lint import urls
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan.document import Element

from ..link.toolchain import refuse_uncompiled_css
from ..site.tagged import open_tagged
from . import styles
from .graph import SheetTag

_ONLY_HINTS = ("preload", "modulepreload", "prefetch", "prerender", "manifest", "icon", "mask-icon")


def read_tags(setting: styles.Setting) -> Iterator[SheetTag | Element]:
    """The stylesheets that folding changes. A bare element is one to drop."""
    site, preferred_title = setting.job.site, ""
    for element in setting.document.elements:
        if element.tag == "style" and element.get("type").lower() in ("", "text/css"):
            refuse_uncompiled_css(element.text, site)
            sheet = styles.fold_text(setting, element.text)
            if sheet.whole.data != element.text.data:
                yield SheetTag(element, None, sheet)
        if element.tag != "link":
            continue
        relations, written = element.words("rel"), element.get("href").strip()
        url = (urls.join(written, setting.base) if written else urls.OWN_ORIGIN + "/") or ""
        becomes_sheet = "preload" in relations and re.search(r"rel\s*=\s*.stylesheet", element.get("onload"))
        if written and ("stylesheet" in relations or becomes_sheet) and (site.serves(url) or url.startswith("data:")):
            title, is_alternate = element.get("title"), "alternate" in relations
            preferred_title = preferred_title or (title if not is_alternate else "")
            is_off = "disabled" in element.attributes or (title != preferred_title if title else is_alternate)
            file = open_tagged(site, url, element, "href", Kind.STYLE)
            sheet = styles.fold_file(setting, file, f"<link> in {setting.document.source.path}")
            yield SheetTag(element, file, sheet, is_off)
        elif site.serves(url) and any(rel in _ONLY_HINTS or rel.startswith("apple-touch") for rel in relations):
            # What a hint names is folded where it is used, and a frame has no icon or manifest.
            yield element
