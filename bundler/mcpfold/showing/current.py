"""Keeps what the preview shows up to date with its files, for each host that it is asked about."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from mcpfold_lint import files

from ..errors import Error
from ..link.kept_service import KeptService
from ..live import LiveBuild
from ..options import Options
from ..own_sources import OwnSources
from ..server.session import Session
from ..site.inputs import Inputs
from ..watch import Watchable, wait_for_change
from . import subjects
from .subjects import Subject, ToolCall


class Current:
    def __init__(
        self,
        entry: Path | None,
        options: Options,
        session: Session | None,
        own: Sequence[OwnSources],
        esbuild: KeptService,
    ) -> None:
        self.entry = entry
        self.options = options
        self.session = session
        self.own = own
        self.esbuild = esbuild
        self.version = 0
        self.changed = threading.Condition()
        """Also the lock under which esbuild is used."""
        self._call: ToolCall | None = None
        self._made: dict[str, Sequence[Subject] | Error] = {}
        self._builds: dict[str, LiveBuild] = {}
        self._inputs: dict[str, Inputs] = {}
        self._own_failure: Error | None = None
        self._has_more_to_watch = threading.Event()

    def on(self, host: str) -> Sequence[Subject] | Error:
        with self.changed:
            # A server's views are read anew each time, since nothing tells when they change.
            if host not in self._made or self.entry is None:
                inputs = Inputs()
                try:
                    self._made[host] = self._own_failure or self._make(host, inputs)
                except Error as error:
                    self._made[host] = error
                self._inputs[host] = inputs
                self._has_more_to_watch.set()
            return self._made[host]

    def _make(self, host: str, inputs: Inputs) -> Sequence[Subject]:
        # With no host named, the spec decides and the other hosts give warnings, as in a build.
        options = replace(self.options, hosts=[host]) if host != "spec" or self.options.hosts else self.options
        self._call = self._call or subjects.call_of(options, self.session)
        if self.entry is None:
            assert self.session is not None
            return subjects.of_server(self.session, options, self._call, inputs)
        build = LiveBuild(self.entry, subjects.for_building(options, self._call), self.esbuild, save_lock=False)
        built = self._builds.setdefault(host, build).current()
        return [subjects.of_app(files.label(self.entry), self.entry, built, options, self._call, inputs)]

    def watch(self) -> NoReturn:
        while True:
            with self.changed:
                self._has_more_to_watch.clear()
                self.esbuild.get_ready()
                # A build that is not on show is no news. It is brought up to date when its host is next asked for.
                builds = [build for host, build in self._builds.items() if host in self._made and build.is_up_to_date]
                watched: list[Watchable] = [*builds, *self._inputs.values(), *self.own]
            if not any(each.folders_to_watch() for each in watched):
                self._has_more_to_watch.wait()
            elif wait_for_change(watched, self._has_more_to_watch):
                self._start_over()

    def _start_over(self) -> None:
        with self.changed:
            try:
                if any(own.has_changed() for own in self.own):
                    self._own_failure = None
                for own in self.own:
                    own.refresh()
            except Error as error:
                self._own_failure = error
            self._made, self._inputs = {}, {}
            self.version += 1
            self.changed.notify_all()
