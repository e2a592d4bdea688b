"""Chooses the parts of the helper script that a page needs, and puts them together."""

import json
from collections.abc import Iterable
from pathlib import Path

from mcpfold_lint import folded, search
from mcpfold_lint.loads import HOLE, Feature, Kind, Trait
from mcpfold_lint.scan.page import Page
from mcpfold_lint.source import Source

from ..link import compile
from ..link.service import Service
from . import encoding, markup

# In the order in which they are joined.
_REQUIRES: dict[str, tuple[str, ...]] = {
    "zod": (),
    "history": (),
    "files": (),
    "fonts": ("files",),
    "fetch": ("files",),
    "modules": ("files",),
    "elements": ("files",),
    "styles": ("files", "fonts", "elements"),
    "links": ("files", "elements"),
    "scripts": ("files", "elements"),
    "workers": ("files",),
}
_SIGNS_IN_CODE = {
    "zod": rb"__zod_globalConfig",
    "history": rb"\b(?:pushState|replaceState|hashchange)\b|,\s*(?:window\.)?location(?:\.href)?\)",
    "modules": rb"__mcpfold\.",
}
# These count in long strings too, which may be markup.
_NAVIGATES = (rb"""href\\?["'`]?\s*[:=,]\s*\\?["'`]#""", rb"history\.(?:push|replace)State")
_CAN_FETCH = rb"\bfetch\b|\bXMLHttpRequest\b"
_SETS_STYLES = rb"url\(|@import"


def _mentions(page: Page, regex: bytes) -> bool:
    return any(search.pattern(regex).search(script.data) for script in page.scripts)


def needed(page: Page, named_kinds: set[Kind | None], forced: Iterable[str]) -> set[str]:
    """`named_kinds` are the kinds of the files that scripts may ask for."""
    names = set(forced)
    for name, sign in _SIGNS_IN_CODE.items():
        if any(search.pattern(sign).search(script.code.data) for script in page.scripts):
            names.add(name)
    has_fragment_link = any(use.feature is Feature.FRAGMENT_LINK for use in page.uses)
    if has_fragment_link or any(_mentions(page, sign) for sign in _NAVIGATES):
        names.add("history")
    for load in page.requested:
        is_data = Trait.BY_SCRIPT in load.traits and load.url.startswith("data:")
        if is_data and load.kind in (Kind.CONNECT, Kind.FONT):
            names.add("fetch" if load.kind is Kind.CONNECT else "styles")
        if load.kind is Kind.SCRIPT and "@modelcontextprotocol/ext-apps" in load.url:
            names.add("zod")
        if load.kind is Kind.CONNECT and load.url.startswith(HOLE) and "inlined" in names:
            names.add("fetch")
    by_kind = {Kind.STYLE: "links", Kind.SCRIPT: "scripts", Kind.WORKER: "workers", Kind.FONT: "fonts"}
    names.update(by_kind.get(kind, "elements") for kind in named_kinds if kind)
    if named_kinds and (
        _mentions(page, _CAN_FETCH) or any(load.kind is Kind.SCRIPT and "//" in load.url for load in page.requested)
    ):
        names.add("fetch")
    if named_kinds & {Kind.IMAGE, Kind.FONT, Kind.STYLE} and _mentions(page, _SETS_STYLES):
        names.add("styles")
    names &= _REQUIRES.keys()
    return names.union(*(_REQUIRES[name] for name in names))


def script(service: Service, names: set[str], settings: dict[str, object], data: dict[str, object]) -> bytes:
    """`settings` go in an attribute, where `check` reads them too; `data` only the helper needs."""
    ordered = [name for name in _REQUIRES if name in names]
    parts = [Path(__file__).with_name("runtime").joinpath(f"{name}.js").read_bytes() for name in ordered]
    constants = b"".join(
        b"const %b=%b;" % (name.encode(), encoding.json_in_script(value)) for name, value in data.items()
    )
    code = compile.transform(service, Source("helper", constants + b"\n".join(parts)), "--minify", "--format=iife")
    safe = code.data.strip().replace(b"<!--", b"\\x3C!--")
    return markup.element(
        "script", {folded.HELPER: json.dumps(settings | {"helpers": ordered}, separators=(",", ":"))}, safe
    )
