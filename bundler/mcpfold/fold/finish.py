"""The second stage of a fold: embeds what the scripts turn out to need, and writes the page out."""

from collections.abc import Iterable
from pathlib import Path

from mcpfold_lint import folded
from mcpfold_lint.loads import Feature, Load
from mcpfold_lint.scan.page import Page, scan_page, scripts_of
from mcpfold_lint.source import Source

from ..discover import named, traced, webpack
from ..discover.wanted import Wanted, is_the_users_request
from ..emit import helpers, markup
from ..link import compile
from ..link.plugin import is_package_file
from .page import PageFold


class FoldedPage:
    def __init__(self, fold: PageFold) -> None:
        self.fold = fold
        self.document = fold.document
        self.assets = fold.assets
        self.embedded = fold.embedded
        self.scripts = fold.scripts
        self.runtime = fold.runtime
        self.page = scan_page(fold.document) if fold.is_folded else self._follow_scripts()

    def _add(self, found: Iterable[Wanted]) -> bool:
        return self.runtime.add_all(wanted for wanted in found if is_the_users_request(self.fold.site, wanted))

    def _follow_scripts(self) -> Page:
        """Each file that a script names may be a script that names more."""
        site = self.fold.site
        while True:
            modules = [
                path for space, path in self.fold.linker.plugin.loaded if space == "file" and not is_package_file(path)
            ]
            addresses = [site.url_of(Path(path)) for path in modules if not path.endswith(".css")]
            folders = sorted({url.rpartition("/")[0] + "/" for url in addresses})
            present = {*map(folded.key_of, addresses), *self.scripts.inlined}
            chunks = webpack.chunks(site, scripts_of(self.document, self.embedded, self.scripts.cache))
            if self._add(chunk for chunk in chunks if folded.key_of(chunk.url) not in present):
                continue
            page = scan_page(self.document, self.embedded, self.scripts.cache)
            reach = named.Reach(site, page)
            names = [found for script in page.scripts for found in named.in_script(reach, script, folders)]
            wanted = [found for found in names if isinstance(found, Wanted)]
            if not self._add([*wanted, *traced.files_loaded(site, page, self.runtime.included)]):
                break
        self._add(named.in_markup(reach))
        self._add(found for file in list(self.assets.table.values()) for found in named.in_file(reach, file))
        page.requested.extend(found for found in names if isinstance(found, Load))
        self.scripts.list_modules()
        # The check has the better message for a script that a terminator cut short.
        if not any(use.feature is Feature.CUT_SCRIPT for use in page.uses):
            self.fold.linker.raise_syntax_errors()
        self._choose_helpers(page)
        return page

    def _choose_helpers(self, page: Page) -> None:
        forced = self.runtime.helpers
        self.runtime.note_script_urls()
        if self.assets.share_repeats():
            forced.add("styles")
        if self.fold.styles.fonts.faces:
            forced.add("fonts")
        if self.fold.links.has_switch and any(b"disabled" in script.data for script in page.scripts):
            forced.add("links")
        self.embedded.keys.update(self.assets.table)
        self.embedded.helpers = helpers.needed(page, self.runtime.kinds, forced)

    def render(self, silenced: Iterable[str] = ()) -> bytes:
        if self.fold.is_folded:
            return self.document.source.data
        if self.fold.linker.from_source:
            flags = ("--loader=css", "--minify-whitespace", "--legal-comments=eof")
            self.fold.links.minify = lambda css: compile.transform(
                self.fold.job.service, Source("", css), *flags
            ).data.strip()
        start = [
            markup.start_tag("meta", {"name": folded.SILENCED, "content": name})
            for name in sorted(set(silenced) - self.page.silenced)
        ]
        if self.embedded.helpers:
            supplied = sorted(self.scripts.importable.keys() | (self.embedded.keys - self.assets.table.keys()))
            settings: dict[str, object] = {"base": folded.key_of(self.fold.base), "modules": supplied}
            data: dict[str, object] = {
                "faces": self.fold.styles.fonts.faces,
                "workerFiles": sorted(self.runtime.for_workers),
            }
            data["mappedNames"] = self.fold.linker.plugin.imports.scopes.get("", {})
            start += self.assets.blocks(self.runtime.finished_code())
            start.append(helpers.script(self.fold.job.service, self.embedded.helpers, settings, data))
            # A declaration of the encoding counts only in the first 1024 bytes.
            start.insert(0, b'<meta charset="utf-8">')
        start += [content() for content in self.fold.markup.head_first]
        return self.fold.markup.render(b"".join(start), self.assets.attributes)
