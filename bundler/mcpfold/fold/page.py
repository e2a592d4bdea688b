"""The first stage of a fold: inlines what the markup names, and links the modules."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from mcpfold_lint import folded, limits, urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.loads import Kind, Trait
from mcpfold_lint.scan import css, html
from mcpfold_lint.scan.attributes import script_type
from mcpfold_lint.scan.css_usage import Usage
from mcpfold_lint.scan.document import Document, Element
from mcpfold_lint.scan.import_map import ImportMap
from mcpfold_lint.source import Source

from ..discover.slots import read_document
from ..emit import markup
from ..link.linker import Linker
from ..link.plugin import Plugin
from ..link.service import Service
from ..site.files import File, Site
from .assets import Assets
from .links import Links
from .runtime_files import RuntimeFiles
from .scripts import Scripts
from .sprites import Sprites
from .styles import Styles

_EMBEDDED_KINDS = (Kind.SCRIPT, Kind.STYLE, Kind.IMAGE, Kind.MEDIA)


class Job(NamedTuple):
    """What a page and the pages in its frames have in common."""

    site: Site
    service: Service
    defines: Mapping[str, object]
    while_linking: Callable[[], None]


class PageFold:
    def __init__(self, job: Job, document: Document, url: str, include: Iterable[str] = (), depth: int = 0) -> None:
        limits.enforce(depth, limits.DOCUMENT_DEPTH, "the nesting of documents", document.source.span(0, 1))
        self.job = job
        self.site = job.site
        self.document = document
        self.depth = depth
        self.markup = markup.Markup(document)
        self.assets = Assets()
        self.base = self._take_base(url)
        self.embedded = folded.Embedded(self.base)
        encoding = document.declared_encoding or "utf-8"
        self.styles = Styles(self.site, self.assets, self._usage, encoding)
        self.styles.from_package = self._package_sheet
        self.links = Links(self.markup, self.styles, self.assets, self.base)
        self.sprites = Sprites(self.markup)
        plugin = Plugin(self.site, self._import_map(), self.base, self._css_as_string)
        self.linker = Linker(plugin, job.service, job.defines)
        self.scripts = Scripts(self.markup, self.linker, self.assets, job.defines, encoding)
        self.runtime = RuntimeFiles(self.scripts, self.links, self.embedded)
        self.scripts.finish_code = self.runtime.take_imports
        self.scripts.take_css = self._take_imported_css
        self._imported_css: Element | None = None
        self.linker.while_linking = job.while_linking
        self.is_folded = any(folded.HELPER in element.attributes for element in document.elements)
        if not self.is_folded:
            self._fold_elements()
            self.runtime.include(include)
            self.scripts.link()

    def _take_base(self, url: str) -> str:
        bases = self.document.bases()
        base = urls.join(bases[0].get("href"), url) or url if bases else url
        for element in bases if not urls.is_web(base) else ():
            del element.attributes["href"]
            (self.markup.change if element.attributes else self.markup.remove)(element)
        return base if base.startswith("http") else url

    def _import_map(self) -> ImportMap:
        imports = ImportMap()
        for element in self.document.elements:
            if element.tag == "script" and script_type(element.attributes) == "importmap":
                try:
                    imports.add(element.text.data, self.base)
                except (ValueError, RecursionError) as error:
                    raise InputError(f"invalid import map: {error}", element.span) from None
        return imports

    def _usage(self, sheet: css.Sheet) -> Usage:
        return Usage(self.document, [e.text.data for e in self.document.elements if e.tag == "script"], [sheet])

    def _css_as_string(self, file: File) -> bytes:
        return self.links.finished(self.styles.fold_file(file, "imported as text").whole.data, everything=True)

    def _package_sheet(self, specifier: str, base: str) -> Source | None:
        """`@import "package/sheet.css"`, which a bundler looks up in node_modules."""
        return self.linker.package_sheet(specifier.removeprefix("~"), base)

    def _fold_elements(self) -> None:
        elements = list(self.document.elements)
        self.site.prefetch(
            urls.join(found.url, self.base)
            for e in elements
            for found in html.attribute_urls(e)
            if found.slot.kind in _EMBEDDED_KINDS and Trait.HINT not in found.slot.traits
        )
        for element in elements:
            if element.tag == "script":
                self.scripts.fold(element)
        for element in elements:
            if element.tag == "link":
                self.links.fold_link(element)
            elif element.tag == "style":
                self.links.fold_style(element)
            elif element.tag == "meta":
                self._fold_meta(element)
            elif element.tag == "iframe":
                self._fold_frame(element)
            if element.attributes:
                self._fold_attributes(element)
                self.scripts.fold_handlers(element)

    def _fold_meta(self, element: Element) -> None:
        if element.get("http-equiv").lower() == "content-security-policy":
            # It was written for the files as they were, and would block them inline.
            self.markup.remove(element)
        elif element.charset not in ("", "utf-8", "utf8"):
            element.attributes = {"charset": "utf-8"}
            self.markup.change(element)

    def _fold_frame(self, element: Element) -> None:
        url = urls.join(element.get("src"), self.base) if element.get("src").strip() else None
        if "srcdoc" in element.attributes:
            document, url = Document(element.value("srcdoc")), self.base
        elif url and url.startswith(urls.OWN_ORIGIN) and urls.without_query(url).lower().endswith((".html", ".htm")):
            file = self.site.open_tag(url, element, "src", Kind.FRAME)
            self.assets.note(file.label, len(file.data), f"<iframe> in {self.document.source.path}")
            document = read_document(file, self.job.defines)
            del element.attributes["src"]
        else:
            return
        from .finish import FoldedPage

        inner = FoldedPage(PageFold(self.job, document, url, depth=self.depth + 1))
        self.assets.listing = inner.assets.listing | self.assets.listing
        if inner.assets.listing or "srcdoc" not in element.attributes:
            element.attributes["srcdoc"] = inner.render().decode()
            self.site.inputs.count(len(element.get("srcdoc")), element.span)
            self.markup.change(element)

    def _fold_attributes(self, element: Element) -> None:
        edits: dict[str, list[tuple[int, int, bytes]]] = {}
        for name, slot, written, span in html.attribute_urls(element) if element.tag not in ("link", "script") else ():
            url = urls.join(written, self.base)
            if url and slot.kind in (Kind.IMAGE, Kind.MEDIA) and self.site.serves(url):
                reason = f"<{element.tag} {name}> in {self.document.source.path}"
                file = self.site.open(url, span, slot.kind, written)
                if element.tag == "use":
                    self.assets.note(file.label, len(file.data), reason)
                    new = self.sprites.reference(file, written.partition("#")[2], element, span)
                else:
                    new = self.assets.place(file, url, reason)
                edits.setdefault(name, []).append((span.start, span.end, new.encode()))
        for name, sheet in html.attribute_sheets(element):
            edits[name] = list(self.styles.rewritten(sheet, self.base))
        for name, changes in edits.items():
            if changes:
                element.attributes[name] = element.value(name).edited(changes).data.decode()
                self.markup.change(element)

    def _take_imported_css(self, sheets: list[Source]) -> None:
        """The CSS that modules import goes at the end of the head, where Vite links it."""
        sheet = self.styles.fold(Source.join(self.document.source.path, [part.span() for part in sheets]), self.base)
        element = self._imported_css = self._imported_css or self.document.add("style", {})
        element.text = sheet.whole
        self.markup.head_end = [lambda: self.links.written(element, sheet)]
