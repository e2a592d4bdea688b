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
# An origin, or one segment of a path.
_STEP = re.compile(r"^(?:\w+:)?//[^/]*/|[^/]*/?")
_NOT_A_PLAIN_NAME = re.compile(r"^\.{0,2}/|[%:@]")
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
    found: dict[str, str] = {}
    sought = set(names)
    for base in dict.fromkeys(bases):
        found.update(_existing_under(site, base, "", sorted(sought - found.keys())))
    return found


def _existing_under(site: Site, base: str, folder: str, names: list[str]) -> Iterator[tuple[str, str]]:
    """Goes down one folder at a time, so that a missing folder rules out all its names at once."""
    url = site.own_url(urls.join(folder or ".", base) or "")
    if folder and not site.is_local(url):
        return
    by_step: dict[str, list[str]] = defaultdict(list)
    for name in names:
        match = _STEP.match(name, len(folder))
        by_step[match[0] if match else ""].append(name)
    there = site.names_in(key_of(url)) if len(by_step) > _WORTH_LISTING_A_FOLDER and site.is_local(url) else None
    for step, below in by_step.items():
        is_absent = there is not None and step.rstrip("/") not in there and not _NOT_A_PLAIN_NAME.search(step)
        if is_absent and not any("../" in name[len(folder) :] for name in below):
            continue
        if step.endswith("/"):
            yield from _existing_under(site, base, folder + step, below)
            continue
        key = key_of(site.own_url(urls.join(folder + step, base) or ""))
        if key.startswith("/") and not is_private(key) and site.locate(key):
            yield folder + step, key
