"""Work that can go on side by side."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import suppress
from typing import TypeVar

from .errors import Error

Item = TypeVar("Item")
Result = TypeVar("Result")


def each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Threads are enough: esbuild, the parsers and the searches all run outside the interpreter's lock."""
    if len(items) < 2:
        return list(map(work, items))
    pool = futures.ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def ahead(remembered: Callable[[], object]) -> None:
    """Starts on a value that will be asked for later. If it fails, it does so again then, and is reported."""

    def attempt() -> None:
        with suppress(Error):
            remembered()

    threading.Thread(target=attempt, daemon=True).start()
