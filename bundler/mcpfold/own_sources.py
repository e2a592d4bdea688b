"""Runs the project's own build again when its sources change.

Nothing says which files the build reads, so they are taken to be all those in its folder that it does not write.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from . import own_build
from .own_build import OwnBuild

Times = dict[str, int]
"""When each file was last changed, by its path."""
_NOT_SOURCES = ("node_modules", "__pycache__", "venv")


def _walk(root: Path) -> Iterator[tuple[str, list[str]]]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in _NOT_SOURCES and not name.startswith(".")]
        # Editors keep their working copies under hidden names, or ones that end in a tilde.
        yield folder, [name for name in names if name.startswith(".env") or not (name[0] == "." or name[-1] == "~")]


def _times(root: Path, outputs: frozenset[str]) -> Times:
    times = {}
    for folder, names in _walk(root):
        for path in {os.path.join(folder, name) for name in names} - outputs:
            with suppress(OSError):
                times[path] = os.stat(path).st_ctime_ns
    return times


@dataclass
class OwnSources:
    build: OwnBuild
    outputs: frozenset[str]
    """What mcpfold itself writes."""
    times: Times
    written: set[str]
    """The files that changed while the build last ran."""

    def folders_to_watch(self) -> set[str]:
        return {folder for folder, _ in _walk(self.build.folder)}

    def has_changed(self) -> bool:
        return _times(self.build.folder, self.outputs) != self.times

    def refresh(self) -> None:
        """Runs the build if a source has changed since it last ran. Raises `OwnBuildFailed`."""
        before = _times(self.build.folder, self.outputs)
        if before == self.times:
            return
        try:
            own_build.run(self.build)
        finally:
            after = _times(self.build.folder, self.outputs)
            written = {path for path, time in after.items() if time != before.get(path)}
            # An older file that the build did not write last time may have been saved by a person meanwhile.
            # Keeping its earlier time makes the build run once more, which tells the two apart.
            self.times = after | {path: before[path] for path in written - self.written if path in before}
            self.written = written


def after_first_run(build: OwnBuild, started_ns: int, outputs: Iterable[Path] = ()) -> OwnSources:
    """For a build that has just run. `started_ns` is the `time.time_ns()` from before it did."""
    ours = frozenset(map(os.path.abspath, outputs))
    times = _times(build.folder, ours)
    return OwnSources(build, ours, times, {path for path, time in times.items() if time >= started_ns})
