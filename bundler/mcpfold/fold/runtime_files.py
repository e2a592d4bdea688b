"""Embeds the files that scripts ask for at run time, each in the form that its use needs."""

import re
from collections import Counter
from collections.abc import Iterable

from mcpfold_lint import files, search, urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.folded import SCRIPT_URL, Embedded, key_of, url_of
from mcpfold_lint.loads import Kind, Trait
from mcpfold_lint.media_types import extension, likely_kind
from mcpfold_lint.source import Source

from ..discover.wanted import Wanted
from ..emit import encoding, escape
from ..link.plugin import without_source_map
from ..site.files import File
from .links import SHEET_URL, Links
from .scripts import Scripts

_OWN_URL = re.escape(urls.OWN_ORIGIN).encode() + rb"""/[^"'`\\\n]*"""
# A sheet with nothing remote in it gives the scanner nothing new.
_SHEET_LOADS = re.compile(rb"""(?i)@import|url\((?!["']?data:)""")
_IS_MODULE = (
    rb"""(?:^|[;}\n])\s*(?:import\s*[{*"']|import\s+[\w$]+\s*(?:,|from\b)|export\s*[{*]|export\s+\w)"""
    rb"|\bimport\.meta\b"
)


class RuntimeFiles:
    def __init__(self, scripts: Scripts, links: Links, embedded: Embedded) -> None:
        self.scripts = scripts
        self.links = links
        self.embedded = embedded
        self.site = scripts.site
        self.assets = scripts.assets
        self.kinds: set[Kind | None] = set()
        self.helpers: set[str] = set()
        self.for_workers: set[str] = set()
        self.included: set[str] = set()
        self.needs_relinking = False
        self.needs_rescan = False
        self._seen: set[tuple[str, Kind | None, bool]] = set()

    def take_imports(self, code: Source) -> Source:
        """Files that modules import as URLs. An image used once needs no helper: it becomes a data: URL."""
        referenced = self.scripts.linker.plugin.referenced
        found = (
            [(m.span(), key_of(m[0].decode())) for m in search.pattern(_OWN_URL).finditer(code.data)]
            if referenced
            else []
        )
        uses = Counter(key for _, key in found)
        edits = []
        for (start, end), key in found:
            if file := referenced.get(key):
                reason = f"imported as a URL by {code.path}"
                is_sprite = b"<symbol" in file.data
                is_lone = uses[key] == 1 and not self.assets.is_placed(key) and key not in self.assets.table
                if file.media_type.startswith("image/") and is_lone and not is_sprite:
                    self.assets.listing.pop(file.label, None)
                    self.assets.note(file.label, len(file.data) * 4 // 3, reason)
                    self.helpers.add("inlined")
                    edits.append((start, end, encoding.base64_url(file.media_type, file.data).encode()))
                elif likely_kind(file.url) is Kind.SCRIPT or extension(file.url) in ("ts", "tsx"):
                    self.assets.supply(file, reason)
                    self.kinds.add(Kind.SCRIPT)
                else:
                    self.add(Wanted(file.url, None, reason))
        return code.edited(edits)

    def include(self, patterns: Iterable[str]) -> None:
        root = self.site.root
        for pattern in patterns:
            relative = pattern.replace("\\", "/").removeprefix("./")
            if not relative or relative.startswith("/") or ".." in relative.split("/") or ":" in relative:
                raise InputError(f"--include {pattern} must be a path within the root, {files.label(root)}")
            keys = [key for key in self.site.matching(relative) if self.site.locate(key)]
            if not keys:
                raise InputError(f"--include {pattern} matches no file in {files.label(root)}")
            for key in keys:
                is_public = self.site.locate(key.removeprefix("/public")) == self.site.locate(key)
                url = url_of(key.removeprefix("/public") if is_public else key)
                self.included.add(key_of(url))
                self.add(Wanted(url, None, f"--include {pattern}", is_included=True))
            self.helpers.add("fetch")
        # The first linking is still to come.
        self.needs_relinking = False

    def add_all(self, found: Iterable[Wanted]) -> bool:
        """Says whether the page now has code that was not scanned."""
        wanted_files = list(found)
        self.site.prefetch(wanted.url for wanted in wanted_files)
        for wanted in wanted_files:
            self.add(wanted)
        relink, rescan = self.needs_relinking, self.needs_rescan
        self.needs_relinking = self.needs_rescan = False
        if relink:
            self.scripts.link()
        return relink or rescan

    def add(self, wanted: Wanted) -> None:
        key = key_of(wanted.url)
        kind = wanted.kind or likely_kind(wanted.url)
        is_module = Trait.MODULE in wanted.traits
        if Trait.IN_WORKER in wanted.traits:
            self.for_workers.add(key)
        if (key, wanted.kind, is_module) in self._seen:
            return
        self._seen.add((key, wanted.kind, is_module))
        file = self.site.open(wanted.url, None, kind or Kind.CONNECT)
        if kind is Kind.SCRIPT:
            self._add_script(file, wanted)
        elif kind is Kind.WORKER:
            self._add_worker(file, wanted.reason)
        elif kind is Kind.STYLE:
            self._add_sheet(file, wanted.reason)
        elif is_module:
            self._add_module(file, wanted.reason)
        else:
            self._supply(file, kind, wanted.reason)

    def _supply(self, file: File, kind: Kind | None, reason: str, code: tuple[str, Source] | None = None) -> None:
        self.assets.supply(file, reason)
        self.embedded.keys.add(file.key)
        self.kinds.add(kind)
        if code:
            self.embedded.code[file.key] = code
            self.needs_rescan |= code[0] != "style" or bool(_SHEET_LOADS.search(code[1].data))

    def _add_module(self, file: File, reason: str) -> None:
        if file.key not in self.scripts.importable:
            self.assets.note(file.label, len(file.data), reason)
            self.scripts.importable[file.key] = file
            self.embedded.keys.add(file.key)
            self.needs_relinking = True

    def _add_script(self, file: File, wanted: Wanted) -> None:
        is_linked = ("file", str(file.path)) in self.scripts.linker.plugin.loaded
        if wanted.kind is None and is_linked and not wanted.is_included:
            # Vite preloads the chunks that it is about to import.
            self.helpers.add("links")
        elif Trait.MODULE in wanted.traits or search.pattern(_IS_MODULE).search(file.data):
            self._add_module(file, wanted.reason)
            if Trait.ON_ELEMENT in wanted.traits or Trait.MODULE not in wanted.traits:
                self.helpers.add("scripts")
        elif file.key not in self.embedded.code:
            role = "worker" if Trait.IN_WORKER in wanted.traits else "script"
            code = self.scripts.classic_code(without_source_map(file.text()), file.url)
            self._supply(file, Kind.SCRIPT, wanted.reason, (role, code))

    def _add_worker(self, file: File, reason: str) -> None:
        """Linked into a classic script, since a module worker cannot start in every host that allows workers."""
        if search.pattern(_IS_MODULE).search(file.data) or extension(file.url) in ("ts", "tsx"):
            at = file.text().span(0, 0)
            code = self.take_imports(self.scripts.linker.separately([(file, at)], "iife")[0].code)
        else:
            code = self.scripts.classic_code(without_source_map(file.text()), file.url)
        self._supply(file, Kind.WORKER, reason, ("worker", code))

    def _add_sheet(self, file: File, reason: str) -> None:
        for key, element in self.links.applied.items():
            element.attributes[SHEET_URL] = key
        if file.key in self.links.applied:
            self.embedded.keys.add(file.key)
            self.kinds.add(Kind.STYLE)
        elif file.key not in self.embedded.code:
            code = self.links.styles.fold_file(file, reason).whole
            self._supply(file, Kind.STYLE, reason, ("style", code))

    def note_script_urls(self) -> None:
        if any(SCRIPT_URL in element.attributes for element in self.scripts.markup.document.elements):
            self.helpers.add("scripts")

    def finished_code(self) -> dict[str, tuple[str, bytes]]:
        return {
            key: (role, self.links.finished(code.data) if role == "style" else escape.script(self.scripts.parsed(code)))
            for key, (role, code) in self.embedded.code.items()
        }
