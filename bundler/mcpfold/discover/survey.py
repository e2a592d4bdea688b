"""Looks at a page's code for the files that it asks for at run time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from mcpfold_lint.folded import Embedded, key_of
from mcpfold_lint.loads import Load
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.scan.page import Page, scan_page, scripts_of

from . import frameworks, leaflet, named, named_in_data, traced, webpack
from .cargo import Cargo, Way
from .graph import Graph
from .job import Job
from .modules import Modules
from .reach import Reach
from .wanted import Wanted, is_the_users_request


@dataclass(frozen=True, eq=False)
class Survey:
    """Of one state of the page's code. Each look is taken once, and only if it is needed."""

    job: Job
    graph: Graph
    modules: Modules
    included: frozenset[str]
    """The keys that `--include` names."""
    document: Document
    """The page, read through the fold's edits."""
    embedded: Embedded
    _named_in_files: dict[str, list[Wanted]] = field(default_factory=dict)

    def missing_before_scan(self, cargo: Cargo) -> list[Wanted]:
        """What is known without a scan comes first, so that the scan need not be repeated for it."""
        imported = [each for item in cargo.items.values() for each in item.wants]
        imported += [each for program in self.modules.programs for each in program.wanted]
        markers = leaflet.marker_images(self.job.site, (*self.graph.assets, *self.modules.assets, *cargo.assets))
        return cargo.lacking([*imported, *markers, *self._chunks])

    def missing_after_scan(self, cargo: Cargo) -> list[Wanted]:
        return cargo.lacking(self.asked_for) or cargo.lacking(self._named_in_data(cargo))

    @cached_property
    def scripts(self) -> list[Script]:
        return scripts_of(self.document, self.embedded, self.job.parsed)

    @property
    def unlinked_scripts(self) -> list[Script]:
        """Those whose syntax the link has not checked in passing."""
        linked = {code for each in self.modules.programs if each.is_linked for code in (each.code, *each.followers)}
        return [script for script in self.scripts if script.source not in linked]

    @cached_property
    def page(self) -> Page:
        return scan_page(self.document, self.embedded, self.job.parsed)

    @property
    def possible_loads(self) -> list[Load]:
        """Of data files that the page names, and that were left out because the name may be only a label."""
        in_scripts = (found for found in self._named_in_scripts if isinstance(found, Load) and found.doubt)
        return [*in_scripts, *named_in_data.possible_loads(self._reach)]

    def _allowed(self, wanted: Iterable[Wanted]) -> list[Wanted]:
        """A dropped `nomodule` script stays dropped, wherever else its name stands."""
        kept = (each for each in wanted if key_of(each.url) not in self.graph.dropped_script_keys)
        return [each for each in kept if is_the_users_request(self.job.site, each)]

    @cached_property
    def _module_urls(self) -> list[str]:
        return [self.job.site.url_of(Path(path)) for path in self.modules.own_paths if not path.endswith(".css")]

    @cached_property
    def _chunks(self) -> list[Wanted]:
        site, present = self.job.site, self.graph.script_keys.union(map(key_of, self._module_urls))
        chunks = [chunk for chunk in webpack.chunks(site, self.scripts) if key_of(chunk.url) not in present]
        return self._allowed([*chunks, *frameworks.files_of_build(site, self.document, self.scripts, present)])

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self.job.site, self.page, frozenset(map(key_of, self._module_urls)))

    @cached_property
    def _named_in_scripts(self) -> list[Wanted | Load]:
        folders = sorted({url.rpartition("/")[0] + "/" for url in self._module_urls})
        return [found for script in self.page.scripts for found in named.in_script(self._reach, script, folders)]

    @cached_property
    def asked_for(self) -> list[Wanted]:
        by_name = [found for found in self._named_in_scripts if isinstance(found, Wanted)]
        by_name = [each for each in by_name if key_of(each.url) not in self.graph.classic_keys]
        templates = [found for found in self._named_in_scripts if isinstance(found, Load) and not found.doubt]
        by_load = traced.files_loaded(self.job.site, self.page, [*self.page.requested, *templates], self.included)
        return self._allowed([*by_name, *by_load, *named_in_data.in_markup(self._reach)])

    def _named_in_data(self, cargo: Cargo) -> Iterator[Wanted]:
        for item in cargo.carried_as(Way.AS_IT_IS):
            if item.file.key not in self._named_in_files:
                self._named_in_files[item.file.key] = self._allowed(named_in_data.in_file(self._reach, item.file))
            yield from self._named_in_files[item.file.key]
