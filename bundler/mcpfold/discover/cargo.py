"""The files that a page carries for its scripts to ask for at run time, each in the form that its use needs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from mcpfold_lint import search
from mcpfold_lint.loads import Kind, Trait
from mcpfold_lint.media_types import extension, likely_kind
from mcpfold_lint.source import Source

from ..link.linking import link
from ..link.module_text import read_script
from ..link.request import EntryPoint, Form, LinkRequest
from ..site.files import File
from . import styles
from .assets import Asset, Placing
from .graph import Graph
from .job import Job
from .modules import Modules, program
from .scripts import Resolver, classic_code
from .wanted import Wanted

_IS_MODULE = (
    rb"""(?:^|[;}\n])\s*(?:import\s*[{*"']|import\s+[\w$]+\s*(?:,|from\b)|export\s*[{*]|export\s+\w)"""
    rb"|\bimport\.meta\b"
)


class Way(Enum):
    """How a file is carried."""

    AS_IT_IS = auto()
    SCRIPT = auto()
    WORKER = auto()
    """A worker's script, or one that a worker loads."""
    STYLE = auto()
    MODULE = auto()
    """Linked with the page's modules, and registered under its key."""
    ALREADY_THERE = auto()
    """A module that is linked in, or a stylesheet that the page applies. A request for it has nothing to do."""


class Carried(NamedTuple):
    file: File
    wanted: Wanted
    way: Way
    kind: Kind | None
    code: Source | None = None
    """For a script or a stylesheet, its folded text."""
    assets: tuple[Asset, ...] = ()
    """What that text embeds."""
    wants: tuple[Wanted, ...] = ()


@dataclass(frozen=True, eq=False)
class Cargo:
    items: Mapping[object, Carried] = field(default_factory=dict)
    """By the `identity` of the request. One file may be asked for in several ways."""

    def lacking(self, wanted: Iterable[Wanted]) -> list[Wanted]:
        return [each for each in wanted if each.identity not in self.items]

    def carried_as(self, *ways: Way) -> list[Carried]:
        return [item for item in self.items.values() if item.way in ways]

    @cached_property
    def importable(self) -> tuple[File, ...]:
        return tuple({item.file.key: item.file for item in self.carried_as(Way.MODULE)}.values())

    @cached_property
    def code(self) -> Mapping[str, Carried]:
        """The one form in which each script and stylesheet ships: as a worker if it is one, or else as first asked."""
        chosen: dict[str, Carried] = {}
        for item in self.carried_as(Way.SCRIPT, Way.WORKER, Way.STYLE):
            if item.kind is Kind.WORKER or item.file.key not in chosen:
                chosen[item.file.key] = item
        return chosen

    @property
    def assets(self) -> Iterator[Asset]:
        for item in self.items.values():
            if item.way is not Way.ALREADY_THERE:
                yield Asset(
                    item.file, item.wanted.reason, Placing.INLINE if item.way is Way.MODULE else Placing.SUPPLIED
                )
        yield from (asset for item in self.code.values() for asset in item.assets)


def carry(job: Job, graph: Graph, modules: Modules, cargo: Cargo, wanted: list[Wanted]) -> Cargo:
    """The cargo, with these files too."""
    job.site.prefetch(each.url for each in wanted)
    items = dict(cargo.items)
    for each in wanted:
        if each.identity not in items:
            items[each.identity] = _carried(job, graph, modules, each)
    return Cargo(items)


def _carried(job: Job, graph: Graph, modules: Modules, wanted: Wanted) -> Carried:
    kind = wanted.kind or likely_kind(wanted.url)
    file = job.site.open(wanted.url, None, kind or Kind.CONNECT)
    plain = Carried(file, wanted, Way.AS_IT_IS, kind)
    if wanted.is_url_import and (kind is Kind.SCRIPT or extension(file.url) in ("ts", "tsx")):
        # It is a worker or a module, and takes its final form once the scanner has traced it to its use.
        return plain._replace(kind=Kind.SCRIPT)
    if kind is Kind.STYLE:
        if file.key in graph.applied_sheets:
            return plain._replace(way=Way.ALREADY_THERE)
        sheet = styles.fold_file(graph.styles, file, wanted.reason)
        return plain._replace(way=Way.STYLE, code=sheet.whole, assets=sheet.assets)
    if kind is Kind.WORKER and (search.pattern(_IS_MODULE).search(file.data) or extension(file.url) in ("ts", "tsx")):
        return _linked_worker(job, graph, plain)
    is_linked = str(file.path or file.url) in modules.sizes or str(file.path) in modules.own_paths
    if kind is Kind.SCRIPT and wanted.kind is None and is_linked and not wanted.is_included:
        # Vite preloads the chunks that it is about to import.
        return plain._replace(way=Way.ALREADY_THERE)
    if kind is not Kind.WORKER and Trait.MODULE in wanted.traits:
        return plain._replace(way=Way.MODULE)
    if kind not in (Kind.SCRIPT, Kind.WORKER):
        return plain
    if search.pattern(_IS_MODULE).search(file.data):
        return plain._replace(way=Way.MODULE)
    code = classic_code(Resolver(job, graph.base, graph.import_map), read_script(file, job.site), file.url)
    in_worker = kind is Kind.WORKER or Trait.IN_WORKER in wanted.traits
    return plain._replace(way=Way.WORKER if in_worker else Way.SCRIPT, code=code)


def _linked_worker(job: Job, graph: Graph, plain: Carried) -> Carried:
    """Linked into a classic script, since a module worker cannot start in every host that allows workers."""
    entry = EntryPoint(plain.file, plain.file.text().span(0, 0))
    result = link(LinkRequest((entry,), graph.base, Form.WORKER, graph.import_map, job.defines), job.site, job.esbuild)
    linked = program(graph, result, result.scripts[0])
    return plain._replace(way=Way.WORKER, code=linked.code, assets=linked.assets, wants=linked.wanted)
