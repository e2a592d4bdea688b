"""Decides, from the scan, which files are shared and which parts of the helper the page gets."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from mcpfold_lint import folded
from mcpfold_lint.loads import HOLE, Kind, Trait
from mcpfold_lint.scan.document import Element
from mcpfold_lint.scan.page import Page

from ..discover.assets import Asset, Placing
from ..discover.cargo import Way
from ..site.files import File
from . import parts, scripts, written_tags
from .draft import Draft, Tag
from .helpers import HelperPart

# Sharing a file takes the helper script, so repeats smaller than that are cheaper left as they are.
_WORTH_SHARING = 3_000


@dataclass(frozen=True, eq=False)
class Plan:
    draft: Draft
    assets: tuple[Asset, ...]
    table: Mapping[str, File]
    """The files that the helper supplies at run time."""
    standing_in: Mapping[str, File]
    """The files that have stand-ins in markup or CSS. Those that are not in the table become `data:` URLs."""
    embedded: folded.Embedded
    parts: frozenset[HelperPart]
    tags: Mapping[Element, Tag | None]
    """The draft's, with what those parts need of them."""


def make_plan(draft: Draft, page: Page) -> Plan:
    assets = (*draft.graph.assets, *draft.modules.assets, *draft.cargo.assets)
    standing_in = {asset.file.key: asset.file for asset in assets if asset.placing is Placing.STAND_IN}
    uses = Counter(asset.file.key for asset in assets if asset.placing is Placing.STAND_IN)
    table = {key: file for key, file in standing_in.items() if (uses[key] - 1) * len(file.data) > _WORTH_SHARING}
    table |= {asset.file.key: asset.file for asset in assets if asset.placing is Placing.SUPPLIED}
    forced = set(_parts_for_code(draft, page))
    if not table.keys().isdisjoint(standing_in):
        forced.add(HelperPart.SHARED)
    if any(asset.face for asset in assets):
        forced.add(HelperPart.FONTS)
    helper = parts.choose(page, _kinds_asked_for(draft), forced, written_tags.with_changed_urls(draft))
    tags = {**draft.tags, **dict(written_tags.marked(draft, helper.marked_tags))}
    if HelperPart.LOCATION in helper.parts:
        tags |= dict(scripts.reading_location(page, draft.graph.document, tags))
    embedded = replace(draft.embedded, helpers=helper.parts, keys=draft.embedded.keys.union(table))
    return Plan(draft, assets, table, standing_in, embedded, helper.parts, tags)


def _kinds_asked_for(draft: Draft) -> set[Kind | None]:
    answered = draft.cargo.carried_as(Way.AS_IT_IS, Way.SCRIPT, Way.WORKER, Way.STYLE, Way.ALREADY_THERE)
    return {item.kind for item in answered if item.way is not Way.ALREADY_THERE or item.kind is Kind.STYLE}


def _parts_for_code(draft: Draft, page: Page) -> Iterator[HelperPart]:
    """The parts of the helper that the fold's own edits call for."""
    # An imported image became a data: URL, and a fetch of an unknown URL may be for that.
    has_data_url = any(asset.placing is Placing.DATA_URL for asset in draft.modules.assets)
    if has_data_url and any(load.kind is Kind.CONNECT and load.url.startswith(HOLE) for load in page.requested):
        yield HelperPart.FETCH
    for item in draft.cargo.items.values():
        traits = item.wanted.traits
        if item.wanted.is_included:
            yield HelperPart.FETCH
        if item.way is Way.ALREADY_THERE:
            yield HelperPart.LINKS
        if item.way is Way.MODULE and (Trait.ON_ELEMENT in traits or Trait.MODULE not in traits):
            yield HelperPart.SCRIPTS
