"""What the scanners find in a page."""

from enum import StrEnum
from typing import NamedTuple

from .findings import Severity
from .source import Span

HOLE = "\uf8f0"
"""Stands for a part of a string that is known only at run time."""


class Kind(StrEnum):
    """What is loaded. The value is the directive that governs it."""

    SCRIPT = "script-src"
    STYLE = "style-src"
    IMAGE = "img-src"
    FONT = "font-src"
    MEDIA = "media-src"
    CONNECT = "connect-src"
    FRAME = "frame-src"
    OBJECT = "object-src"
    WORKER = "worker-src"
    BASE = "base-uri"
    PREFETCH = "default-src"


class Trait(StrEnum):
    """A particular of a load that changes how a browser or the bundler treats it."""

    MODULE = "module"
    ON_ELEMENT = "on element"
    """A module that a script element loads, where others are imported."""
    SPECIFIER = "specifier"
    """The URL is a module specifier, subject to the import map."""
    NOT_UPGRADED = "not upgraded"
    """An `http:` image that Chromium does not move to https."""
    REMOTE_ONLY = "remote only"
    """Requested only when it names another origin, as an icon is."""
    SAME_ORIGIN = "same origin"
    """Refused from any other origin, whatever the policy."""
    HINT = "hint"
    """A preload: nothing runs or shows."""
    NEEDS_SERVER = "needs server"
    """It sends data or holds a connection open, so no file can answer it."""
    IN_WORKER = "in worker"
    BY_SCRIPT = "by script"
    ANY_ELEMENT = "any element"
    """The tag is unknown: taken for an image, but it may be a frame."""


class Doubt(NamedTuple):
    """Why a load may never happen, and the worst that it can therefore be."""

    reason: str
    severity: Severity = Severity.WARNING
    likely: bool = True
    """Whether `csp` and `--fix` should declare its origin all the same."""


EVAL = HOLE * 2 + "eval"
WASM_EVAL = HOLE * 2 + "wasm-eval"
INLINE = HOLE * 2 + "inline"


class Load(NamedTuple):
    kind: Kind
    url: str
    """As written, with `HOLE` for unknown parts; or `EVAL`, `WASM_EVAL` or `INLINE`."""
    via: str
    span: Span
    traits: frozenset[Trait] = frozenset()
    doubt: Doubt | None = None
    chain: tuple[str, ...] = ()
    """The URLs that led here, each redirecting to or loading the next."""
    redirected: bool = False
    spelt_at: Span | None = None
    """The string that gave the URL its start, if that is elsewhere. An app may hand it to a library that loads it."""


class Feature(StrEnum):
    DIALOG = "dialog"
    POPUP = "popup"
    NAVIGATION = "navigation"
    STORAGE = "storage"
    PERMISSION = "permission"
    OWN_POLICY = "own policy"
    CUT_SCRIPT = "cut script"
    UNCHECKED = "unchecked"
    BARE_IMPORT = "bare import"
    UNREACHABLE = "unreachable"
    FRAGMENT_LINK = "fragment link"
    VIEW_EXIT = "view exit"
    """A link to another page of the site, or a script's navigation. The detail is the URL, or empty for a reload."""
    DOWNLOAD = "download"
    """A link that saves a file of the site. The detail is its URL."""
    HANDSHAKE = "handshake"
    """A script that could send `ui/initialize`. It has a doubt if the script could not be read."""
    OPENAI_GLOBAL = "window.openai"
    """A use of `window.openai`. It has a doubt if the code copes with its absence."""
    TOOL_CALL = "tool call"
    """A call of a server's tool. The detail is the tool's name, which the code spells out."""


class Use(NamedTuple):
    """Something other than a load that a rule cares about."""

    feature: Feature
    detail: str
    span: Span
    doubt: Doubt | None = None


Found = Load | Use
