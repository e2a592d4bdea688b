"""A resource's `_meta`, in any of the shapes that people write it."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from .. import json_text
from ..errors import InputError, closest
from ..findings import Addition
from ..loads import Kind
from ..protocol import LEGACY
from ..source import Source, Span, shorten
from .csp import Sources

LEGACY_KEYS = {
    "connectDomains": "connect_domains",
    "resourceDomains": "resource_domains",
    "frameDomains": "frame_domains",
}
CSP_KEYS = (*LEGACY_KEYS, "baseUriDomains")
_UI_KEYS = ("csp", "permissions", "domain", "prefersBorder", "availableDisplayModes", "preferredDisplayMode")
_LISTS = {Kind.CONNECT: "connectDomains", Kind.FRAME: "frameDomains", Kind.BASE: "baseUriDomains"}
_LONGEST_LIST_SHOWN = 8
Csp = Mapping[str, list[str]]


def list_for(kind: Kind) -> str:
    """The list of `ui.csp` in which a load of this kind is declared."""
    return _LISTS.get(kind, "resourceDomains")


def _shape(value: dict[str, Any], source: Source) -> tuple[tuple[str | int, ...], tuple[str, ...]]:
    """The path to the metadata within the file, and the levels of `_meta` that the file leaves out."""
    if "_meta" in value or "uri" in value:
        return ("_meta",), ()
    if isinstance(value.get("contents"), list):
        return ("contents", 0, "_meta"), ()
    if not value or "ui" in value or any("/" in key for key in value):
        return (), ()
    for missing, known in ((("ui",), _UI_KEYS), (("ui", "csp"), CSP_KEYS)):
        if any(key in known for key in value):
            return (), missing
    for key in value:
        if match := closest(key, ("ui", "_meta", *CSP_KEYS, *_UI_KEYS)):
            if match in ("ui", "_meta"):
                raise InputError(f"unknown key {key}", json_text.locate(source, [key]), f"Did you mean {match}?")
            return (), ("ui", "csp") if match in CSP_KEYS else ("ui",)
    raise InputError("this is not MCP Apps metadata", source.span(0, 1), 'Write {"ui": {"csp": {...}}}.')


class _Parsed(NamedTuple):
    meta: Any
    prefix: tuple[str | int, ...]
    """The path to the metadata within the file."""
    levels_left_out: int


def _parse(source: Source) -> _Parsed:
    value = json_text.parse(source)
    if not isinstance(value, dict):
        raise InputError("metadata must be a JSON object", source.span(0, 1))
    prefix, missing = _shape(value, source)
    try:
        for step in prefix:
            value = value[step] if isinstance(step, int) else value.get(step) or {}
    except (IndexError, AttributeError):
        raise InputError("contents holds no resource", json_text.locate(source, ["contents"])) from None
    for level in reversed(missing):
        value = {level: value}
    return _Parsed(_without_nulls(value), prefix, len(missing))


@dataclass(frozen=True)
class Metadata:
    """It is parsed and validated on first use, which raises `InputError` if it is malformed."""

    source: Source
    exists: bool = True
    spell_fix: Callable[[Csp], str] | None = None
    """Words the change to a policy, when that is written in a server's code."""

    @classmethod
    def of(cls, value: Mapping[str, Any], path: str = "<meta>") -> "Metadata":
        try:
            return cls(Source(path, json.dumps(dict(value), indent=2).encode()))
        except (TypeError, ValueError) as error:
            raise InputError(f"metadata must be plain JSON data: {error}") from None

    @classmethod
    def absent(cls, path: str) -> "Metadata":
        """Nothing is declared; `path` is where a declaration would go."""
        return cls(Source(path, b"{}"), exists=False)

    @cached_property
    def _parsed(self) -> _Parsed:
        return _parse(self.source)

    @cached_property
    def unknown_keys(self) -> list[json_text.Violation]:
        schema = Path(__file__).with_name("metadata.schema.json")
        found = json_text.violations(self._parsed.meta, schema) if self.exists else []
        for violation in found:
            if not violation.known_keys:
                raise InputError(violation.message, self.span(*violation.path))
        return found

    @property
    def meta(self) -> dict[str, Any]:
        _ = self.unknown_keys
        return dict(self._parsed.meta)

    @cached_property
    def ui(self) -> dict[str, Any]:
        return dict(self.meta.get("ui", {}))

    @cached_property
    def csp(self) -> Csp | None:
        declared = self.ui.get("csp")
        return None if declared is None else {key: declared[key] for key in CSP_KEYS if key in declared}

    @cached_property
    def legacy_csp(self) -> Csp:
        """The lists of `openai/widgetCSP`, under their names in `ui.csp`."""
        legacy = self.meta.get(LEGACY, {})
        return {new: legacy[old] for new, old in LEGACY_KEYS.items() if old in legacy}

    @cached_property
    def csp_with_legacy(self) -> Csp | None:
        """For a host that reads both keys."""
        additions = [Addition(key, origin) for key, listed in self.legacy_csp.items() for origin in listed]
        return self.with_additions(additions) if additions else self.csp

    @cached_property
    def sources(self) -> dict[str, Sources]:
        """Each list of `ui.csp`, for searching."""
        return {key: Sources(listed) for key, listed in (self.csp or {}).items()}

    def entries(self) -> Iterable[tuple[str, str, Span]]:
        """Each declared origin, with its list and its place."""
        for key, listed in (self.csp or {}).items():
            yield from ((key, entry, self.span("ui", "csp", key, index)) for index, entry in enumerate(listed))

    def file_path(self, *path: str | int) -> list[str | int]:
        """Where a path within `_meta` lies in the file."""
        return [*self._parsed.prefix, *path[self._parsed.levels_left_out :]]

    def where(self, *path: str) -> str:
        """The same in words, for a fix."""
        steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.file_path(*path))
        place = f"in {self.source.path}, " + (f"under {steps[1:]}" if steps else "at the top level")
        return place + ", once its lists are moved under csp" * (self._parsed.levels_left_out > len(path))

    def span(self, *path: str | int) -> Span:
        return json_text.locate(self.source, self.file_path(*path))

    def with_additions(self, additions: Iterable[Addition]) -> dict[str, list[str]]:
        csp = {key: dict.fromkeys(listed) for key, listed in (self.csp or {}).items()}
        for key, origin in additions:
            csp.setdefault(key, {})[origin] = None
        return {key: list(csp[key]) for key in CSP_KEYS if key in csp}

    def how_to_declare(self, addition: Addition) -> str:
        """The exact change to the file, as the text of a fix."""
        key, origin = addition
        if self.spell_fix:
            return self.spell_fix(self.with_additions([addition]))
        if not self.exists:
            return f"create {self.source.path} with\n" + json.dumps({"ui": {"csp": {key: [origin]}}})
        listed = (self.csp or {}).get(key)
        lines = [self.where("ui", "csp")]
        if listed and len(listed) > _LONGEST_LIST_SHOWN:
            return f'{lines[0]}, add "{origin}" to {key}'
        if listed is not None:
            lines.append(f'- "{key}": {shorten(json.dumps(listed), 400)}')
        return "\n".join([*lines, f'+ "{key}": {json.dumps([*(listed or []), origin])}'])

    def published(self) -> dict[str, Any]:
        """With all of `ui.csp` copied under the key that ChatGPT may read in its place."""
        csp = self.csp_with_legacy or {}
        legacy = {old: csp.get(new, []) for new, old in LEGACY_KEYS.items() if new in csp or new != "frameDomains"}
        kept = {key: value for key, value in self.meta.get(LEGACY, {}).items() if key not in LEGACY_KEYS.values()}
        return {"ui": self.ui, **self.meta, LEGACY: legacy | kept}


def _without_nulls(meta: Any) -> Any:
    """Serialisers write null for a field that is not set."""

    def prune(value: Any, depth: int) -> Any:
        if not isinstance(value, dict) or not depth:
            return value
        return {key: prune(inner, depth - 1) for key, inner in value.items() if inner is not None}

    if not isinstance(meta, dict):
        return meta
    return {
        key: prune(value, 2) if key in ("ui", LEGACY) else value for key, value in meta.items() if value is not None
    }
