"""Finds the texts that could be the names of files, and the files that they can mean."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from mcpfold_lint import search, urls
from mcpfold_lint.folded import key_of
from mcpfold_lint.media_types import MEDIA_TYPES

from ..site.files import Site
from .wanted import is_private

LONGEST_NAME = 300
_NAME_END = rf"""\.(?i:{"|".join(MEDIA_TYPES)})["'`?#) \\]""".encode()
# Matched from a name's end towards its start, so `url(` and an escaped slash are spelt backwards.
_NAME_BACKWARDS = re.compile(rb"""(?:[^"'`}\\\n<>=,;(/]+|/\\?|\((?!lru))*""")
_WORTH_LISTING_A_FOLDER = 50


def names_in(data: bytes) -> Iterator[tuple[str, int, int]]:
    """Each text that ends as a file name does, with its start and end."""
    for match in search.pattern(_NAME_END).finditer(data):
        end = match.end() - 1
        backwards = _NAME_BACKWARDS.match(data[max(0, end - LONGEST_NAME) : end][::-1])
        start = end - (backwards.end() if backwards else 0)
        yield data[start:end].replace(b"\\/", b"/").decode(errors="replace").strip(), start, end


def existing(site: Site, names: Iterable[str], bases: Iterable[str]) -> dict[str, str]:
    """The key of the first local file that each name can mean."""
    by_folder: dict[str, set[str]] = defaultdict(set)
    for name in names:
        by_folder[name[: name.rfind("/") + 1]].add(name)
    found: dict[str, str] = {}
    for base in bases:
        for folder, in_folder in by_folder.items():
            url = site.own_url(urls.join(folder or ".", base) or "")
            if not site.is_local(url):
                continue
            if len(in_folder) > _WORTH_LISTING_A_FOLDER:
                there = {folder + key.rpartition("/")[2] for key in site.walk(key_of(url), depth=1)}
                in_folder = {name for name in in_folder if name in there or "%" in name}
            for name in sorted(in_folder - found.keys()):
                key = key_of(site.own_url(urls.join(name, base) or ""))
                if key.startswith("/") and not is_private(key) and site.locate(key):
                    found[name] = key
    return found
