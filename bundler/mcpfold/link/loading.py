"""Tells esbuild what a module contains. Every module passes through here, so all that is linked is on record."""

import codecs
import json
import re
from pathlib import Path

from mcpfold_lint import files, search
from mcpfold_lint.errors import InputError
from mcpfold_lint.loads import Kind
from mcpfold_lint.media_types import MEDIA_TYPES, extension
from mcpfold_lint.source import Source

from ..site.files import File
from . import css_modules, lazy_imports, literals, module_urls, sheet_marks, toolchain
from .job import FILE, INLINE, NARROWED, REMOTE, Language, LinkJob, Loaded, ModuleId, StandIn, tag
from .module_text import is_minified, is_package_file, read_script, read_sheet
from .service import Message

FILTERS = [{"id": 2, "filter": ".", "namespace": namespace} for namespace in (FILE, INLINE, REMOTE, NARROWED)]
_SCRIPTS = {"js": "js", "mjs": "js", "cjs": "js", "jsx": "jsx", "ts": "ts", "mts": "ts", "cts": "ts", "tsx": "tsx"}
_PLAIN_LOADERS = {"js": "js", "mjs": "js", "cjs": "js", "json": "json"}
_KNOWN_QUERIES = frozenset({"", "raw", "url", "inline", "no-inline", "worker", "sharedworker"})
_CACHE_BUSTER = re.compile(r"(?:v|t|ver|version)=.*|[\d.]+")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_EXPORTS = rb"""(?:^|[;}\n])\s*export\s*[{*]"""
_IMPORTS = rb"""(?:^|[;}\n])\s*import\s*[{*"']"""
_UNIVERSAL = rb"typeof\s+(?:exports|module)\b"
_COMMON_JS = rb"\b(?:module\.exports|exports\.|require\()"


def load(job: LinkJob, module: ModuleId, suffix: str, attribute: str | None) -> Loaded:
    """`suffix` is the import's query and fragment, and `attribute` its `type`."""
    if module.namespace == NARROWED:
        return _written(lazy_imports.narrowed_module(module.path.partition("\n")[0]))
    if module.namespace == INLINE:
        source = job.inline[module.path]
        return Loaded(source, "css") if job.language is Language.CSS else _script(job, module, source, "js", None)
    if job.language is Language.JS and not (suffix or attribute) and (plain := _plain_package_code(job, module)):
        return plain
    if module.namespace == REMOTE:
        file = job.site.open(module.path, None, Kind.SCRIPT)
    else:
        file = job.site.adopt(Path(module.path))
    kind = "json" if attribute == "json" else extension(file.key) if file.path else "js"
    if job.language is Language.CSS:
        return _in_css(job, file, kind)
    queries = set(re.split("[?&]", suffix.partition("#")[0]))
    if kind not in (*_SCRIPTS, "json", ""):
        for query in sorted(queries - _KNOWN_QUERIES):
            if not _CACHE_BUSTER.fullmatch(query):
                raise toolchain.needs_own_build(f"importing {file.label} with ?{query} needs a Vite plugin", job.site)
    return _in_another_form(job, file, queries, attribute) or _in_own_form(job, module, file, kind)


def answer(job: LinkJob, module: ModuleId, loaded: Loaded) -> Message:
    contents = loaded.source.data
    if loaded.loader not in ("json", "text", "file") and b"sourceMappingURL=" in contents:
        # esbuild would read the module's own map, which is slow and names other files. The last such comment counts.
        contents += b"\n/*# sourceMappingURL=about:blank */"
    elif loaded.is_as_on_disk:
        # esbuild reads an unchanged file faster than it can be sent.
        return {}
    if module.namespace == REMOTE:
        return {"contents": contents, "loader": loaded.loader}
    return {"contents": contents, "loader": loaded.loader, "resolveDir": job.folder_of(module)}


def _plain_package_code(job: LinkJob, module: ModuleId) -> Loaded | None:
    """Most of a build is package code that needs nothing from us, and esbuild waits for each answer."""
    loader = _PLAIN_LOADERS.get(module.path.rpartition(".")[2])
    if not (loader and module.namespace == FILE and is_package_file(module.path)):
        return None
    data = job.site.inputs.read(module.path)
    needs_decoding = data.startswith(_BYTE_ORDER_MARKS) or b"\r" in data
    if needs_decoding or (loader == "js" and (is_minified(data) or b"import.meta" in data)):
        return None
    return Loaded(Source(files.label(module.path), data), loader, is_as_on_disk=True)


def _written(code: bytes, file: File | None = None, stands_for: StandIn | None = None) -> Loaded:
    """A module of our own making."""
    source = Source.standing_for(code, Source(file.label, b"").span()) if file else Source("", code)
    return Loaded(source, "js", file, stands_for=stands_for)


def _as_url(file: File) -> Loaded:
    """esbuild gives the content a URL, by which the file is known again in the output."""
    return Loaded(Source(file.label, file.key.encode(errors="surrogateescape")), "file", file, stands_for=StandIn.URL)


def _in_css(job: LinkJob, file: File, kind: str) -> Loaded:
    if kind != "css":
        toolchain.refuse_uncompiled_file(file, job.site)
        return _as_url(file)
    source = read_sheet(file, job.site)
    return Loaded(css_modules.scoped(job, file, source) if css_modules.is_one(file) else source, "css", file)


def _in_another_form(job: LinkJob, file: File, queries: set[str], attribute: str | None) -> Loaded | None:
    if "raw" in queries or attribute == "text":
        return Loaded(file.text(), "text", file)
    if queries & {"url", "worker", "sharedworker"}:
        toolchain.refuse_uncompiled_file(file, job.site)
        url = json.dumps(file.url)
        constructor = "Worker" if "worker" in queries else "SharedWorker"
        worker = f"function(options){{return new {constructor}({url},{{name:options?.name}})}}"
        return _written(f"export default {url if 'url' in queries else worker}".encode(), file, stands_for=StandIn.URL)
    if extension(file.key) == "css" and ("inline" in queries or attribute == "css"):
        sheet = b"const sheet=new CSSStyleSheet;sheet.replaceSync(%b);export default sheet"
        code = (sheet if attribute else b"export default %b") % sheet_marks.text_mark(file.key)
        return _written(code, file, stands_for=StandIn.SHEET_TEXT)
    if "inline" in queries:
        toolchain.refuse_uncompiled_file(file, job.site)
        return _written(f"export default {json.dumps(file.base64_url)}".encode(), file)
    return None


def _in_own_form(job: LinkJob, module: ModuleId, file: File, kind: str) -> Loaded:
    if kind in _SCRIPTS or not kind:
        return _script(job, module, read_script(file, job.site), _SCRIPTS.get(kind, "js"), file)
    if kind == "json":
        source = file.text()
        return Loaded(source, "json", file, is_as_on_disk=source.data is file.data and file.key.endswith(".json"))
    if kind == "css":
        is_scoped = css_modules.is_one(file)
        exports = css_modules.exports(job, file, read_sheet(file, job.site)) if is_scoped else b"export default{}"
        return _written(b"%b;%b" % (sheet_marks.import_mark(file.key), exports), file, stands_for=StandIn.SHEET)
    if kind in MEDIA_TYPES:
        return _as_url(file)
    toolchain.refuse_uncompiled_file(file, job.site)
    hint = f"Add ?raw or ?url to the import. If a plugin reads it: {toolchain.run_hint(job.site)}"
    raise InputError(f"cannot import {file.label}: its type is unknown", hint=hint)


def _script(job: LinkJob, module: ModuleId, source: Source, loader: str, file: File | None) -> Loaded:
    is_own = not is_package_file(module.path)
    literal = literals.worth_taking_out(source) if file and is_minified(source.data) else None
    if file and literal:
        source = literals.take_out(literal, tag(file.key))
    if is_own and file and file.path:
        toolchain.refuse_uncompiled_script(source, file, job.site)
    # A package's computed imports are left to esbuild, unless the package knows where it is.
    url = job.url_of(module) if is_own or b"import.meta" in source.data else ""
    marked = module_urls.mark(source, url, is_plain_js=loader == "js") if url else source
    marked_url, source = url if marked is not source else "", marked
    if is_own and module.namespace == FILE and not job.import_map:
        source = lazy_imports.narrow(source)
    if is_own and loader == "js" and not module.path.endswith(".cjs") and _may_pass_for_common_js(job, source.data):
        # It goes first, where it cannot be blamed for a bracket that the module leaves open.
        start = source.data.find(b"\n") + 1 if source.data.startswith(b"#!") else 0
        source = source.edited([(start, start, b"export{};")])
    is_as_on_disk = bool(file and file.path and source.data is file.data and extension(file.key) in _SCRIPTS)
    return Loaded(source, loader, file, marked_url, literal, is_as_on_disk=is_as_on_disk)


def _may_pass_for_common_js(job: LinkJob, data: bytes) -> bool:
    """Whether a file that a browser would run as a module has nothing to tell esbuild so."""
    if search.pattern(_EXPORTS).search(data[-2000:]):
        return False
    if search.pattern(_IMPORTS).search(data[:2000]):
        return True
    if search.pattern(_UNIVERSAL).search(data):
        return job.universal_as_global
    return not search.pattern(_COMMON_JS).search(data)
