"""What a page's loads with unknown URLs could ask for."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from mcpfold_lint import search, urls
from mcpfold_lint.folded import url_of
from mcpfold_lint.loads import HOLE, Doubt, Kind, Load, Trait
from mcpfold_lint.media_types import likely_kind
from mcpfold_lint.scan.page import Page
from mcpfold_lint.source import Source, Span

from ..link.module_text import is_minified, is_package_file
from ..site.files import Site
from .wanted import is_media

# A build tool's hash: eight characters that make neither a word nor a date, or a long run of hex digits.
_HASHED = re.compile(r"(?:[.-](?![\d_-]{8})(?=[\w-]{0,7}\d|(?:[\w-]{0,7}[A-Z]){2})[\w-]{8}|[/.-][0-9a-f]{16,32})\.\w+$")
_SETS_ANY_ATTRIBUTE = rb"\.setAttribute\(\s*[\w$.]+\s*,"
_OPENS_ANY_URL = rb"\.open\(\s*[\w$.]+\s*,\s*[\w$.]+\s*[,)]"
_SETS_HREF = rb"""\.href\s*=[^=]|["'`]href["'`]\s*,"""
_USES_SYSTEMJS = rb"\bSystem\.(?:import|register)\(|systemjs-module"
_IS_FOR_SYSTEMJS = rb"\bSystem\.register\("


@dataclass(frozen=True)
class Reach:
    site: Site
    page: Page
    linked: frozenset[str]
    """The keys of the modules that are linked into the page."""

    @cached_property
    def _open_kinds(self) -> set[Kind]:
        kinds = {load.kind for load in self.page.requested if load.url.lstrip("./").startswith(HOLE)}
        # Nothing is known of the loads in a script that stays remote.
        remote = (load for load in self.page.requested if load.kind is Kind.SCRIPT and not urls.is_relative(load.url))
        addresses = (self.site.own_url(urls.join(load.url) or "") for load in remote)
        return set(Kind) if any(map(urls.is_web, addresses)) else kinds

    @cached_property
    def from_unknown_bases(self) -> Mapping[Source, list[Load]]:
        """The loads whose URL has an unknown start and a known rest, by the text that they stand in."""
        found: dict[Source, list[Load]] = {}
        for load in self.page.requested:
            if load.url.startswith(HOLE) and load.url.strip(HOLE):
                found.setdefault(load.span.source, []).append(load)
        return found

    def _mentions(self, regex: bytes) -> bool:
        return any(search.pattern(regex).search(script.data) for script in self.page.scripts)

    @cached_property
    def data(self) -> bool:
        # jQuery's request is made too far from its URL for the scanner to connect the two.
        return Kind.CONNECT in self._open_kinds or (
            self._mentions(b"XMLHttpRequest") and self._mentions(_OPENS_ANY_URL)
        )

    @cached_property
    def media(self) -> bool:
        kinds = {Kind.IMAGE, Kind.MEDIA, Kind.FONT, Kind.CONNECT}
        return bool(kinds & self._open_kinds) or self._mentions(_SETS_ANY_ATTRIBUTE)

    @cached_property
    def stylesheets(self) -> bool:
        has_link = any(element.node.tag == "link" for element in self.page.document.elements)
        return Kind.STYLE in self._open_kinds or self._mentions(b"stylesheet" + (b"|" + _SETS_HREF) * has_link)

    @cached_property
    def _minified_inputs(self) -> list[bytes]:
        read = self.site.inputs.contents.items()
        own = [(path, data) for path, data in read if path.endswith((".js", ".mjs")) and not is_package_file(path)]
        folders = {os.path.dirname(path) for path, data in own if is_minified(data)}
        # A small chunk is too short to tell by itself, but it has a line or two and lies beside the others.
        beside = (data for path, data in own if os.path.dirname(path) in folders)
        return [data for data in beside if data.count(b"\n") <= 2 or is_minified(data)]

    def is_published(self, key: str) -> bool:
        """Whether a file is meant for every visitor: it lies in `public/`, or minified build output names it."""
        name = key.rpartition("/")[2].encode(errors="replace")
        return self.site.path_from_root(key).startswith("public/") or any(
            name in code for code in self._minified_inputs
        )

    @cached_property
    def modules(self) -> bool:
        """Whether an `import()` is given a whole specifier that only the run can tell."""
        return any(load.url == HOLE and Trait.SPECIFIER in load.traits for load in self.page.requested)

    @cached_property
    def _preloads(self) -> bool:
        return self._mentions(b"modulepreload")

    @cached_property
    def _systemjs(self) -> bool:
        return self._mentions(_USES_SYSTEMJS)

    def is_for_systemjs(self, key: str) -> bool:
        file = self.site.find(url_of(key)) if self._systemjs and likely_kind(url_of(key)) is Kind.SCRIPT else None
        return bool(file and search.pattern(_IS_FOR_SYSTEMJS).search(file.data))

    def possible_load(self, key: str, at: Span) -> Load:
        """Of a data file that is left out for want of evidence. It becomes a warning."""
        glob = self.site.path_from_root(key)
        doubt = Doubt(f"the name may be only a label; if the page loads it, add --include {glob}", likely=False)
        return Load(Kind.CONNECT, key, "a possible load", at, frozenset({Trait.BY_SCRIPT}), doubt)

    def may_add_script(self, key: str) -> bool:
        """Whether a file is a script, and the page could run one whose URL is unknown."""
        return likely_kind(url_of(key)) is Kind.SCRIPT and (Kind.SCRIPT in self._open_kinds or self.data)

    def covers(self, key: str) -> bool:
        """Whether a file's name alone is enough to embed it."""
        kind = likely_kind(url_of(key))
        if is_media(key):
            return self.media
        if (key in self.linked and self._preloads) or self.is_for_systemjs(key):
            return True
        # Only a build tool gives files hashed names, and it minifies the scripts that use them.
        if _HASHED.search(key) and self._minified_inputs:
            return kind is not None or self.data
        return kind is Kind.STYLE and self.stylesheets
