"""Answers esbuild's questions: where an import leads, and what a module contains."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from mcpfold_lint import search, urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.loads import Kind
from mcpfold_lint.media_types import MEDIA_TYPES, extension
from mcpfold_lint.scan.import_map import ImportMap
from mcpfold_lint.source import Source

from ..emit.encoding import base64_url
from ..errors import FOLD_THE_OUTPUT
from ..site.files import File, Site
from . import literals, marks, picks
from .service import Message

INLINE, REMOTE = "inline", "remote"
REGISTRY = "script:registry"
Module = tuple[str, str]
"""A namespace, and a path in it."""
SHEET_END = b"@mcpfold-end"
_SCRIPTS = {"js": "js", "mjs": "js", "cjs": "js", "jsx": "jsx", "ts": "ts", "mts": "ts", "cts": "ts", "tsx": "tsx"}
_NEEDS_ITS_COMPILER = ("vue", "svelte", "astro", "mdx", "scss", "sass", "less", "styl")
_SOURCE_MAP_COMMENT = rb"(?://[#@] sourceMappingURL=[^\s'\"`]+|/\*[#@] sourceMappingURL=[^\s*]+ ?\*/)\s*$"
_EXPORTS = rb"""(?:^|[;}\n])\s*export\s*[{*]"""
_IMPORTS = rb"""(?:^|[;}\n])\s*import\s*[{*"']"""
_UNIVERSAL = rb"typeof\s+(?:exports|module)\b"
_COMMON_JS = rb"\b(?:module\.exports|exports\.|require\()"


def without_source_map(source: Source) -> Source:
    """The comment names a file that is not shipped."""
    data = source.data
    last_line = data.rfind(b"\n", 0, max(0, len(data) - 4)) + 1
    if not data.startswith((b"//#", b"//@", b"/*#", b"/*@"), last_line):
        return source
    return source.edited([(last_line, len(data), b"")]) if re.match(_SOURCE_MAP_COMMENT, data[last_line:]) else source


def refuse_uncompiled(source: Source) -> None:
    kind = extension(source.path)
    if kind in _NEEDS_ITS_COMPILER:
        raise InputError(f"{source.path} needs the {kind} compiler", hint=FOLD_THE_OUTPUT)
    needs_tailwind = rb"""(?m)^(?:@tailwind\s|@import\s+["']tailwindcss["'/])"""
    if kind == "css" and b"tailwind" in source.data and (rule := re.search(needs_tailwind, source.data)):
        raise InputError("this stylesheet needs the Tailwind compiler", source.span(*rule.span()), FOLD_THE_OUTPUT)


def is_minified(data: bytes) -> bool:
    sample = data[:20_000]
    return len(sample) > 500 * (sample.count(b"\n") + 1)


def is_package_file(path: Path | str) -> bool:
    return f"{os.sep}node_modules{os.sep}" in str(path)


def _all_but_package_code() -> str:
    """A filter on paths. Go's patterns have no negation, so "any other folder name" is spelled out."""
    name, rest = "node_modules", r"[^/\\]*"
    others = [f"{name[:size]}(?:[^{name[size]}/\\\\]{rest})?" for size in range(len(name))]
    folder = f"(?:{'|'.join(others)}|{name}[^/\\\\]+)"
    return rf"^(?:{folder}[/\\])*{rest}$|[^sn]$|[^j]s$|[^o]n$"


class Plugin:
    def __init__(self, site: Site, imports: ImportMap, base: str, inline_css: Callable[[File], bytes]) -> None:
        self.site = site
        self.imports = imports
        self.base = base
        self.inline_css = inline_css
        self.inline: dict[str, Source] = {}
        self.folders: dict[str, str] = {}
        """Where an inline module's imports resolve from, when that is not the page's folder."""
        self.entry_paths: set[str] = set()
        self.loaded: dict[Module, Source] = {}
        """The text that esbuild was given."""
        self.marks_packages = False
        self.urls: dict[bytes, str] = {}
        self.literals: literals.Literals = {}
        self.referenced: dict[str, File] = {}
        """Files that modules import as URLs."""
        self.universal_as_global = True
        self.failures: dict[str, Exception] = {}

    def source_of(self, module: Module) -> Source | None:
        if (
            module not in self.loaded
            and module[0] == "file"
            and is_package_file(module[1])
            and os.path.isfile(module[1])
        ):
            self.loaded[module] = self.site.adopt(Path(module[1])).text()
        return self.loaded.get(module)

    def description(self, loads_packages: bool) -> Message:
        unusual = r"^/|^[a-zA-Z][a-zA-Z0-9+.-]*:|%"
        resolvers = [{"id": 0, "filter": "." if self.imports else unusual, "namespace": ""}]
        resolvers.append({"id": 1, "filter": ".", "namespace": REMOTE})
        filters = {"file": "." if loads_packages else _all_but_package_code(), INLINE: ".", REMOTE: "."}
        loaders = [{"id": 2, "filter": pattern, "namespace": namespace} for namespace, pattern in filters.items()]
        return {"name": "mcpfold", "onStart": False, "onEnd": False, "onResolve": resolvers, "onLoad": loaders}

    def answer(self, question: Message) -> Message:
        if question["command"] == "on-start":
            return {"errors": [], "warnings": []}
        try:
            answer = self._resolve(question) if question["command"] == "on-resolve" else self._load(question)
        except Exception as error:
            # esbuild has to be answered. It adds the place of the import, and the linker raises this again.
            self.failures[str(error)] = error
            problem: Message = {
                "id": "",
                "pluginName": "",
                "text": str(error),
                "location": None,
                "notes": [],
                "detail": -1,
            }
            answer = {"errors": [problem]}
        return answer and {"id": question["ids"][0], **answer}

    def _url_of(self, namespace: str, path: str) -> str:
        return self.base if namespace == INLINE else path if namespace == REMOTE else self.site.url_of(Path(path))

    def _resolve(self, question: Message) -> Message:
        specifier, namespace, kind = question["path"], question["namespace"], question["kind"]
        # A data: module may have been written by remote code, so it is trusted no further.
        namespace = namespace if namespace in ("file", INLINE, "") else REMOTE
        if specifier.startswith(picks.PREFIX) and namespace == "file":
            name = f"{specifier}@{self._url_of(namespace, question['importer'])}"
            self.inline[name] = Source(name, picks.module(specifier))
            self.folders[name] = question["resolveDir"]
            return {"path": name, "namespace": INLINE}
        if specifier in self.inline and namespace != REMOTE:
            return {"path": specifier, "namespace": INLINE}
        if kind == "entry-point" or (namespace, question["importer"]) == (INLINE, REGISTRY):
            if specifier in self.entry_paths:
                return {}
            namespace, referrer = REMOTE, specifier
        else:
            referrer = self._url_of(namespace, question["importer"])
        in_css = kind in ("url-token", "import-rule", "composes-from")
        mapped = None if in_css else self.imports.mapped(specifier, referrer)
        if mapped is None and namespace != REMOTE and urls.is_relative(specifier) and specifier[0] != "/":
            decoded = Path(question["resolveDir"], unquote(urls.without_query(specifier)))
            is_encoded = "%" in specifier and self.site.inputs.target(decoded)[0] == "file"
            return {"path": str(self.site.inputs.target(decoded)[1])} if is_encoded else {}
        if mapped is None and (
            urls.scheme_of(specifier) == "data" or self.imports.resolve(specifier, referrer) is None
        ):
            if namespace == REMOTE and urls.scheme_of(specifier) != "data":
                raise InputError(f'{referrer} imports "{specifier}", which no import map resolves')
            return {}
        url = mapped or urls.join(specifier, referrer) or specifier
        if namespace == REMOTE and not mapped and not urls.is_web(url):
            raise InputError(f"remote code may not import {specifier}, as {referrer} does")
        if urls.scheme_of(url) not in ("http", "https", "data"):
            return {}
        if kind == "url-token" or not (self.site.serves(url) if mapped else self.site.serves_to(referrer, url)):
            return {"path": url, "external": True}
        file = self.site.open(url, None, Kind.STYLE if in_css else Kind.SCRIPT)
        if file.path is None:
            return {"path": file.url, "namespace": REMOTE}
        suffix = url.removeprefix(urls.without_query(url))
        return {"path": str(file.path), **({"suffix": suffix} if suffix else {})}

    def _load(self, question: Message) -> Message:
        namespace, path, suffix = question["namespace"], question["path"], question["suffix"]
        attribute = question.get("with", {}).get("type")
        if namespace == INLINE:
            folder = self.folders.get(path) or self.site.folder_of(self.base)
            return {**self._script(question, self.inline[path], "js"), "resolveDir": str(folder)}
        file = self.site.open(path, None, Kind.SCRIPT) if namespace == REMOTE else self.site.adopt(Path(path))
        queries = set(re.split("[?&#]", suffix))
        if "raw" in queries or attribute == "text":
            return {"contents": file.text().data, "loader": "text"}
        if (code := self._as_value(file, queries, attribute)) is not None:
            return {"contents": code.encode(), "loader": "js"}
        kind = "json" if attribute == "json" else extension(file.key) if file.path else "js"
        if kind in MEDIA_TYPES and kind not in (*_SCRIPTS, "css", "json"):
            self.referenced[file.key] = file
            return {"contents": file.key.encode(errors="surrogateescape"), "loader": "file"}
        source = without_source_map(file.text(is_css=kind == "css"))
        refuse_uncompiled(source)
        if kind in _SCRIPTS or not kind:
            answer = self._script(question, source, _SCRIPTS.get(kind, "js"))
        elif kind in ("css", "json"):
            self.loaded[namespace, path] = source
            end = b"\n%b %b;" % (SHEET_END, json.dumps(file.key).encode()) if kind == "css" else b""
            loader = "local-css" if file.key.lower().endswith(".module.css") else kind
            answer = {"contents": source.data + end, "loader": loader}
        else:
            raise InputError(f"cannot import {file.label}: its type is unknown", hint="Add ?raw or ?url to the import.")
        # esbuild reads an unchanged file faster than it can be sent.
        if file.path and answer["contents"] is file.data and file.path.suffix[1:] == answer["loader"]:
            return {}
        return answer | ({"resolveDir": str(file.path.parent)} if file.path else {})

    def _as_value(self, file: File, queries: set[str], attribute: str | None) -> str | None:
        """The module for an import that asks for a file in some other form than its own."""
        if queries & {"url", "worker", "sharedworker"}:
            self.referenced[file.key] = file
            url = json.dumps(file.url)
            worker = "Worker" if "worker" in queries else "SharedWorker"
            return "export default " + (url if "url" in queries else f"function(){{return new {worker}({url})}}")
        if extension(file.key) == "css" and ("inline" in queries or attribute == "css"):
            css = json.dumps(self.inline_css(file).decode())
            sheet = f"const sheet=new CSSStyleSheet;sheet.replaceSync({css});export default sheet"
            return sheet if attribute else f"export default {css}"
        return f"export default {json.dumps(base64_url(file.media_type, file.data))}" if "inline" in queries else None

    def _script(self, question: Message, source: Source, loader: str) -> Message:
        namespace, path = question["namespace"], question["path"]
        is_own = not is_package_file(path)
        url = self._url_of(namespace, path)
        if namespace != INLINE and is_minified(source.data):
            source = literals.take_out(source, marks.tag(url), self.literals)
        if is_own and (glob := search.pattern(rb"import\.meta\.glob[(<]").search(source.data)):
            raise InputError("import.meta.glob needs Vite", source.span(*glob.span()), FOLD_THE_OUTPUT)
        if is_own or self.marks_packages or loader != "js":
            source = marks.mark(source, url, self.urls)
        if is_own and namespace == "file" and not self.imports:
            source = picks.narrow(source)
        self.loaded[namespace, path] = source
        data = source.data
        # A browser runs every such file as a module, so a universal one sets its global.
        if is_own and loader == "js" and not path.endswith(".cjs") and self._lacks_export(data):
            data += b"\nexport{}"
        return {"contents": data, "loader": loader}

    def _lacks_export(self, data: bytes) -> bool:
        """Whether a module has nothing that tells esbuild that it is one."""
        if search.pattern(_EXPORTS).search(data[-2000:]):
            return False
        if search.pattern(_IMPORTS).search(data[:2000]):
            return True
        return (
            self.universal_as_global
            if search.pattern(_UNIVERSAL).search(data)
            else not search.pattern(_COMMON_JS).search(data)
        )
