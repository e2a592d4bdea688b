"""Finds the config file, and reads it into a validated table."""

import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcpfold_lint import files, json_text, limits
from mcpfold_lint.errors import InputError
from mcpfold_lint.source import Source, Span

from .. import cache

SCHEMA = Path(__file__).parents[1] / "config.schema.json"
_HAS_OUR_TABLE = rb"(?m)^\s*(\[+\s*tool\s*\.\s*|tool\.)?[\"']?mcpfold[\"']?\s*([.\]]|=\s*\{)"
Table = Mapping[str, Any]


@dataclass(frozen=True)
class Config:
    path: Path | None = None
    """None when the project has no config."""
    table: Table = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path.cwd()


def find(start: Path | None = None) -> Config:
    """The nearest config, from a folder (the working one by default) up to the root of the repository."""
    start = Path(os.path.abspath(start or "."))
    if start.is_file():
        return Config(start, _table(start) or {})
    for folder in (start, *start.parents):
        for path in (folder / "mcpfold.toml", folder / "pyproject.toml"):
            if os.path.exists(path) and (table := _table(path)) is not None:
                return Config(path, table)
        if os.path.exists(folder / ".git"):
            break
    return Config()


def _table(path: Path) -> Table | None:
    source = files.decode(files.label(path), files.read(path, limit=limits.METADATA_BYTES))
    is_shared = path.name == "pyproject.toml"
    # A mistake in a pyproject.toml that does not concern us is not ours to report.
    if is_shared and not re.search(_HAS_OUR_TABLE, source.data):
        return None
    table: Table | None = _parse(source).get("tool", {}).get("mcpfold") if is_shared else _parse(source)

    def validate() -> None:
        for violation in json_text.violations(table, SCHEMA):
            keys = ["mcpfold", *violation.path] if is_shared else violation.path
            raise InputError(violation.message, _locate(source, keys), violation.hint)

    if table is not None:
        cache.once(path.name + source.data.decode(), validate)
    return table


def _parse(source: Source) -> Table:
    try:
        table = tomllib.loads(source.data.decode())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
        at = source.offset(int(place[1]), int(place[2]) - 1) if place else len(source.data)
        raise InputError(f"invalid TOML: {str(error).partition(' (at ')[0]}", source.span(at, at + 1)) from None
    # Values end up in JSON, which has no dates or times, so those become their ISO text.
    return dict(json.loads(json.dumps(table, default=lambda moment: moment.isoformat())))


def _locate(source: Source, path: Sequence[str | int]) -> Span:
    """tomllib keeps no positions, so each key is sought after the one before it."""
    found = source.span(0, 1)
    for key in (step for step in path if isinstance(step, str)):
        pattern = rb"(?m)^[^#\n]*?(?<![\w-])(%b)[\"']?\s*[=.\]]" % re.escape(key).encode()
        match = re.compile(pattern).search(source.data, source.data.rfind(b"\n", 0, found.start) + 1)
        found = source.span(*match.span(1)) if match else found
    return found
