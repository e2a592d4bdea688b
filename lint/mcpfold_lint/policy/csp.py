"""Content Security Policy matching, as CSP Level 3 defines it and Chromium applies it."""

import re
from functools import lru_cache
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


@lru_cache(maxsize=1024)
def parse_expression(text: str) -> Expression | None:
    """None for a keyword, and for what a browser would skip as invalid."""
    if re.fullmatch(f"{_SCHEME}:", text, re.IGNORECASE | re.ASCII):
        return Expression(text[:-1].lower())
    match = _HOST_SOURCE.fullmatch(text) if text.isascii() else None
    return match and Expression((match[1] or "").lower(), match[2].lower(), match[3] or "", match[4] or "")


class Policy:
    """One serialised policy."""

    def __init__(self, header: str) -> None:
        self.directives: dict[str, list[str]] = {}
        for directive in header.split(";"):
            # A browser skips a directive that holds anything but printable ASCII.
            if directive.split() and re.fullmatch(r"[\x20-\x7e\t\n\f\r]*", directive):
                name, *sources = directive.split()
                self.directives.setdefault(name.lower(), sources)
        self.upgrades = "upgrade-insecure-requests" in self.directives

    def governing(self, directive: str, target: Target) -> str | None:
        """The directive of this policy that decides."""
        names = _FALLBACKS.get(directive, (directive, "default-src"))
        skipped = "script-src-elem" if target.scheme in ("eval", "wasm-eval") else ""
        return next((name for name in names if name in self.directives and name != skipped), None)

    def allows(self, directive: str, target: Target, redirected: bool = False) -> Match:
        name = self.governing(directive, target)
        if name is None:
            return True
        sources = self.directives[name]
        if directive == "default-src":
            # A prefetch may go wherever any kind of load may.
            sources = [source for key, listed in self.directives.items() if key.endswith("-src") for source in listed]
        if target.scheme in _KEYWORDS:
            return any(source.lower() in _KEYWORDS[target.scheme] for source in sources)
        if target.is_own:
            return "'self'" in sources
        expressions = filter(None, map(parse_expression, sources))
        answers = [expression.matches(target, redirected) for expression in expressions]
        return True if True in answers else None if None in answers else False

    def describe(self, directive: str, target: Target) -> str:
        name = self.governing(directive, target)
        return " ".join([name, *self.directives[name]]) if name else ""
