"""Waits until something that a build depends on has changed. `build --watch` and `preview` both use it."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

import watchfiles

# An editor saves in several steps. They count as one change once this many milliseconds pass without another.
_QUIET_MS = 5
_LONGEST_BURST_MS = 200
_FIRST_LOOK_MS = 100


class Watchable(Protocol):
    def folders_to_watch(self) -> set[str]:
        """The existing folders in which a change would show. Their subfolders are not watched."""

    def has_changed(self) -> bool: ...


def _folders(watched: Sequence[Watchable]) -> set[str]:
    return {folder for each in watched for folder in each.folders_to_watch()}


def _changes_within(folders: set[str], watched: Sequence[Watchable], stop: threading.Event) -> bool:
    """False if it is stopped, or if other folders need watching now, as after one was created."""
    bursts = watchfiles.watch(
        *folders,
        recursive=False,
        watch_filter=None,
        step=_QUIET_MS,
        debounce=_LONGEST_BURST_MS,
        rust_timeout=_FIRST_LOOK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
        stop_event=stop,
    )
    for number, events in enumerate(bursts):
        # The first look needs no event: it finds what was saved before the watch began, as during the build.
        if events or number == 0:
            if any(each.has_changed() for each in watched):
                return True
            if _folders(watched) != folders:
                break
    return False


def wait_for_change(watched: Sequence[Watchable], stop: threading.Event | None = None) -> bool:
    """True once one of them has changed, and False if `stop` is set first."""
    stop = stop or threading.Event()
    while not stop.is_set():
        # A folder may be deleted between being listed and being watched.
        with suppress(FileNotFoundError):
            if _changes_within(_folders(watched), watched, stop):
                return True
    return False
