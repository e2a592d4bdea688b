"""The second stage of a fold: embeds what the scripts turn out to need, and writes the page out."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from mcpfold_lint import folded
from mcpfold_lint.loads import Feature, Kind
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.scan.page import Page, scan_page, scripts_of
from mcpfold_lint.source import Source

from ..emit import helpers, markup
from ..link import compile
from ..link.plugin import is_package_file
from .discover import Discovery
from .page import PageFold
from .runtime_files import Wanted


class FoldedPage:
    def __init__(self, fold: PageFold) -> None:
        self.fold = fold
        self.document = fold.document
        self.assets = fold.assets
        self.embedded = fold.embedded
        self.scripts = fold.scripts
        self.runtime = fold.runtime
        self.page = scan_page(fold.document) if fold.is_folded else self._follow_scripts()

    def _named_files(self, discovery: Discovery, searched: set[Script]) -> Iterator[Wanted]:
        scripts = scripts_of(self.document, self.embedded, self.scripts.cache)
        modules = [
            path for space, path in self.fold.linker.plugin.loaded if space == "file" and not is_package_file(path)
        ]
        addresses = [self.fold.site.url_of(Path(path)) for path in modules if not path.endswith(".css")]
        folders = sorted({url.rpartition("/")[0] + "/" for url in addresses})
        for script in [script for script in scripts if script not in searched]:
            searched.add(script)
            yield from discovery.from_literals(script, self.document, [script.url or self.fold.base, *folders])
        present = {*map(folded.key_of, addresses), *self.scripts.inlined}
        yield from (chunk for chunk in discovery.chunks(scripts) if folded.key_of(chunk.url) not in present)

    def _media_in_data(self, discovery: Discovery) -> Iterator[Wanted]:
        for element in self.document.elements:
            is_data_block = (
                element.tag == "script" and "/" in element.get("type") and element.text not in self.scripts.cache
            )
            values = [value.encode() + b'"' for name, value in element.attributes.items() if name.startswith("data-")]
            for data in [*values, element.text.data] if is_data_block else values:
                yield from discovery.from_data(data, self.document.source.path, [])
        for file in list(self.assets.table.values()):
            if file.path and ("json" in file.media_type or file.media_type.startswith(("text/html", "text/csv"))):
                yield from discovery.from_data(file.data, file.label, [file.url])

    def _follow_scripts(self) -> Page:
        """Each file that a script names may be a script that names more."""
        discovery = Discovery(self.fold.site, self.fold.base)
        searched: set[Script] = set()
        while True:
            if self.runtime.add_all(filter(discovery.is_own_request, self._named_files(discovery, searched))):
                continue
            page = scan_page(self.document, self.embedded, self.scripts.cache)
            traced = (wanted for load in page.requested for wanted in discovery.from_load(load))
            if not self.runtime.add_all(filter(discovery.is_own_request, traced)):
                break
        if page.scripts or any(load.kind is Kind.SCRIPT for load in page.requested):
            self.runtime.add_all(filter(discovery.is_own_request, self._media_in_data(discovery)))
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
