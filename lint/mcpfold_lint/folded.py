"""What a folded page carries, and which loads its helper script answers from that.

The bundler writes this format and the linter reads it, so `check` agrees with `build`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from . import urls
from .loads import HOLE, Kind, Load, Trait
from .source import Source

FILE_TYPE = "text/x-mcpfold"
"""An inert script that holds one file. `data-file` is its key, and `data-role` says how code in it runs."""
DEFERRED_TYPE = "text/x-mcpfold-defer"
HELPER = "data-mcpfold"
"""On the helper script: JSON with the page's `base`, its `helpers`, its importable `modules` and any `assetBase`."""
SCRIPT_URL = "data-mcpfold-src"
LATE_ATTRIBUTES = "data-mcpfold-set"
"""JSON of attributes that the helper sets, because their file is shared."""
SILENCED = "mcpfold-ignore"
"""The name of a `<meta>` that stands in for an ignore comment which minifying removed."""
_SHOWN_AS = {Kind.IMAGE: "data:", Kind.MEDIA: "data:", Kind.WORKER: "blob:"}


def key_of(url: str) -> str:
    """A file's name in the page: its decoded path, or the URL of a vendored file."""
    if url.startswith(urls.OWN_ORIGIN + "/"):
        return unquote(urls.without_query(url).removeprefix(urls.OWN_ORIGIN))
    return url.partition("#")[0]


def url_of(key: str) -> str:
    return urls.OWN_ORIGIN + re.sub("[%?#]", lambda char: f"%{ord(char[0]):02X}", key) if key[:1] == "/" else key


def own_url(url: str, asset_base: str) -> str:
    """A URL on the asset server that `--base` named means the same file under the page's root."""
    return f"{urls.OWN_ORIGIN}/{url.removeprefix(asset_base)}" if asset_base and url.startswith(asset_base) else url


def key_pattern(key: str) -> re.Pattern[str]:
    """Matches the keys that a name with unknown parts can produce."""
    return re.compile(".*".join(map(re.escape, re.split(f"{HOLE}+", key, maxsplit=4))))


def could_be_a_file(load: Load) -> bool:
    """Whether the helper could answer a load, if it had the file."""
    return load.kind not in (Kind.FRAME, Kind.OBJECT, Kind.BASE) and Trait.NEEDS_SERVER not in load.traits


@dataclass(frozen=True)
class Embedded:
    base: str = urls.OWN_ORIGIN + "/"
    helpers: frozenset[str] = frozenset()
    keys: frozenset[str] = frozenset()
    """Of the files that the helper can supply, and the modules that it can import."""
    code: Mapping[str, tuple[str, Source]] = field(default_factory=dict)
    """The role and text of each script and stylesheet among them."""
    asset_base: str = ""
    """The URL of a folder on another server that the helper answers for as if it were the root."""

    def offers_download(self, link: str) -> bool:
        url = urls.join(link, self.base) if "elements" in self.helpers else None
        return url is not None and key_of(own_url(url, self.asset_base)) in self.keys

    def answer(self, load: Load) -> Load | None:
        """The load as the browser will see it once the helper has stepped in; None if it sees nothing."""
        in_worker = Trait.IN_WORKER in load.traits
        url = urls.join(load.url, self.base) if Trait.BY_SCRIPT in load.traits and self.helpers else None
        if url is None:
            return load
        if url.startswith("data:"):
            needed = {Kind.CONNECT: "fetch", Kind.FONT: "styles"}.get(load.kind)
            return None if needed in self.helpers and not in_worker else load
        key = key_of(own_url(url, self.asset_base))
        if Trait.HINT in load.traits and key.startswith("/") and "links" in self.helpers:
            return None
        is_here = any(map(key_pattern(key).fullmatch, self.keys)) if HOLE in key else key in self.keys
        if not is_here or not could_be_a_file(load):
            return load
        shown_as = "blob:" if in_worker and load.kind is Kind.SCRIPT else _SHOWN_AS.get(load.kind)
        is_sprite = load.kind is Kind.IMAGE and Trait.SAME_ORIGIN in load.traits
        # A worker is linked into a classic script.
        return load._replace(url=shown_as, traits=load.traits - {Trait.MODULE}) if shown_as and not is_sprite else None
