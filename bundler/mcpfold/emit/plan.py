"""Decides, from the scan, which files are shared and which parts of the helper the page gets."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from mcpfold_lint import folded
from mcpfold_lint.loads import Kind, Trait
from mcpfold_lint.scan.page import Page

from ..discover.assets import Asset, Placing
from ..discover.cargo import Way
from ..site.files import File
from . import helpers
from .draft import Draft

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


def make_plan(draft: Draft, page: Page) -> Plan:
    assets = (*draft.graph.assets, *draft.modules.assets, *draft.cargo.assets)
    standing_in = {asset.file.key: asset.file for asset in assets if asset.placing is Placing.STAND_IN}
    uses = Counter(asset.file.key for asset in assets if asset.placing is Placing.STAND_IN)
    table = {key: file for key, file in standing_in.items() if (uses[key] - 1) * len(file.data) > _WORTH_SHARING}
    table |= {asset.file.key: asset.file for asset in assets if asset.placing is Placing.SUPPLIED}
    forced = set(_parts_for_code(draft, page))
    if not table.keys().isdisjoint(standing_in):
        forced.add("styles")
    if any(asset.face for asset in assets):
        forced.add("fonts")
    parts = helpers.needed(page, _kinds_asked_for(draft), forced)
    embedded = replace(draft.embedded, helpers=frozenset(parts), keys=draft.embedded.keys.union(table))
    return Plan(draft, assets, table, standing_in, embedded)


def _kinds_asked_for(draft: Draft) -> set[Kind | None]:
    answered = draft.cargo.carried_as(Way.AS_IT_IS, Way.SCRIPT, Way.WORKER, Way.STYLE, Way.ALREADY_THERE)
    return {item.kind for item in answered if item.way is not Way.ALREADY_THERE or item.kind is Kind.STYLE}


def _parts_for_code(draft: Draft, page: Page) -> Iterator[str]:
    """The parts of the helper that the fold's own edits call for."""
    if any(asset.placing is Placing.DATA_URL for asset in draft.modules.assets):
        yield "inlined"
    if any(tag and folded.SCRIPT_URL in tag.element.attributes for tag in draft.tags.values()):
        yield "scripts"
    if any(tag.is_off for tag in draft.graph.sheets) and any(b"disabled" in script.data for script in page.scripts):
        yield "links"
    for item in draft.cargo.items.values():
        traits = item.wanted.traits
        if item.wanted.is_included:
            yield "fetch"
        if item.way is Way.ALREADY_THERE:
            yield "links"
        if item.way is Way.MODULE and (Trait.ON_ELEMENT in traits or Trait.MODULE not in traits):
            yield "scripts"
