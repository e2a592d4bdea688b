"""A file that goes into the page, and the stand-in that holds the place of its URL."""

import re
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import quote, unquote

from ..site.files import File, Site

_STAND_IN = "data:,mcpfold/"
_STAND_INS = re.compile(re.escape(_STAND_IN) + r"([\w%.~/-]+)")


class Placing(Enum):
    INLINE = auto()
    """Its content becomes part of the page's markup, CSS or code."""
    DATA_URL = auto()
    """It stands in a script as a `data:` URL."""
    STAND_IN = auto()
    """Once all its uses are counted, its stand-in becomes a `data:` URL or is left for the helper to fill."""
    READ_BACK = auto()
    """A script reads its URL back, to name the files beside it. So its stand-in stays for good."""
    SUPPLIED = auto()
    """The helper hands it out at run time."""


class Face(NamedTuple):
    """An `@font-face` rule, without its `src`."""

    descriptors: str
    conditions: tuple[str, ...]
    """The `@media` and `@supports` rules around it."""


class Asset(NamedTuple):
    """One use of a file."""

    file: File
    reason: str
    placing: Placing = Placing.INLINE
    face: Face | None = None


def stand_in(file: File, url: str) -> str:
    has_parts = file.media_type.startswith(("image/svg", "audio", "video"))
    fragment = "".join(url.partition("#")[1:]) if has_parts else ""
    return _STAND_IN + quote(file.key, errors="surrogateescape") + quote(fragment, safe="#%=:,")


def keys_standing_in(text: str) -> Iterator[str]:
    return (unquote(match[1]) for match in _STAND_INS.finditer(text))


def filled(text: str, files: Mapping[str, File], spaces: bool = True) -> str:
    """Turns the stand-ins of these files into `data:` URLs."""

    def url(match: re.Match[str]) -> str:
        file = files.get(unquote(match[1]))
        return file.data_url(spaces) if file else match[0]

    return _STAND_INS.sub(url, text)


def count_copies(site: Site, assets: Iterable[Asset]) -> None:
    """The helper cannot reach into a template or a string, so each use there is a copy. All count as input."""
    site.inputs.count(sum(len(asset.file.data) for asset in assets if asset.placing is Placing.STAND_IN))
