"""Which apps and servers a command or call is about, ready to work on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mcpfold_lint.errors import InputError, suggestion

from .. import own_build
from ..options import Options, names_a_server, overridden
from ..own_build import OwnBuild
from . import apps
from .apps import App
from .file import Config


@dataclass(frozen=True)
class Selection:
    config: Config
    environment: str | None = None
    names: Sequence[str] = ()
    """Of configured apps and servers. Empty for all."""
    run: str | None = None
    """The project's own build, in place of the configured one."""
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `Options` that the caller gave."""

    @property
    def own_build(self) -> OwnBuild | None:
        return OwnBuild(self.run, Path.cwd()) if self.run else None

    @property
    def options(self) -> Options:
        """For a page or server that the caller names."""
        return self._given(apps.defaults(self.config, self.environment), self.own_build)

    def adjusted(self, app: App) -> App:
        build = self.own_build or app.own_build
        return app._replace(options=self._given(app.options, build), own_build=build)

    def _given(self, configured: Options, build: OwnBuild | None) -> Options:
        return replace(overridden(configured, self.overrides), run_folder=build.folder if build else None)


def named_app(selection: Selection, entry: Path) -> App:
    """Runs the project's own build first, if one is asked for."""
    if selection.names:
        raise InputError("name a file or an --app, not both")
    app = selection.adjusted(apps.app_for(selection.config, entry, selection.environment))
    own_build.run_each([app.own_build])
    return app


def named_server(selection: Selection) -> Options | None:
    """The server that the caller names, unless it is there to answer a chosen app. Runs the own build first."""
    if selection.names or not names_a_server(selection.options):
        return None
    own_build.run_each([selection.own_build])
    # A server supplies its own metadata.
    return replace(selection.options, meta=None)


def configured_apps(selection: Selection) -> list[App]:
    """Runs their own builds first."""
    config, names = selection.config, selection.names
    tables = [selection.adjusted(app) for app in apps.apps(config, selection.environment)]
    known = [*(app.name for app in tables), *config.table.get("servers", {})]
    # Only expanding a glob can tell whether it holds a name that no table has.
    needs_globs = any(name not in known for name in names)
    chosen = [app for app in tables if not names or app.name in names or (app.glob and needs_globs)]
    own_build.run_each(app.own_build for app in chosen)
    found = list(apps.expanded(config, chosen, names))
    for name in sorted(set(names) - {*known, *(app.name for app in found)}):
        choices = [*known, *(app.name for app in apps.expanded(config, chosen))]
        raise InputError(f"unknown app {name}", hint=suggestion(name, choices) if choices else "None is configured.")
    return found


def configured_servers(selection: Selection) -> list[Options]:
    found = apps.servers(selection.config, selection.environment)
    chosen = (options for name, options in found.items() if not selection.names or name in selection.names)
    return [overridden(options, selection.overrides) for options in chosen]


def chosen_apps(selection: Selection, entry: Path | None) -> list[App]:
    """The entry, or else the configured apps. Never none."""
    found = [named_app(selection, entry)] if entry else configured_apps(selection)
    if not found:
        raise nothing_to_do()
    return found


def nothing_to_do() -> InputError:
    hint = "Name a file, or add an app to mcpfold.toml."
    return InputError("nothing to do: no file is named and no app is configured", hint=hint)
