"""The values that the parts of one link hand to each other."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from mcpfold_lint.scan.import_map import ImportMap
from mcpfold_lint.source import Source, Span

from ..site.files import File, Site
from .service import Service

# esbuild's namespaces.
FILE, INLINE, REMOTE, NARROWED = "file", "inline", "remote", "narrowed"
"""A narrowed module's path has its specifier on the first line, and its importer's folder on the second."""
ROOT_MODULE = "script:root"
"""The inline module that we write to import a page's entry points."""


class ModuleId(NamedTuple):
    namespace: str
    path: str


class Language(Enum):
    JS = auto()
    CSS = auto()


class StandIn(Enum):
    """What a module stands for, when esbuild is not given the file's own content."""

    URL = auto()
    SHEET = auto()
    SHEET_TEXT = auto()


@dataclass(frozen=True)
class LinkJob:
    """All that the plugin needs to answer esbuild during one build."""

    site: Site
    service: Service
    base: str
    entries: tuple[str, ...]
    """Each is an absolute path, a remote URL or the name of an inline module."""
    inline: Mapping[str, Source]
    import_map: ImportMap = field(default_factory=ImportMap)
    language: Language = Language.JS
    root_imports: frozenset[str] = frozenset()
    """The files that the entry points are, or that our own inline modules import by their absolute paths."""
    universal_as_global: bool = True
    """Whether a module that can act as CommonJS or as a script sets its global, as it does in a browser."""

    def url_of(self, module: ModuleId) -> str:
        if module.namespace == FILE:
            return self.site.url_of(Path(module.path))
        return self.base if module.namespace == INLINE else module.path

    def folder_of(self, module: ModuleId) -> str:
        """Where a module's imports are resolved from."""
        if module.namespace == NARROWED:
            return module.path.partition("\n")[2]
        return os.path.dirname(module.path) if module.namespace == FILE else str(self.site.folder_of(self.base))


class Loaded(NamedTuple):
    """What esbuild is given for a module, and what the marks in that text stand for."""

    source: Source
    loader: str
    file: File | None = None
    marked_url: str = ""
    """The module's own URL, if the text has marks for it."""
    literal: Span | None = None
    """The data that was kept out of the text."""
    stands_for: StandIn | None = None
    is_as_on_disk: bool = False


class LoadedModule(NamedTuple):
    id: ModuleId
    loaded: Loaded


def tag(name: str) -> bytes:
    """An undeclared name, which no minifier changes, and which is the same on every run."""
    return b"$" + sha256(name.encode(errors="surrogateescape")).hexdigest()[:12].encode()
