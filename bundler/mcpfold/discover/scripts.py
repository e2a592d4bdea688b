"""Reads a page's script tags, and changes a classic script only where it has to."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from mcpfold_lint import files, search, urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.loads import Kind
from mcpfold_lint.media_types import extension
from mcpfold_lint.scan.attributes import script_type
from mcpfold_lint.scan.document import Document, Element
from mcpfold_lint.scan.import_map import ImportMap
from mcpfold_lint.scan.js.syntax import arguments, literal
from mcpfold_lint.scan.js.tree import Node, Script
from mcpfold_lint.source import Source

from ..link import compile
from ..link.module_text import read_script
from ..site.files import File
from ..site.tagged import open_tagged
from .graph import ClassicTag, ModuleTag
from .job import Job

_BABEL_TYPES = ("text/babel", "text/jsx")
_BABEL_COMPILER = re.compile(r"babel[/-]standalone|/babel(\.min)?\.js|^babel(\.min)?\.js|babel-core.*browser")
_MAY_IMPORT = rb"""\bimport\b|\bfrom\s*["']|\bprocess\.env\.NODE_ENV"""
_CALLS_IMPORT = rb"\bimport\s*\("


class Resolver(NamedTuple):
    """Knows where a page's imports lead."""

    job: Job
    base: str
    import_map: ImportMap

    def stays_remote(self, specifier: Node | None, referrer: str) -> bool:
        written = literal(specifier) if specifier else None
        url = self.import_map.resolve(written, referrer) if written else None
        if not url or urls.is_relative(url) or url.startswith("data:"):
            return False
        return not self.job.site.serves(urls.join(url) or "")


def read_import_map(document: Document, base: str) -> ImportMap:
    import_map = ImportMap()
    for element in document.elements:
        if element.tag == "script" and script_type(element.attributes) == "importmap":
            try:
                import_map.add(element.text.data, base)
            except (ValueError, RecursionError) as error:
                raise InputError(f"invalid import map: {error}", element.span) from None
    return import_map


def read_tags(resolver: Resolver, document: Document) -> Iterator[ClassicTag | ModuleTag | Element]:
    """The scripts that are inline or can be. A bare element is one to drop."""
    elements = [element for element in document.elements if element.tag == "script"]
    has_babel = any(script_type(element.attributes) in _BABEL_TYPES for element in elements)
    for element in elements:
        kind = script_type(element.attributes)
        names = ("href", "xlink:href") if element.in_svg else ("src",)
        name = next((name for name in names if name in element.attributes), "")
        written = element.get(name).strip()
        url = urls.join(written, resolver.base) if written else None
        is_ours = bool(url and (resolver.job.site.serves(url) or url.startswith("data:")))
        is_legacy = kind == "nomodule" and url and (resolver.job.site.is_local(url) or not urls.is_web(url))
        if is_legacy or (kind == "classic" and has_babel and _BABEL_COMPILER.search(written)):
            yield element
        elif kind in ("classic", "module", *_BABEL_TYPES) and (is_ours or not name):
            file = open_tagged(resolver.job.site, url, element, name, Kind.SCRIPT) if url else None
            read = _classic if kind == "classic" else _module if kind == "module" else _babel
            yield read(resolver, element, file)


def _text(job: Job, element: Element, file: File | None) -> Source:
    if file is None:
        return element.text
    inherited = element.document.declared_encoding if file.path else None
    return read_script(file, job.site, files.known_encoding(element.get("charset")) or inherited)


def _classic(resolver: Resolver, element: Element, file: File | None) -> ClassicTag:
    if file and extension(file.key) in ("ts", "tsx", "jsx"):
        message = f"{file.label} has to be compiled, as a module"
        raise InputError(message, element.value("src").span(), 'Add type="module" to its tag.')
    code = classic_code(resolver, _text(resolver.job, element, file), file.url if file else resolver.base)
    # An async script may run at any time before load, and after parsing is the time that suits most.
    waits = file and ("defer" in element.attributes or "async" in element.attributes)
    return ClassicTag(element, file, code, bool(waits) and not element.template and not element.in_svg)


def _module(resolver: Resolver, element: Element, file: File | None) -> ModuleTag:
    if file:
        return ModuleTag(element, file, file.text() if file.key.startswith("/@data/") else file)
    return ModuleTag(element, None, element.text if needs_linking(resolver, element.text) else None)


def _babel(resolver: Resolver, element: Element, file: File | None) -> ClassicTag | ModuleTag:
    typescript = "typescript" in element.get("data-presets") or bool(file and extension(file.key) in ("ts", "tsx"))
    code = compile.jsx(resolver.job.esbuild, _text(resolver.job, element, file), typescript)
    if element.get("data-type") == "module":
        return ModuleTag(element, file, code)
    # Babel makes every top-level declaration a `var`, so its scripts may declare the same names.
    script = Script(code)
    script.parse_whole()
    declarations = (node for node in script.root.children if node.type == "lexical_declaration")
    code = code.edited([(node.start, node.start + len(node.text.split()[0]), b"var") for node in declarations])
    return ClassicTag(element, file, classic_code(resolver, code, resolver.base), is_deferred=True)


def _mentions_define(job: Job, source: Source) -> bool:
    return any(name.encode() in source.data for name in job.defines)


def classic_code(resolver: Resolver, source: Source, url: str) -> Source:
    """The code of a classic script that was served from this URL."""
    job = resolver.job
    defined = compile.with_defines(job.esbuild, source, job.defines) if _mentions_define(job, source) else source
    return with_helper_imports(resolver, defined, url)


def with_helper_imports(resolver: Resolver, source: Source, url: str) -> Source:
    """Hands each `import()` that may be local to the helper, with the URL that it is relative to."""
    script = Script(source)

    def edits() -> Iterator[tuple[int, int, bytes]]:
        for call in search.pattern(_CALLS_IMPORT).finditer(source.data):
            node = script.node_at(call.start())
            given = arguments(node.parent) if node.type == "import" else []
            if given and not resolver.stays_remote(given[0], url):
                yield *call.span(), b"__mcpfold.import(%b," % json.dumps(url).encode()

    return source.edited(script.read(lambda: list(edits())))


def needs_linking(resolver: Resolver, source: Source) -> bool:
    """False for a module that imports nothing but literal URLs that stay remote."""
    script = resolver.job.script(source, is_module=True)
    starts = [match.start() for match in search.pattern(_MAY_IMPORT).finditer(source.data)]
    is_local = partial(_is_local_import, resolver)
    return _mentions_define(resolver.job, source) or script.read(
        lambda: any(map(is_local, map(script.node_at, starts)))
    )


def _is_local_import(resolver: Resolver, node: Node) -> bool:
    if node.type == "import":
        return not resolver.stays_remote(next(iter(arguments(node.parent)), None), resolver.base)
    if node.type in ("import_statement", "export_statement"):
        return not resolver.stays_remote(node.field("source"), resolver.base)
    return node.type == "meta_property" or node.text == "process"
