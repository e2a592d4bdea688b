"""Follows a chain of scripts, each of which loads the next, without a scan of the whole page for each link."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from mcpfold_lint.errors import Error
from mcpfold_lint.folded import Embedded
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.page import scan_page
from mcpfold_lint.source import Source

from . import traced
from .cargo import Cargo, Carried, Way, carry
from .graph import Graph
from .job import Job
from .modules import Modules
from .wanted import Wanted, is_the_users_request

ROUNDS_THAT_SHOW_ONE = 3


def _scripts_loaded_by(job: Job, graph: Graph, items: Iterable[Carried]) -> list[Wanted]:
    code = {item.file.key: ("script", item.code) for item in items if item.way is Way.SCRIPT and item.code}
    page = scan_page(
        Document(Source("", b"")), Embedded(graph.base, code=code, asset_base=graph.asset_base), job.parsed
    )
    wanted = traced.files_loaded(job.site, page, page.requested, frozenset())
    scripts = (each for each in wanted if each.kind is Kind.SCRIPT and job.site.is_local(each.url))
    return [each for each in scripts if is_the_users_request(job.site, each)]


def followed(
    job: Job,
    graph: Graph,
    modules: Modules,
    cargo: Cargo,
    latest: Sequence[Wanted],
    asked_for_with: Callable[[Cargo], Iterable[Wanted]],
) -> Cargo:
    """The cargo with the scripts that the `latest` requests lead to.

    Each is scanned alone, which is only a forecast: the rest of the page may switch its load off. So they are taken
    only if a scan of the page that holds them all finds the same requests.
    """
    items, added = dict(cargo.items), [cargo.items[each.identity] for each in latest]
    foreseen: set[Wanted] = set()
    # An error that is real comes again, when the page's own scan gets that far.
    with suppress(Error):
        while wanted := Cargo(items).lacking(_scripts_loaded_by(job, graph, added)):
            links = carry(job, graph, modules, Cargo(), wanted).items
            items |= links
            added = list(links.values())
            foreseen.update(wanted)
        if foreseen and foreseen.issubset(asked_for_with(longer := Cargo(items))):
            return longer
    return cargo
