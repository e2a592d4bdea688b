"""Works on several apps at once."""

import os
from collections.abc import Callable, Sequence
from concurrent import futures
from typing import TypeVar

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
