"""The apps and servers that a config describes, each with its settings merged."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mcpfold_lint.errors import InputError, suggestion

from ..options import Options, metadata_beside
from ..own_build import OwnBuild
from . import globs
from .file import Config, Table

_NOT_OPTIONS = ("apps", "servers", "environments", "entry", "output", "run", "url")
_PATHS = ("meta", "root", "tool_input", "tool_result")
_NAME = "{name}"


class App(NamedTuple):
    name: str
    entry: Path
    output: Path | None
    options: Options
    own_build: OwnBuild | None = None
    glob: str = ""
    """Set while the entry is still a pattern, from the config's folder, that stands for several apps."""


def _merged(config: Config, own: Table, environment: str | None) -> dict[str, Any]:
    """Later levels win: the top, an app or server, the top's environment, and its own environment."""
    tables = (config.table, *config.table.get("apps", {}).values(), *config.table.get("servers", {}).values())
    known = sorted({name for table in tables for name in table.get("environments", {})})
    if environment and environment not in known:
        hint = suggestion(environment, known) if known else "The config defines none."
        raise InputError(f"unknown environment {environment}", hint=hint)
    levels = [config.table, own]
    levels += [table.get("environments", {}).get(environment, {}) for table in levels]
    merged = {key: value for level in levels for key, value in level.items()}
    return merged | {"define": {name: value for level in levels for name, value in level.get("define", {}).items()}}


def _options(config: Config, merged: Table) -> Options:
    values = {key.replace("-", "_"): value for key, value in merged.items() if key not in _NOT_OPTIONS}
    values |= {key: config.folder / values[key] for key in _PATHS if isinstance(values.get(key), str)}
    values["hosts"] = [
        str(config.folder / name) if name.endswith(".json") else name for name in values.get("hosts", ())
    ]
    return Options(**values, lock=config.folder / "mcpfold.lock" if config.path else None)


def _app(config: Config, name: str, entry: Path, merged: Table) -> App:
    output = config.folder / merged["output"] if "output" in merged else None
    own_build = OwnBuild(merged["run"], config.folder) if merged.get("run") else None
    return App(name, entry, output, _options(config, merged), own_build)


def defaults(config: Config, environment: str | None) -> Options:
    """The settings for a page or server that is named on the command line."""
    return _options(config, _merged(config, {}, environment))


def app_for(config: Config, entry: Path, environment: str | None) -> App:
    """An entry that is named on the command line, with the config's top-level settings."""
    return _app(config, entry.absolute().stem, entry, _merged(config, {}, environment))


def apps(config: Config, environment: str | None) -> list[App]:
    """One for each table. A glob is not expanded yet, since the project's own build may make what it matches."""
    found = []
    for name, table in config.table.get("apps", {}).items():
        app = _app(config, name, config.folder / table["entry"], _merged(config, table, environment))
        is_glob = globs.is_pattern(table["entry"]) and not os.path.exists(app.entry)
        found.append(app._replace(glob=table["entry"]) if is_glob else _named(app, name, app.entry))
    return found


def servers(config: Config, environment: str | None) -> dict[str, Options]:
    found = {}
    for name, table in config.table.get("servers", {}).items():
        merged = _merged(config, table, environment)
        if ("url" in merged) == ("stdio" in merged):
            raise InputError(f"servers.{name} needs either stdio or url")
        # A server supplies its own metadata, whatever the top level says of the apps'.
        found[name] = replace(
            _options(config, merged), server=merged.get("url"), server_folder=config.folder, meta=None
        )
    return found


def _named(app: App, name: str, entry: Path) -> App:
    """The app with `{name}` filled in, in each of its paths."""

    def filled(value: Any) -> Any:
        return Path(str(value).replace(_NAME, name)) if isinstance(value, Path) else value

    options = replace(app.options, **{key: filled(getattr(app.options, key)) for key in _PATHS})
    return App(name, entry, filled(app.output), options, app.own_build)


def _matches(config: Config, app: App) -> list[App]:
    found = [_named(app, name, entry) for name, entry in globs.entries(app.glob, config.folder)]
    # A pattern such as dist/*.html also matches what an earlier build wrote beside the entries.
    outputs = {other.output for other in found if other.output != other.entry}
    return [each for each in found if each.entry not in outputs]


def expanded(config: Config, chosen: Iterable[App], names: Sequence[str] = ()) -> Iterator[App]:
    """Each glob as the apps that it matches. A name chooses a whole table, or one match of a glob."""
    for app in chosen:
        matches = _matches(config, app) if app.glob else [app]
        if not matches:
            raise InputError(f"the entry of apps.{app.name}, {app.glob}, matches no page or script")
        yield from (each for each in matches if not names or app.name in names or each.name in names)


def hand_written_files(config: Config) -> Iterator[Path]:
    """What no output may replace, even of an app that is not being built."""
    yield from filter(None, [config.path])
    for table in apps(config, None):
        for app in _matches(config, table) if table.glob else [table]:
            page = app.entry / "index.html" if app.entry.is_dir() else app.entry
            yield from (page, app.options.meta if isinstance(app.options.meta, Path) else metadata_beside(page))
