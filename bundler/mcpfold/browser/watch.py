"""Keeps an app built, for each host that the preview is asked to show."""

import os
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mcpfold_lint import files
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.rules.context import Settings
from mcpfold_lint.source import Source

from .. import judge
from ..bundle import Bundle
from ..config.apps import App
from ..errors import Error
from ..pipeline import build_app
from ..site import pages
from ..site.inputs import Inputs
from .frame import Frame


class Built(NamedTuple):
    bundle: Bundle
    frame: Frame
    settings: Settings


def _state(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


class Watched:
    def __init__(self, app: App) -> None:
        self.app = app
        self.version = 0
        self.changed = threading.Condition()
        self._builds: dict[str, Built | Error] = {}
        self._states: dict[str, tuple[int, int] | None] = {}

    def built_for(self, host: str) -> Built | Error:
        with self.changed:
            if host not in self._builds:
                self._builds[host] = self._build(host)
            return self._builds[host]

    def _build(self, host: str) -> Built | Error:
        inputs, options = Inputs(), self.app.options
        if host != "spec" or options.hosts:
            options = replace(options, hosts=[host])
        try:
            bundle = build_app(self.app.entry, options, inputs, save_lock=False)
            settings = judge.settings_of(options, inputs)
            meta_path = pages.metadata_of(options, pages.page_path(self.app.entry, inputs), inputs).source.path
            frame = Frame(
                Source(f"{files.label(self.app.entry)} (built)", bundle.data),
                Metadata.of(bundle.meta, meta_path),
                settings.chosen[0],
            )
            return Built(bundle, frame, settings)
        except Error as error:
            return error
        finally:
            paths = {os.path.abspath(self.app.entry), *(str(Path(path).parent) for path in inputs.contents)}
            with suppress(Error):
                paths.update(path for _, path in inputs.stamps())
            # Earlier states are kept, so that a save during the build is seen as a change.
            self._states = {path: _state(path) for path in paths} | self._states

    def poll(self) -> None:
        with self.changed:
            if any(_state(path) != state for path, state in self._states.items()):
                self._builds.clear()
                self._states = {path: _state(path) for path in self._states}
                self.version += 1
                self.changed.notify_all()
