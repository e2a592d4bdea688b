"""A file that a script may ask for at run time, and the limits on which files can be."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from mcpfold_lint import urls
from mcpfold_lint.folded import key_of, url_of
from mcpfold_lint.loads import HOLE, Kind, Trait
from mcpfold_lint.media_types import likely_kind, media_type

from ..site.files import Site

_SECRET = re.compile(r"(?i)/\.|\.(pem|key|p12|pfx|jks|env)$|/id_(rsa|ed25519)$")
_NOT_FOR_THE_BROWSER = re.compile(
    r"(?i)\.(map|sqlite3?|db|log|bak|meta\.json|result\.json|config\.\w+|test\.\w+|spec\.\w+)$"
    r"|/(servers?|secrets?|credentials?|private|service[-_]?account)([-_./]|$)"
    r"|/(package(-lock)?|[tj]sconfig[\w.]*|client_secret[\w.-]*|tokens?|keys?)\.json$"
)
_MEDIA_TYPES = ("image/", "font/", "audio/", "video/", "model/", "text/vtt")


@dataclass(frozen=True)
class Wanted:
    url: str
    kind: Kind | None
    """How it is loaded. None when only its name was seen."""
    reason: str
    traits: frozenset[Trait] = frozenset()
    pattern: str = ""
    """The computed name that matched it."""
    is_included: bool = False
    """Named by `--include`."""
    is_url_import: bool = False
    """A module imports its URL."""

    @cached_property
    def identity(self) -> tuple[object, ...]:
        """Two requests that agree in this need the file in the same form."""
        traits = self.traits & {Trait.MODULE, Trait.IN_WORKER}
        return key_of(self.url), self.kind, traits, self.is_url_import


def is_media(key: str) -> bool:
    """Whether a file is an image, a font, a sound, a film or a model."""
    return media_type(url_of(key)).startswith(_MEDIA_TYPES)


def is_secret(key: str) -> bool:
    """Hidden files and keys stay out even when a load spells their name. Only `--include` embeds one."""
    return bool(_SECRET.search(key))


def is_private(key: str) -> bool:
    """Whether a file stays out unless a load certainly names it. Media and stylesheets may be called anything."""
    is_shown = is_media(key) or likely_kind(url_of(key)) is Kind.STYLE
    return is_secret(key) or (not is_shown and bool(_NOT_FOR_THE_BROWSER.search(key)))


def matches(site: Site, base: str, url: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The key of each file that a computed name can produce, with the texts that fill its unknown parts.

    An unknown part never holds a slash, and the name must fix a folder or a prefix beside the page.
    """
    key = key_of(url)
    folder, _, prefix = key.partition(HOLE)[0].rpartition("/")
    if not key.startswith("/") or (key_of(base).startswith(folder + "/") and not prefix):
        return
    pattern = re.compile("([^/]*)".join(map(re.escape, re.split(f"{HOLE}+", key, maxsplit=4))))
    for found in site.walk(folder + "/", depth=key.count("/") - folder.count("/")):
        if (match := pattern.fullmatch(found)) and not is_private(found) and site.locate(found):
            yield found, match.groups()


def is_the_users_request(site: Site, wanted: Wanted) -> bool:
    """Vendored code is scanned with the user's, but only what the user's own text names may be local."""
    if not site.vendor:
        return True
    if urls.is_web(wanted.url):
        name = wanted.url.split("/")[2] if site.vendor.is_private(wanted.url) else ""
    else:
        known = key_of(wanted.pattern or wanted.url).partition(HOLE)[0]
        name = known.rstrip("/").rpartition("/")[2]
    return any(name.encode() in data for data in site.inputs.contents.values())
