"""Keeps an app built while its files change, with esbuild alive in between."""

import threading
from collections.abc import Callable
from pathlib import Path

from . import pipeline
from .bundle import Bundle
from .errors import Error
from .link.head_start import HeadStartWasted
from .link.kept_service import KeptService
from .options import Options
from .pipeline import Built
from .site.entry import entry_of_file
from .site.inputs import Inputs

# The reader gets its page before any work is done for the next one.
_SECONDS_TO_ANSWER = 0.2


class LiveBuild:
    """It can be watched. Builds that share one `esbuild` must take turns."""

    def __init__(self, entry: Path, options: Options, esbuild: KeptService, save_lock: bool = True) -> None:
        self._entry = entry
        self._options = options
        self._esbuild = esbuild
        self._save_lock = save_lock
        self._inputs = Inputs()
        self._outcome: Built | Error | None = None
        """None while it is out of date."""
        self._turn = threading.RLock()

    @property
    def is_up_to_date(self) -> bool:
        """As of the last look."""
        return self._outcome is not None

    def folders_to_watch(self) -> set[str]:
        with self._turn:
            return self._inputs.folders_to_watch()

    def has_changed(self) -> bool:
        with self._turn:
            if self._outcome is not None and self._inputs.has_changed():
                self._outcome = None
            return self._outcome is None

    def current(self) -> Built:
        """The result for the files as they are now. Raises what the build raised."""
        with self._turn:
            if self.has_changed() or self._outcome is None:
                self._outcome = self._build()
            if isinstance(self._outcome, Error):
                raise self._outcome
            return self._outcome

    def _build(self) -> Built | Error:
        self._inputs = inputs = Inputs()
        try:
            entry = entry_of_file(self._entry, self._options, inputs)
            return pipeline.build_entry(entry, self._options, inputs, self._save_lock, self._esbuild)
        except HeadStartWasted:
            return self._build()
        except Error as error:
            return error

    def get_ready(self) -> None:
        with self._turn:
            self._esbuild.get_ready()


def on_demand(entry: Path, options: Options) -> Callable[[], Bundle]:
    """For a caller with no watcher, which asks whenever it needs the page. esbuild ends when this process does."""
    build = LiveBuild(entry.absolute(), options, KeptService())

    def bundle() -> Bundle:
        built = build.current()
        later = threading.Timer(_SECONDS_TO_ANSWER, build.get_ready)
        later.daemon = True
        later.start()
        return built.bundle

    return bundle
