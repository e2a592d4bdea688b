"""Scans a whole page: its markup, its stylesheets, its scripts and the documents nested in it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from .. import folded, limits, search, urls
from ..findings import Severity
from ..loads import HOLE, INLINE, Doubt, Feature, Found, Kind, Load, Trait, Use
from ..source import Source
from . import code, css, html
from .css_usage import Usage
from .cut_scripts import cut_short
from .document import Document, Element
from .embedded import read_embedded
from .import_map import ImportMap
from .js import bridge, reuse, sites
from .js.tree import Role, Script, ScriptCache

_UNUSED_RULE = Doubt(
    "nothing in the page matches its rule, and a browser fetches it only for one that applies", likely=False
)
_UNSTAMPED = Doubt("no script seems to use its <template>", Severity.NOTE)
_MAYBE_CAUGHT = Doubt("the import may never be reached")
_SIGNS_OF_A_ROUTER = rb"""pushState|["'`]navigate["'`]|closest\(["'`]a\b"""
_KEEP_FRAGMENT_LINKS_IN_THE_VIEW = frozenset({"history", "navigation"})


@dataclass(frozen=True)
class Page:
    document: Document
    embedded: folded.Embedded
    scripts: list[Script]
    framed_scripts: list[Script]
    """The scripts of its `srcdoc` frames, at any depth."""
    imports: ImportMap
    requested: list[Load]
    """What the page asks for, before its helper answers any of it."""
    uses: list[Use]

    @cached_property
    def loads(self) -> list[Load]:
        """What reaches the browser."""
        return list(filter(None, map(self.embedded.answer, self.requested)))

    @cached_property
    def base(self) -> str:
        return next((element.get("href") for element in self.document.bases()), "")

    @cached_property
    def silenced(self) -> set[str]:
        metas = (element for element in self.document.elements if element.tag == "meta")
        return {meta.get("content") for meta in metas if meta.get("name") == folded.SILENCED}


def sheet_loads(sheet: css.Sheet, usage: Usage | None = None) -> Iterator[Load]:
    for reference in sheet.references:
        via = {Kind.STYLE: "@import", Kind.FONT: "@font-face"}.get(reference.kind, "url() in CSS")
        if reference.kind is Kind.FONT and reference.font_rank is None:
            continue
        is_image = reference.kind is Kind.IMAGE and not reference.url.startswith("data:")
        unused = usage and is_image and not usage.is_used(reference)
        yield Load(reference.kind, reference.url, via, reference.span, doubt=_UNUSED_RULE if unused else None)


@dataclass(frozen=True)
class _Scan:
    """The scan of one document. `scripts` is None where none runs, as in markup that `innerHTML` is given."""

    document: Document
    embedded: folded.Embedded
    scripts: dict[Script, Element | None] | None
    depth: int
    framed_scripts: list[Script] = field(default_factory=list)
    _stamped: dict[Element, bool] = field(default_factory=dict)

    def page(self) -> Page:
        limits.enforce(self.depth, limits.DOCUMENT_DEPTH, "the nesting of documents", self.document.source.span(0, 1))
        imports, malformed = code.import_maps(self.document, self.embedded.base)
        found = [*self._in_markup(), *self._in_sheets(), *self._in_scripts(imports)]
        if self.scripts is not None:
            found += [Use(Feature.UNCHECKED, "an import map must be a JSON object", each.span) for each in malformed]
        loads, uses = [f for f in found if isinstance(f, Load)], [f for f in found if isinstance(f, Use)]
        return Page(self.document, self.embedded, list(self.scripts or ()), self.framed_scripts, imports, loads, uses)

    def _in_markup(self) -> Iterator[Found]:
        for element in self.document.elements:
            if element.tag != "script" or self.scripts is not None:
                for found in self._in_element(element):
                    yield found if self._is_live(element) else found._replace(doubt=_UNSTAMPED)

    def _in_element(self, element: Element) -> Iterator[Found]:
        if element.tag == "iframe" and "srcdoc" in element.attributes:
            runs_scripts = "sandbox" not in element.attributes or "allow-scripts" in element.words("sandbox")
            frame = self._nested(element.value("srcdoc"), runs_scripts)
            self.framed_scripts.extend([*frame.scripts, *frame.framed_scripts])
            yield from _seen_from_outside(frame)
            return
        yield from html.scan_element(element)
        if code.is_inline_script(element):
            yield Load(Kind.SCRIPT, INLINE, "an inline <script>", element.span)
        elif code.is_inline_style(element):
            yield Load(Kind.STYLE, INLINE, "an inline <style>", element.span)

    def _in_sheets(self) -> Iterator[Load]:
        sheets = code.sheets(self.document, self.embedded)
        usage = Usage(self.document, [script.data for script in self.scripts or ()], list(sheets))
        for sheet, element in sheets.items():
            for load in sheet_loads(sheet, None if self.scripts is None else usage):
                yield load if self._is_live(element) else load._replace(doubt=_UNSTAMPED)

    def _scanned(self, scripts: list[Script], imports: ImportMap) -> reuse.Scanned:
        if not scripts:
            return []
        scan = partial(sites.scan, scripts, self.document, self._in_string, imports)
        return scan() if self.depth else reuse.remembered(scripts, self.document, imports, scan)

    def _in_scripts(self, imports: ImportMap) -> Iterator[Found]:
        scripts = self.scripts or {}
        # Workers share no globals with the page, so finding one more does not have the page's scripts scanned again.
        in_page = [script for script in scripts if script.role is not Role.WORKER]
        in_workers = [script for script in scripts if script.role is Role.WORKER]
        for script, found in (*self._scanned(in_page, imports), *self._scanned(in_workers, imports)):
            if isinstance(found, Use):
                yield found
            elif not (found.kind is Kind.IMAGE and urls.is_fragment_of_the_page(found.url)):
                yield _resolved(found, script, imports, self.embedded.base)
        for script, element in scripts.items():
            yield from cut_short(script, element) if element else ()

    def _in_string(self, markup: Source, runs_scripts: bool) -> Iterator[Found]:
        if self.depth < limits.DOCUMENT_DEPTH:
            found = _seen_from_outside(self._nested(markup, runs_scripts))
            yield from (each for each in found if not isinstance(each, Load) or each.url != INLINE)

    def _nested(self, source: Source, runs_scripts: bool) -> Page:
        document = Document(source)
        embedded = read_embedded(document)
        scripts = code.scripts(document, embedded, {}) if runs_scripts else None
        return _Scan(document, embedded, scripts, self.depth + 1).page()

    @cached_property
    def _code(self) -> search.Words:
        return search.Words(b"\n".join(script.data for script in self.scripts or ()))

    def _is_live(self, element: Element | None) -> bool:
        """Whether an element is in the page, or in a template that a script puts there."""
        template = element and element.template
        if not template or "shadowrootmode" in template.attributes:
            return True
        if template not in self._stamped:
            names = [template.get("id")] if template.get("id") else ["template", *template.get("class").split()]
            is_for_a_framework = any(name.startswith(("x-", "v-")) for name in template.attributes)
            self._stamped[template] = is_for_a_framework or any(name in self._code for name in names)
        return self._stamped[template]


def _seen_from_outside(inner: Page) -> Iterator[Found]:
    # The outer page's helper does not reach into a frame.
    yield from (load._replace(traits=load.traits - {Trait.BY_SCRIPT}) for load in inner.loads)
    keeps_links = inner.embedded.helpers & _KEEP_FRAGMENT_LINKS_IN_THE_VIEW
    yield from (use for use in inner.uses if use.feature is not Feature.FRAGMENT_LINK or not keeps_links)


def _resolved(load: Load, script: Script, imports: ImportMap, page_base: str) -> Found:
    """Applies the import map and the script's own address."""
    base = script.url if script.url and Trait.IN_WORKER in load.traits else page_base
    if Trait.SPECIFIER in load.traits and not load.url.startswith(HOLE):
        base = script.url or base
        url = imports.resolve(load.url, base)
        if url is None and HOLE not in load.url:
            return Use(Feature.BARE_IMPORT, load.url, load.span, None if load.via == "import" else _MAYBE_CAUGHT)
        load = load._replace(url=url or HOLE)
    return load if base == page_base else load._replace(url=urls.join(load.url, base) or load.url)


def _takes_links(scripts: list[Script]) -> bool:
    return any(search.pattern(_SIGNS_OF_A_ROUTER).search(script.code.data) for script in scripts)


def scripts_of(document: Document, embedded: folded.Embedded | None, cache: ScriptCache) -> list[Script]:
    """A page's scripts, without scanning them."""
    return list(code.scripts(document, embedded or read_embedded(document), cache))


def scan_page(document: Document, embedded: folded.Embedded | None = None, cache: ScriptCache | None = None) -> Page:
    """`embedded` and `cache` come from the bundler, which scans a page before it is written out."""
    embedded = embedded or read_embedded(document)
    page = _Scan(document, embedded, code.scripts(document, embedded, {} if cache is None else cache), 0).page()
    uses = page.uses
    if any(use.doubt is html.MAY_BE_ROUTED for use in uses) and not _takes_links(page.scripts):
        uses = [use._replace(doubt=None) if use.doubt is html.MAY_BE_ROUTED else use for use in uses]
    handshake = bridge.handshake(page.scripts, page.loads)
    return replace(page, uses=[*uses, handshake] if handshake else uses)
