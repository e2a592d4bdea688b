"""Content Security Policy matching, as CSP Level 3 defines it and Chromium applies it."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple
from urllib.parse import unquote

from ..loads import HOLE
from ..urls import DEFAULT_PORTS, Target

_SCHEME = r"[a-z][a-z0-9+.-]*"
_HOST_SOURCE = re.compile(
    rf"(?:({_SCHEME})://)?(\*|(?:\*\.)?[a-z0-9-]+(?:\.[a-z0-9-]+)*\.?)(?::(\d+|\*))?(/[^?#]*)?(?:(?<=/)|(?(4)|$))(?:[?#].*)?",
    re.IGNORECASE | re.ASCII,
)
_SECURE = {"http": "https", "ws": "wss"}
_FALLBACKS = {
    "script-src": ("script-src-elem", "script-src", "default-src"),
    "style-src": ("style-src-elem", "style-src", "default-src"),
    "worker-src": ("worker-src", "child-src", "script-src", "default-src"),
    "frame-src": ("frame-src", "child-src", "default-src"),
    "base-uri": ("base-uri",),
}
_KEYWORDS = {"eval": ("'unsafe-eval'",), "wasm-eval": ("'unsafe-eval'", "'wasm-unsafe-eval'")}
_KEYWORDS["inline"] = ("'unsafe-inline'",)
_SHOWN = 256
# In the index, these stand in place of a path: for all of a host's entries, and for those that a wildcard covers.
_ANY_PATH, _UNDER = "any", "under"

Match = bool | None
"""None when an unknown part of the URL decides it."""


class Expression(NamedTuple):
    """A scheme or host source."""

    scheme: str
    host: str = ""
    port: str = ""
    path: str = ""

    def matches(self, target: Target, redirected: bool = False) -> Match:
        scheme = self.scheme or "https"
        if self == ("", "*", "", ""):
            return target.scheme in DEFAULT_PORTS
        if target.scheme not in (scheme, _SECURE.get(scheme)):
            return False
        if not self.host:
            return True
        answers = [self._host(target.host), self._port(target, scheme), redirected or self._path(target.path)]
        return False if False in answers else None if None in answers else True

    def _host(self, host: str) -> Match:
        if self.host == host or (self.host.startswith("*") and host.endswith(self.host[1:])):
            return bool(host)
        return None if host.startswith("*.") and self.host.endswith(host[1:]) else False

    def _port(self, target: Target, scheme: str) -> Match:
        if self.port == "*":
            return True
        if HOLE in target.port:
            return None
        actual = target.port or DEFAULT_PORTS.get(target.scheme)
        declared = self.port and str(int(self.port[:9]))
        if target.scheme == scheme:
            return (declared or DEFAULT_PORTS.get(scheme)) == actual
        return declared in ("", "80", "443" if scheme == "http" else "") and actual == "443"

    def _path(self, path: str) -> Match:
        declared, (known, hole, _) = unquote(self.path), unquote(path).partition(HOLE)
        if declared in ("", "/") or (known.startswith(declared) if declared.endswith("/") else known == declared):
            return True if declared.endswith("/") or not (hole and declared) else None
        return None if hole and declared.startswith(known) else False


@lru_cache(maxsize=1 << 16)
def parse_expression(text: str) -> Expression | None:
    """None for a keyword, and for what a browser would skip as invalid."""
    if re.fullmatch(f"{_SCHEME}:", text, re.IGNORECASE | re.ASCII):
        return Expression(text[:-1].lower())
    match = _HOST_SOURCE.fullmatch(text) if text.isascii() else None
    return match and Expression((match[1] or "").lower(), match[2].lower(), match[3] or "", match[4] or "")


def _patterns_over(host: str) -> Iterator[str]:
    """Every host pattern that covers a host. The empty one is that of a bare scheme."""
    yield from ("", "*", host)
    yield from ("*" + host[dot.start() :] for dot in re.finditer(r"\.", host))


def _paths_over(path: str) -> Iterator[str]:
    """Every declared path that covers a path."""
    yield from ("", path)
    yield from (path[: slash.end()] for slash in re.finditer("/", path))


@dataclass(frozen=True)
class Sources:
    """A list of sources, indexed so that a long one is searched as fast as a short one."""

    entries: Sequence[str]

    @cached_property
    def _positions(self) -> dict[tuple[str, str], list[int]]:
        """Of the entries, by host and path."""
        positions = defaultdict(list)
        for position, expression in enumerate(map(parse_expression, self.entries)):
            if expression:
                positions[expression.host, unquote(expression.path)].append(position)
                positions[expression.host, _ANY_PATH].append(position)
                for pattern in _patterns_over(expression.host):
                    positions[pattern, _UNDER].append(position)
        return positions

    def near(self, host: str, path: str = HOLE) -> Iterator[tuple[int, Expression]]:
        """The entries that may match a host and path, each with its position. The host may start with `*.`."""
        paths = [_ANY_PATH] if HOLE in path else list(_paths_over(unquote(path)))
        keys = [*product(_patterns_over(host), paths), *[(host, _UNDER)] * host.startswith("*.")]
        positions = heapq.merge(*(self._positions[key] for key in dict.fromkeys(keys) if key in self._positions))
        return ((at, expression) for at in positions if (expression := parse_expression(self.entries[at])))

    @cached_property
    def keywords(self) -> set[str]:
        return {entry.lower() for entry in self.entries if entry.startswith("'")}

    @cached_property
    def text(self) -> str:
        return " ".join(self.entries)


@dataclass(frozen=True)
class Policy:
    """One serialised policy."""

    header: str

    @cached_property
    def directives(self) -> dict[str, Sources]:
        directives: dict[str, Sources] = {}
        for directive in self.header.split(";"):
            # A browser skips a directive that holds anything but printable ASCII.
            if directive.split() and re.fullmatch(r"[\x20-\x7e\t\n\f\r]*", directive):
                name, *entries = directive.split()
                directives.setdefault(name.lower(), Sources(list(dict.fromkeys(entries))))
        return directives

    @property
    def upgrades(self) -> bool:
        return "upgrade-insecure-requests" in self.directives

    def governing(self, directive: str, target: Target) -> str | None:
        """The directive of this policy that decides."""
        names = _FALLBACKS.get(directive, (directive, "default-src"))
        skipped = "script-src-elem" if target.scheme in ("eval", "wasm-eval") else ""
        return next((name for name in names if name in self.directives and name != skipped), None)

    def allows(self, directive: str, target: Target, redirected: bool = False) -> Match:
        name = self.governing(directive, target)
        if name is None:
            return True
        lists = [self.directives[name]]
        if directive == "default-src":
            # A prefetch may go wherever any kind of load may.
            lists = [sources for key, sources in self.directives.items() if key.endswith("-src")]
        if target.scheme in _KEYWORDS or target.is_own:
            wanted = _KEYWORDS.get(target.scheme, ("'self'",))
            return any(sources.keywords.intersection(wanted) for sources in lists)
        path = HOLE if redirected else target.path
        near = (expression for sources in lists for _, expression in sources.near(target.host, path))
        answers = {expression.matches(target, redirected) for expression in near}
        return True if True in answers else None if None in answers else False

    def describe(self, directive: str, target: Target) -> str:
        """The deciding directive. Only the start and the end of a long list are ever shown."""
        name = self.governing(directive, target)
        text = self.directives[name].text if name else ""
        return f"{name} {text[:_SHOWN]}{text[max(_SHOWN, len(text) - _SHOWN) :]}".strip() if name else ""
