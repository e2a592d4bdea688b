"""URLs as a browser reads them, including those known only in part."""

import re
from functools import lru_cache
from typing import NamedTuple

import ada_url

from .loads import EVAL, HOLE, INLINE, WASM_EVAL

OWN_HOST = "app.mcpfold.invalid"
OWN_ORIGIN = f"https://{OWN_HOST}"
"""Stands for wherever the host puts the page. The name is reserved, so it can never resolve."""
DEFAULT_PORTS = {"http": "80", "https": "443", "ws": "80", "wss": "443"}

# A hole passes through the URL parser as a word that is legal in a host and in a path.
_HOLE_WORD = "0mcpfoldhole"
_SPACE = "".join(map(chr, range(0x21)))
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):")
_UNKNOWN_SCHEME = re.compile(f"[a-zA-Z][a-zA-Z0-9+.-]*{HOLE}[a-zA-Z0-9+.{HOLE}-]*:")
_OWN_FRAGMENT = re.compile(f"(?:{re.escape(OWN_ORIGIN)}/?{HOLE}+)?#")
_UNKNOWN_PORT = re.compile(f"^([^/]*//[^/?#{HOLE}]*):{HOLE}+")
_PATH_AFTER_HOST = re.compile(
    rf"^([^/]*//[^/?#]*(?:\.[a-zA-Z]{{2,}}|localhost|:\d+|\.\d+))(?={HOLE}(?![^/?#]*[.@]\w+/))"
)


class Target(NamedTuple):
    """Where a load goes. `host` may start with `*.`; `port` and `path` may hold `HOLE`."""

    scheme: str
    host: str = ""
    port: str = ""
    path: str = ""

    @property
    def is_own(self) -> bool:
        return self.host == OWN_HOST

    @property
    def is_remote(self) -> bool:
        return bool(self.host) and not self.is_own

    @property
    def is_loopback(self) -> bool:
        return bool(re.fullmatch(r"(.+\.)?localhost|127(\.\d+){3}|\[::1\]", self.host))

    @property
    def is_address(self) -> bool:
        return bool(re.fullmatch(r"[\d.]+|\[.*\]", self.host))

    @property
    def word(self) -> str:
        """What a violation report calls it."""
        if not self.is_remote:
            return "self" if self.is_own else self.scheme
        return f"{self.scheme}://{self.host}" + (f":{self.port.replace(HOLE, '*')}" if self.port else "")


def scheme_of(url: str) -> str:
    match = _SCHEME.match(url[:256].lstrip(_SPACE))
    return match[1].lower() if match else ""


def is_web(url: str) -> bool:
    """Whether an absolute URL is on some real web server."""
    return url.startswith(("http://", "https://")) and OWN_HOST not in url.split("/", 3)[2]


def is_fragment_of_the_page(url: str) -> bool:
    """Whether a URL is `#id`, or the page's own address and then that, as a script writes it."""
    return bool(_OWN_FRAGMENT.match(url))


def is_relative(url: str) -> bool:
    return not scheme_of(url) and url.lstrip(_SPACE)[:2].replace("\\", "/") != "//"


@lru_cache(maxsize=4096)
def _join(url: str, base: str) -> str | None:
    try:
        joined = ada_url.join_url(base, url.replace(HOLE, _HOLE_WORD).encode(errors="replace").decode())
    except ValueError:
        return None
    return joined.replace(_HOLE_WORD, HOLE)


def join(url: str, base: str = OWN_ORIGIN + "/") -> str | None:
    """The absolute form of a URL, or None when it is invalid or a hole hides where it goes."""
    if scheme_of(url) in ("data", "blob"):
        return url.lstrip(_SPACE)
    if HOLE in url:
        url = url.strip(_SPACE)
        known = url.partition(HOLE)[0]
        if not known or (known.isalpha() and "https".startswith(known)) or known in ("ws", "wss"):
            return None
        if _UNKNOWN_SCHEME.match(url):
            return None
        if _UNKNOWN_PORT.match(url):
            joined = _join(_UNKNOWN_PORT.sub(r"\1:1/", url), base)
            return joined and joined.replace(":1/", f":{HOLE}/{HOLE}", 1)
        url = _PATH_AFTER_HOST.sub(r"\1/", url)
    return _join(url, base.replace(HOLE, _HOLE_WORD))


def target(url: str, base: str = OWN_ORIGIN + "/") -> Target | None:
    """Where a URL goes, or None when that cannot be told."""
    if url in (EVAL, WASM_EVAL, INLINE):
        return Target(url.lstrip(HOLE))
    joined = join(url, base)
    if joined is None:
        return None if HOLE in url else Target("about")
    scheme, _, rest = joined.partition(":")
    if scheme not in DEFAULT_PORTS:
        return Target(scheme.lower())
    authority, _, path = rest[2:].partition("/")
    host, port = authority.rpartition("@")[2], ""
    if ":" in host.rpartition("]")[2]:
        host, _, port = host.rpartition(":")
    if HOLE in host:
        suffix = host.rpartition(HOLE)[2].partition(".")[2]
        if "." not in suffix:
            return None
        host = f"*.{suffix}"
    return Target(scheme, host, port, "/" + re.split("[?#]", path, maxsplit=1)[0])


def without_query(url: str) -> str:
    return url.partition("#")[0].partition("?")[0]
