"""The apps and settings in mcpfold.toml, or under [tool.mcpfold] in pyproject.toml."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from mcpfold_lint import files, json_text, limits
from mcpfold_lint.errors import InputError, suggestion
from mcpfold_lint.source import Source, Span

from . import cache
from .options import Options

SCHEMA = Path(__file__).with_name("config.schema.json")
_STRUCTURE = ("apps", "environments", "entry", "output")


class App(NamedTuple):
    entry: Path
    output: Path | None
    options: Options


def _locate(source: Source, path: Sequence[str | int]) -> Span:
    """tomllib keeps no positions, so each key is sought after the one before it."""
    found = source.span(0, 1)
    for key in (step for step in path if isinstance(step, str)):
        pattern = rb"(?m)^[^#\n]*?(?<![\w-])(%b)[\"']?\s*[=.\]]" % re.escape(key).encode()
        match = re.compile(pattern).search(source.data, source.data.rfind(b"\n", 0, found.start) + 1)
        found = source.span(*match.span(1)) if match else found
    return found


def _parse(source: Source) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(source.data.decode())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
        at = source.offset(int(place[1]), int(place[2]) - 1) if place else len(source.data)
        raise InputError(f"invalid TOML: {str(error).partition(' (at ')[0]}", source.span(at, at + 1)) from None


class Config:
    def __init__(self, folder: Path | None = None, table: dict[str, Any] | None = None) -> None:
        self.folder = folder
        self.table = table or {}

    @classmethod
    def find(cls) -> "Config":
        """The nearest one, from the working folder up to the root of the repository."""
        for folder in (Path.cwd(), *Path.cwd().parents):
            for name in ("mcpfold.toml", "pyproject.toml"):
                if os.path.exists(folder / name) and (table := _table(folder / name)) is not None:
                    return cls(folder, table)
            if os.path.exists(folder / ".git"):
                break
        return cls()

    def _merged(self, app: dict[str, Any], environment: str | None) -> dict[str, Any]:
        known = {
            name
            for table in (self.table, *self.table.get("apps", {}).values())
            for name in table.get("environments", {})
        }
        if environment and environment not in known:
            hint = suggestion(environment, sorted(known)) if known else "The config defines none."
            raise InputError(f"unknown environment {environment}", hint=hint)
        merged: dict[str, Any] = {}
        for layer in (
            self.table,
            app,
            *(table.get("environments", {}).get(environment, {}) for table in (self.table, app)),
        ):
            merged |= layer | ({"define": merged.get("define", {}) | layer["define"]} if "define" in layer else {})
        return merged

    def _options(self, merged: dict[str, Any]) -> Options:
        options = {key.replace("-", "_"): value for key, value in merged.items() if key not in _STRUCTURE}
        if self.folder:
            options["lock"] = self.folder / "mcpfold.lock"
            options |= {
                key: self.folder / options[key] for key in ("meta", "root") if isinstance(options.get(key), str)
            }
            if "hosts" in options:
                options["hosts"] = [
                    str(self.folder / name) if name.endswith(".json") else name for name in options["hosts"]
                ]
        return Options(**options)

    def defaults(self, environment: str | None) -> Options:
        """The settings for a file that is named on the command line."""
        return self._options(self._merged({}, environment))

    def apps(self, names: Sequence[str], environment: str | None) -> list[App]:
        tables = self.table.get("apps", {})
        if not tables or not self.folder:
            raise InputError(
                "nothing to do: no file is named and no app is configured",
                hint="Name a file, or add an app to mcpfold.toml.",
            )
        for name in set(names) - tables.keys():
            raise InputError(f"unknown app {name}", hint=suggestion(name, tables))
        merged = [self._merged(table, environment) for name, table in tables.items() if not names or name in names]
        return [
            App(
                self.folder / app["entry"], self.folder / app["output"] if "output" in app else None, self._options(app)
            )
            for app in merged
        ]


def _table(path: Path) -> dict[str, Any] | None:
    source = files.decode(files.label(path), files.read(path, limit=limits.METADATA_BYTES))
    is_shared = path.name == "pyproject.toml"
    if is_shared and not re.search(
        rb"(?m)^\s*(\[+\s*tool\s*\.\s*|tool\.)?[\"']?mcpfold[\"']?\s*([.\]]|=\s*\{)", source.data
    ):
        return None
    table = _parse(source).get("tool", {}).get("mcpfold") if is_shared else _parse(source)

    def validate() -> None:
        for violation in json_text.violations(table, SCHEMA):
            raise InputError(
                violation.message, _locate(source, ["mcpfold"] * is_shared + [*violation.path]), violation.hint
            )

    if table is not None:
        cache.once(path.name + source.data.decode(), validate)
    return cast(dict[str, Any] | None, table)
