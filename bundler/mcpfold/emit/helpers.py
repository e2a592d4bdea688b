"""Puts the helper script together from its parts, which are the files in `runtime/`."""

import json
from collections.abc import Iterable, Mapping
from enum import StrEnum, auto
from pathlib import Path

from mcpfold_lint import folded
from mcpfold_lint.source import Source

from ..link import compile
from ..link.service import Service
from . import encoding, markup


class HelperPart(StrEnum):
    """In the order in which they are joined. They share one scope, so a part may use those that it requires."""

    ZOD = auto()
    CORE = auto()
    NAVIGATION = auto()
    HISTORY = auto()
    LOCATION = auto()
    TAGS = auto()
    SELECTORS = auto()
    FILES = auto()
    FONTS = auto()
    FETCH = auto()
    XHR = auto()
    MODULES = auto()
    ELEMENTS = auto()
    MARKUP = auto()
    CSS = auto()
    STYLES = auto()
    SHARED = auto()
    LINKS = auto()
    SCRIPTS = auto()
    WORKERS = auto()
    RULES = auto()


_REQUIRES = {
    HelperPart.NAVIGATION: [HelperPart.CORE],
    HelperPart.HISTORY: [HelperPart.NAVIGATION],
    HelperPart.LOCATION: [HelperPart.HISTORY],
    HelperPart.TAGS: [HelperPart.CORE],
    HelperPart.SELECTORS: [HelperPart.TAGS],
    HelperPart.FILES: [HelperPart.CORE],
    HelperPart.FONTS: [HelperPart.FILES],
    HelperPart.FETCH: [HelperPart.FILES],
    HelperPart.XHR: [HelperPart.FETCH],
    HelperPart.MODULES: [HelperPart.FILES],
    HelperPart.ELEMENTS: [HelperPart.FILES, HelperPart.TAGS],
    HelperPart.MARKUP: [HelperPart.ELEMENTS],
    HelperPart.CSS: [HelperPart.FONTS, HelperPart.ELEMENTS],
    HelperPart.STYLES: [HelperPart.CSS],
    HelperPart.SHARED: [HelperPart.CSS],
    HelperPart.LINKS: [HelperPart.ELEMENTS],
    HelperPart.SCRIPTS: [HelperPart.ELEMENTS],
    HelperPart.WORKERS: [HelperPart.FILES],
    HelperPart.RULES: [HelperPart.SELECTORS],
}


def with_required(parts: Iterable[HelperPart]) -> set[HelperPart]:
    found = set(parts)
    for part in reversed(HelperPart):
        if part in found:
            found.update(_REQUIRES.get(part, ()))
    return found


def script(
    esbuild: Service, parts: frozenset[HelperPart], settings: Mapping[str, object], constants: Mapping[str, object]
) -> bytes:
    """`settings` go in an attribute, where `check` reads them too. Only the helper needs the `constants`."""
    ordered = [part for part in HelperPart if part in parts]
    texts = [b"const %b=%b;" % (name.encode(), encoding.json_in_script(value)) for name, value in constants.items()]
    texts += [Path(__file__).with_name("runtime").joinpath(f"{part}.js").read_bytes() for part in ordered]
    code = compile.transform(esbuild, Source("helper", b"\n".join(texts)), "--minify", "--format=iife")
    written = json.dumps({**settings, "helpers": ordered}, separators=(",", ":"))
    return markup.element("script", {folded.HELPER: written}, code.data.strip().replace(b"<!--", b"\\x3C!--"))
