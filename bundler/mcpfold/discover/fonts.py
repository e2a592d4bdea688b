"""Reads `@font-face` rules, which leave the CSS: most hosts block a `data:` font, but not one made from bytes."""

import re

from mcpfold_lint import urls
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan import css

from ..site.files import File, Site
from .assets import Face


def best_font(site: Site, sources: list[css.Reference], base: str) -> File | None:
    """Of a rule's sources, the best format that can be embedded."""
    usable = [(source, urls.join(source.url, base) or "") for source in sources if source.font_rank is not None]
    ours = [(source, url) for source, url in usable if url.startswith("data:") or site.serves_to(base, url)]
    if not ours:
        return None
    ours.sort(key=lambda choice: choice[0].font_rank or 0)
    source, url = next((choice for choice in ours if not site.is_local(choice[1]) or site.find(choice[1])), ours[0])
    if url.startswith("data:"):
        return site.decode_data_url(url, source.span)
    return site.open(url, source.span, Kind.FONT, source.url)


def face_of(sheet: css.Sheet, rule: css.RuleBlock, source: css.Reference, preludes: tuple[str, ...]) -> Face:
    data = sheet.source.data
    end = sheet.block_ends.get(rule.start, len(data) + 1) - 1
    body = data[data.index(b"{", rule.start) + 1 : source.statement.start] + data[source.statement.end : end]
    descriptors = re.sub(r"(?is)/\*.*?\*/|\bsrc\s*:(?:\([^)]*\)|[^;])*", "", body.decode())
    around = [*preludes, *(outer.prelude for outer in rule.lineage())]
    conditions = tuple(prelude for prelude in around if prelude.lower().startswith(("@media", "@supports")))
    return Face(" ".join(descriptors.split()), conditions)
