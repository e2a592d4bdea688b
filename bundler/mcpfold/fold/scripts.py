"""Folds a page's scripts, keeping when each runs and what it shares with the others."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from mcpfold_lint import files, folded, search, urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.loads import Kind
from mcpfold_lint.media_types import extension, media_type
from mcpfold_lint.scan import html
from mcpfold_lint.scan.attributes import script_type
from mcpfold_lint.scan.document import Element
from mcpfold_lint.scan.js.syntax import arguments, literal
from mcpfold_lint.scan.js.tree import Node, Script, ScriptCache
from mcpfold_lint.source import Source

from ..emit import escape, markup
from ..link import compile
from ..link.linker import Entry, Linked, Linker
from ..link.plugin import INLINE, is_minified, refuse_uncompiled, without_source_map
from ..site.files import File
from .assets import Assets

_BABEL_TYPES = ("text/babel", "text/jsx")
_BABEL_COMPILER = re.compile(r"babel[/-]standalone|/babel(\.min)?\.js|^babel(\.min)?\.js|babel-core.*browser")
_FETCH_ATTRIBUTES = (
    "src",
    "href",
    "xlink:href",
    "integrity",
    "crossorigin",
    "charset",
    "referrerpolicy",
    "defer",
    "async",
)
_MAY_IMPORT = rb"""\bimport\b|\bfrom\s*["']|\bprocess\.env\.NODE_ENV"""
_IMPORTS_A_CHUNK = rb"""(?:import|from)\(?["'`]\./"""
_FIRE_LOAD = b'.dispatchEvent(new Event("load"))'
# An inline module waits for the end of parsing, in order with other modules, just as `defer` does.
_RUN_DEFERRED = (
    b'{const o=document.querySelector(\'script[type="%b"]\'),n=document.createElement("script");'
    b'if(o){for(const a of o.attributes)a.name=="type"||n.setAttributeNode(a.cloneNode());'
    b"n.text=o.text;o.replaceWith(n);n%b}}" % (folded.DEFERRED_TYPE.encode(), _FIRE_LOAD)
)


class Module(NamedTuple):
    element: Element
    entry: Entry


class Scripts:
    def __init__(
        self, page: markup.Markup, linker: Linker, assets: Assets, defines: Mapping[str, object], encoding: str
    ) -> None:
        self.markup = page
        self.linker = linker
        self.site = linker.site
        self.base = linker.plugin.base
        self.assets = assets
        self.defines = defines
        self.encoding = encoding
        self.cache: ScriptCache = {}
        self.modules: list[Module] = []
        self.importable: dict[str, Entry] = {}
        """Modules that only a computed `import()` or a run-time script element reaches."""
        self.linked: list[Linked] = []
        self.inlined: set[str] = set()
        self.registry: Element | None = None
        self.finish_code: Callable[[Source], Source] = lambda code: code
        self.take_css: Callable[[list[Source]], None] = lambda sheets: None
        self._has_babel = any(self._is_babel(element) for element in page.document.elements)

    @staticmethod
    def _is_babel(element: Element) -> bool:
        return element.tag == "script" and script_type(element.attributes) in _BABEL_TYPES

    def parsed(self, source: Source, is_module: bool = False, url: str = "") -> Script:
        return self.cache.setdefault(source, Script(source, is_module, url))

    def list_modules(self) -> None:
        literals = {span.source.path: span.end - span.start for span in self.linker.plugin.literals.values()}
        for module, size in sorted(item for linked in self.linked for item in linked.sizes.items()):
            label = files.label(module[1]) if module[0] == "file" else module[1]
            if module[0] != INLINE and size and media_type(label).startswith(("text/", "application/")):
                known = self.assets.listing.pop(label, None)
                self.assets.note(
                    label, size + literals.get(label, 0), known.reason if known else "imported by a module"
                )

    def _set_text(self, element: Element, source: Source, is_module: bool = False) -> None:
        element.text = source
        self.markup.change(element, lambda: escape.script(self.parsed(source, is_module)))

    def _mentions_define(self, source: Source) -> bool:
        return any(name.encode() in source.data for name in self.defines)

    def fold(self, element: Element) -> None:
        kind = script_type(element.attributes)
        name = next(
            (
                name
                for name in ("src", "href", "xlink:href")
                if name in element.attributes and (name == "src") != element.in_svg
            ),
            "",
        )
        written = element.get(name).strip()
        url = urls.join(written, self.base) if written else None
        if (kind == "nomodule" and url and not urls.is_web(url)) or (
            kind == "classic" and self._has_babel and _BABEL_COMPILER.search(written)
        ):
            self.markup.remove(element)
        elif kind in ("classic", "module", *_BABEL_TYPES) and (
            not name or (url and (self.site.serves(url) or url.startswith("data:")))
        ):
            file = self._open(element, name, url) if url else None
            if kind == "module":
                self._module(element, file)
            elif kind == "classic":
                self._classic(element, file)
            else:
                self._babel(element, file)

    def _open(self, element: Element, name: str, url: str) -> File:
        at = element.value(name).span()
        file = self.site.open_tag(url, element, name, Kind.SCRIPT)
        refuse_uncompiled(Source(file.label, b""))
        self.inlined.add(file.key)
        if extension(file.key) in ("ts", "tsx", "jsx") and script_type(element.attributes) == "classic":
            raise InputError(f"{file.label} has to be compiled, as a module", at, 'Add type="module" to its tag.')
        self.assets.note(file.label, len(file.data), f"<script> in {at.source.path}")
        return file

    def classic_code(self, source: Source, url: str) -> Source:
        """A classic script's code, changed only where it has to be."""
        if self._mentions_define(source):
            source = compile.transform(self.linker.service, source, *self.linker.defines)
        else:
            self.linker.check_syntax(source)
        return self._with_helper_imports(source, url)

    def _with_helper_imports(self, source: Source, url: str) -> Source:
        calls = [match.span() for match in search.pattern(rb"\bimport\s*\(").finditer(source.data)]
        script = Script(source)

        def edits() -> Iterator[tuple[int, int, bytes]]:
            for start, end in calls:
                node = script.node_at(start)
                given = arguments(node.parent) if node.type == "import" else []
                if given and not self._stays_remote(given[0], url):
                    yield start, end, b"__mcpfold.import(%b," % json.dumps(url).encode()

        return source.edited(script.read(lambda: list(edits())))

    @staticmethod
    def _drop_fetching(element: Element) -> None:
        """An async script may run at any time before load, and after parsing is the time that suits most."""
        element.attributes = {k: v for k, v in element.attributes.items() if k not in _FETCH_ATTRIBUTES}

    def _inline(self, element: Element, file: File | None) -> bool:
        """Says whether the script ran after parsing."""
        was_deferred = bool(file) and ("defer" in element.attributes or "async" in element.attributes)
        if file:
            encoding = files.known_encoding(element.get("charset"))
            self._drop_fetching(element)
            element.text = without_source_map(file.text(encoding or (self.encoding if file.path else None)))
        return was_deferred

    def _classic(self, element: Element, file: File | None) -> None:
        address = urls.join(element.get("src"), self.base) if file and file.path else None
        was_deferred = self._inline(element, file) and not element.template and not element.in_svg
        code = self.classic_code(element.text, file.url if file else self.base)
        if file and b"currentScript" in code.data and re.search(rb"""\bsrc\b""", code.data):
            element.attributes[folded.SCRIPT_URL] = address or file.url
        if file or code is not element.text:
            self._set_text(element, code)
        if was_deferred:
            self._defer(element)
        elif file and "onload" in element.attributes:
            self.markup.add_after(
                element,
                b"<script>{const s=document.currentScript,p=s.previousSibling;s.remove();p%b}</script>" % _FIRE_LOAD,
            )

    def _defer(self, element: Element) -> None:
        element.attributes["type"] = folded.DEFERRED_TYPE
        self.markup.add_after(element, markup.element("script", {"type": "module"}, _RUN_DEFERRED))

    def _babel(self, element: Element, file: File | None) -> None:
        self._inline(element, file)
        typescript = "typescript" in element.get("data-presets") or bool(file and extension(file.key) in ("ts", "tsx"))
        code = compile.jsx(self.linker.service, element.text, typescript)
        if element.get("data-type") == "module":
            element.attributes["type"] = "module"
            self._set_text(element, code, is_module=True)
            self.modules.append(Module(element, code))
            return
        # Babel makes every top-level declaration a `var`, so its scripts may declare the same names.
        script = Script(code)
        script.parse_whole()
        declarations = (node for node in script.root.children if node.type == "lexical_declaration")
        code = code.edited([(node.start, node.start + len(node.text.split()[0]), b"var") for node in declarations])
        self._set_text(element, self.classic_code(code, self.base))
        self._defer(element)

    def _module(self, element: Element, file: File | None) -> None:
        if file:
            self._drop_fetching(element)
            if "onload" in element.attributes:
                number = element.attributes["data-mcpfold-module"] = str(len(self.modules))
                loaded = b"document.querySelector('[data-mcpfold-module=\"%b\"]')?%b" % (number.encode(), _FIRE_LOAD)
                self.markup.add_after(element, markup.element("script", {"type": "module"}, loaded))
            self.modules.append(Module(element, file.text() if file.key.startswith("/@data/") else file))
        elif self._needs_linking(element.text):
            self.modules.append(Module(element, element.text))
        else:
            self.linker.check_syntax(element.text)

    def _stays_remote(self, specifier: Node | None, referrer: str) -> bool:
        written = literal(specifier) if specifier else None
        url = self.linker.plugin.imports.resolve(written, referrer) if written else None
        return bool(
            url and not urls.is_relative(url) and not self.site.serves(urls.join(url) or "") and url[:5] != "data:"
        )

    def _needs_linking(self, source: Source) -> bool:
        """False for a module that imports nothing but literal URLs that stay remote."""
        script = self.parsed(source, is_module=True)

        def is_local(node: Node) -> bool:
            if node.type == "import":
                return not self._stays_remote(next(iter(arguments(node.parent)), None), self.base)
            if node.type in ("import_statement", "export_statement"):
                return not self._stays_remote(node.field("source"), self.base)
            return node.type == "meta_property" or node.text == "process"

        starts = [match.start() for match in search.pattern(_MAY_IMPORT).finditer(source.data)]
        return self._mentions_define(source) or script.read(lambda: any(is_local(script.node_at(at)) for at in starts))

    def fold_handlers(self, element: Element) -> None:
        for name, code in html.handlers(element):
            if b"import" in code.data and (new := self._with_helper_imports(code, self.base)) is not code:
                element.attributes[name] = "javascript:" * (name == "href") + new.data.decode()
                self.markup.change(element)

    def link(self) -> None:
        """Links the modules: each script on its own, unless they have modules in common."""
        entries = [(entry, element.span) for element, entry in self.modules]
        lone = entries[0][0] if len(entries) == 1 and not self.importable else None
        if isinstance(lone, File) and extension(lone.key) in ("js", "mjs") and is_minified(lone.data):
            source = without_source_map(lone.text())
            if not (search.pattern(_IMPORTS_A_CHUNK).search(source.data) or self._needs_linking(source)):
                self.linker.check_syntax(source)
                self._set_text(self.modules[0].element, source, is_module=True)
                return
        if not self.importable:
            self.linked = self.linker.separately(entries) if entries else []
            users = Counter(
                module for linked in self.linked for module in linked.sizes if not module[1].endswith(".css")
            )
            if all(count == 1 for count in users.values()):
                self._hand_over_css()
                for (element, _), linked in zip(self.modules, self.linked, strict=True):
                    self._set_text(element, self.finish_code(linked.code), is_module=True)
                return
        self._link_shared()

    def _hand_over_css(self) -> None:
        if sheets := [linked.css for linked in self.linked if linked.css]:
            self.take_css(sheets)

    def _link_shared(self) -> None:
        document = self.markup.document
        named = {str(index): entry for index, (_, entry) in enumerate(self.modules)} | self.importable
        self.linked = [self.linker.together(named, document.source.span(0, 0))]
        self._hand_over_css()
        if self.registry is None:
            self.registry = registry = document.add("script", {"type": "module"})
            self.markup.head_first.append(
                lambda: markup.element("script", registry.attributes, escape.script(self.parsed(registry.text, True)))
            )
        self.registry.text = self.finish_code(self.linked[0].code)
        for index, (element, _) in enumerate(self.modules):
            self._set_text(element, Source.standing_for(b'await __mcpfold.run("%d")' % index, element.span), True)
