"""The files that a framework's build output asks for by names that no script spells in full."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from mcpfold_lint.folded import url_of
from mcpfold_lint.loads import Kind
from mcpfold_lint.media_types import likely_kind
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.js.tree import Script

from ..site.files import Site
from .file_names import existing, names_in
from .wanted import Wanted


class Framework(NamedTuple):
    name: str
    sign: bytes
    """Matches what it writes into each of its pages."""
    route_data: str
    """Matches the end of the path of each file that holds a route's data."""
    beside_pages: str = ""
    """The extension that, in place of `.html`, gives a page's data."""
    chunk_folder: str = ""
    """Its lists of chunks are relative to this folder of the root."""


FRAMEWORKS = (
    Framework("Next", rb"self\.__next_f\b|__NEXT_DATA__", r"/__next\..*\.txt|/_next/data/.*\.json", ".txt", "_next/"),
    Framework("Nuxt", rb"window\.__NUXT__|__NUXT_DATA__", r"/_payload\.json|/builds/(latest|meta/[\w-]+)\.json"),
    Framework("SvelteKit", rb"\b__sveltekit_\w+ ?=", r"/__data\.json|/_app/version\.json"),
)


def files_of_build(site: Site, document: Document, scripts: Sequence[Script], present: Set[str]) -> Iterator[Wanted]:
    """`present` has the keys of the scripts that the page runs already."""
    for framework in FRAMEWORKS:
        if re.search(framework.sign, document.source.data):
            route_data = list(_route_data(site, framework))
            yield from (Wanted(url_of(key), Kind.CONNECT, f"route data of {framework.name}") for key in route_data)
            if framework.chunk_folder:
                texts = [*(script.data for script in scripts), *(_data(site, key) for key in route_data)]
                yield from _listed_chunks(site, framework, texts, present)


def _route_data(site: Site, framework: Framework) -> Iterator[str]:
    keys = set(site.walk(site.address.path))
    pages = (key.removesuffix(".html") for key in keys if key.endswith(".html") and framework.beside_pages)
    beside_pages = {page + framework.beside_pages for page in pages}
    pattern = re.compile(f"(?:{framework.route_data})$")
    return (key for key in sorted(keys) if (key in beside_pages or pattern.search(key)) and site.locate(key))


def _data(site: Site, key: str) -> bytes:
    file = site.find(url_of(key))
    return file.data if file else b""


def _listed_chunks(site: Site, framework: Framework, texts: list[bytes], present: Set[str]) -> Iterator[Wanted]:
    """A chunk may list further chunks. All are found here, so that one scan serves for them all."""
    folder, seen = site.address.path + framework.chunk_folder, set(present)
    while texts:
        names = (name for name, _, _ in names_in(texts.pop()))
        for key in existing(site, names, [url_of(folder)]).values():
            kind = likely_kind(url_of(key))
            if key.startswith(folder) and key not in seen and kind in (Kind.SCRIPT, Kind.STYLE):
                seen.add(key)
                yield Wanted(url_of(key), kind, f"a chunk of {framework.name}")
                texts += [_data(site, key)] if kind is Kind.SCRIPT else []
