"""Scans a whole page: its markup, its stylesheets, its scripts and the documents nested in it."""

import re
from collections.abc import Iterator
from functools import cached_property

from .. import folded, limits, urls
from ..findings import Severity
from ..loads import HOLE, INLINE, Doubt, Feature, Found, Kind, Load, Trait, Use
from ..search import occurrences
from ..source import Source
from . import css, html
from .attributes import script_type
from .css_usage import Usage
from .document import Document, Element
from .import_map import ImportMap
from .js import sites
from .js.tree import Role, Script, ScriptCache

_UNUSED_RULE = Doubt(
    "nothing in the page matches its rule, and a browser fetches it only for one that applies", likely=False
)
_UNSTAMPED = Doubt("no script seems to use its <template>", Severity.NOTE)
_MAYBE_CAUGHT = Doubt("the import may never be reached")
_RUNS_AS = {"classic": False, "module": True, folded.DEFERRED_TYPE: False, "text/babel": False}


class Page:
    def __init__(self, scanner: "_Scanner") -> None:
        found = list(scanner.scan())
        self.document = document = scanner.document
        self.embedded, self.scripts, self.imports = scanner.embedded, scanner.scripts, scanner.imports
        self.size = len(document.source.data)
        self.requested = [load for load in found if isinstance(load, Load)]
        """What the page asks for, before its helper answers any of it."""
        self.uses = [use for use in found if isinstance(use, Use)]
        self.base = next((element.get("href") for element in document.bases()), "")
        metas = (e for e in document.elements if e.tag == "meta" and e.get("name") == folded.SILENCED)
        self.silenced = {element.get("content") for element in metas}
        self.followed: set[tuple[Kind, str]] = set()
        """The URLs whose real chain `--online` has added to the loads."""

    @cached_property
    def loads(self) -> list[Load]:
        """What reaches the browser."""
        return list(filter(None, map(self.embedded.answer, self.requested)))


def sheet_loads(sheet: css.Sheet, usage: Usage | None = None) -> Iterator[Load]:
    for reference in sheet.references:
        via = {Kind.STYLE: "@import", Kind.FONT: "@font-face"}.get(reference.kind, "url() in CSS")
        if reference.kind is Kind.FONT and reference.font_rank is None:
            continue
        is_image = reference.kind is Kind.IMAGE and not reference.url.startswith("data:")
        unused = usage and is_image and not usage.is_used(reference)
        yield Load(reference.kind, reference.url, via, reference.span, doubt=_UNUSED_RULE if unused else None)


class _Scanner:
    def __init__(self, document: Document, embedded: folded.Embedded, cache: ScriptCache, depth: int) -> None:
        limits.enforce(depth, limits.DOCUMENT_DEPTH, "the nesting of documents", document.source.span(0, 1))
        self.document = document
        self.embedded = embedded
        self.cache = cache
        self.depth = depth
        self.imports = ImportMap()
        self.scripts: list[Script] = []
        self.script_elements: dict[Script, Element] = {}
        self.sheets: list[tuple[css.Sheet, Element | None]] = []
        self._stamped: dict[Element, bool] = {}

    def _add_script(self, new: Script) -> Script:
        script = self.cache.setdefault(new.source, new)
        self.scripts.append(script)
        return script

    def code_in(self, element: Element) -> Iterator[Found]:
        """Registers an element's script or import map, and its handlers."""
        for name, code in html.handlers(element):
            self._add_script(Script(code, role=Role.LINK if name == "href" else Role.HANDLER, owner_tag=element.tag))
        kind = script_type(element.attributes) if element.tag == "script" else ""
        if kind == "importmap":
            try:
                self.imports.add(element.text.data, self.embedded.base)
            except (ValueError, RecursionError):
                yield Use(Feature.UNCHECKED, "an import map must be a JSON object", element.span)
        elif kind in _RUNS_AS and "src" not in element.attributes and element.text.data:
            yield Load(Kind.SCRIPT, INLINE, "an inline <script>", element.span)
            if folded.HELPER not in element.attributes:
                url = folded.url_of(element.get(folded.SCRIPT_URL))
                role = Role.BABEL if kind == "text/babel" else Role.PAGE
                self.script_elements[self._add_script(Script(element.text, _RUNS_AS[kind], url, role))] = element

    def _is_live(self, element: Element | None) -> bool:
        """Whether an element is in the page, or in a template that a script puts there."""
        template = element and element.template
        if not template or "shadowrootmode" in template.attributes:
            return True
        if template not in self._stamped:
            names = [template.get("id")] if template.get("id") else ["template", *template.get("class").split()]
            mentioned = any(next(occurrences(s.data, name), None) is not None for s in self.scripts for name in names)
            self._stamped[template] = mentioned or any(name.startswith(("x-", "v-")) for name in template.attributes)
        return self._stamped[template]

    def _markup(self, runs_scripts: bool) -> Iterator[tuple[Element, Found]]:
        for element in self.document.elements:
            if element.tag == "script" and not runs_scripts:
                continue
            found = list(html.scan_element(element))
            found += self.code_in(element) if runs_scripts else ()
            if element.tag == "style" and element.get("type").lower() in ("", "text/css"):
                found.append(Load(Kind.STYLE, INLINE, "an inline <style>", element.span))
                self.sheets.append((css.Sheet(element.text), element))
            elif element.tag == "iframe" and "srcdoc" in element.attributes:
                found = list(self._nested(element.value("srcdoc"), _runs_scripts(element)))
            yield from ((element, item) for item in found)

    def _nested(self, source: Source, runs_scripts: bool) -> Iterator[Found]:
        document = Document(source)
        embedded = folded.Embedded.read(document)
        for found in _Scanner(document, embedded, {}, self.depth + 1).scan(runs_scripts):
            if isinstance(found, Use):
                if found.feature is not Feature.FRAGMENT_LINK or not embedded.helpers & {"history", "navigation"}:
                    yield found
            elif load := embedded.answer(found):
                # The outer page's helper does not reach into a frame.
                yield load._replace(traits=load.traits - {Trait.BY_SCRIPT})

    def _in_string(self, source: Source, runs_scripts: bool) -> Iterator[Found]:
        if self.depth < limits.DOCUMENT_DEPTH:
            yield from (f for f in self._nested(source, runs_scripts) if not isinstance(f, Load) or f.url != INLINE)

    def embedded_code(self) -> None:
        for key, (role, source) in self.embedded.code.items():
            if role == "style":
                self.sheets.append((css.Sheet(source), None))
            else:
                runs_as = Role.WORKER if role == "worker" else Role.PAGE
                self._add_script(Script(source, url=folded.url_of(key), role=runs_as))

    def _resolved(self, script: Script, load: Load) -> Found:
        """Applies the import map and the script's own address."""
        base = script.url if script.url and Trait.IN_WORKER in load.traits else self.embedded.base
        if Trait.SPECIFIER in load.traits and not load.url.startswith(HOLE):
            base = script.url or base
            url = self.imports.resolve(load.url, base)
            if url is None and HOLE not in load.url:
                return Use(Feature.BARE_IMPORT, load.url, load.span, None if load.via == "import" else _MAYBE_CAUGHT)
            load = load._replace(url=url or HOLE)
        return load if base == self.embedded.base else load._replace(url=urls.join(load.url, base) or load.url)

    def scan(self, runs_scripts: bool = True) -> Iterator[Found]:
        markup = list(self._markup(runs_scripts))
        self.embedded_code()
        for element, found in markup:
            yield found if self._is_live(element) else found._replace(doubt=_UNSTAMPED)
        usage = Usage(self.document, [script.data for script in self.scripts], [sheet for sheet, _ in self.sheets])
        for sheet, owner in self.sheets:
            for load in sheet_loads(sheet, usage if runs_scripts else None):
                yield load if self._is_live(owner) else load._replace(doubt=_UNSTAMPED)
        for script, found in sites.scan(self.scripts, self.document, self._in_string):
            yield self._resolved(script, found) if isinstance(found, Load) else found
        for script, element in self.script_elements.items():
            yield from _cut_short(script, element)


def _runs_scripts(frame: Element) -> bool:
    return "sandbox" not in frame.attributes or "allow-scripts" in frame.words("sandbox")


def _cut_short(script: Script, element: Element) -> Iterator[Use]:
    """A script that the HTML parser ended too early, or too late."""
    data, end = script.data, len(script.data)
    if element.in_svg or not script.syntax_error() or element.text is not element.written_text:
        return
    if re.search(rb"(?i)<!--", data) and (late := re.search(rb"(?i)</script[\s/>]", data)):
        yield Use(Feature.CUT_SCRIPT, "<!--", script.source.span(*late.span()))
        return
    written = script.source.span(end, end).resolve()
    tags = re.compile(rb"(?i)<(/?)script[\s/>]").finditer(written.source.data, written.start)
    first, second = next(tags, None), next(tags, None)
    # The tag that was meant to end it is left over, with no script of its own.
    if first and first.start() == written.start and second and second[1]:
        yield Use(Feature.CUT_SCRIPT, "</script", written.source.span(*first.span()))


def scripts_of(document: Document, embedded: folded.Embedded | None, cache: ScriptCache) -> list[Script]:
    """A page's scripts, without scanning them."""
    scanner = _Scanner(document, embedded or folded.Embedded.read(document), cache, 0)
    for element in document.elements:
        list(scanner.code_in(element))
    scanner.embedded_code()
    return scanner.scripts


def scan_page(document: Document, embedded: folded.Embedded | None = None, cache: ScriptCache | None = None) -> Page:
    """`embedded` and `cache` come from the bundler, which scans a page before it is written out."""
    return Page(_Scanner(document, embedded or folded.Embedded.read(document), {} if cache is None else cache, 0))
