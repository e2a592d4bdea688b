"""stdout carries the one thing that was asked for; summaries, progress and failures go to stderr."""

import io
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from mcpfold_lint import formats
from mcpfold_lint.findings import Report, Severity
from mcpfold_lint.formats import text
from mcpfold_lint.source import displayable

from ..errors import Error
from ..version import __version__
from .parsing import Flags

_QUIET_SECONDS = 0.7


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _wants_colour(stream: TextIO) -> bool:
    return not os.environ.get("NO_COLOR") and (bool(os.environ.get("FORCE_COLOR")) or stream.isatty())


def say(line: str) -> None:
    print(displayable(line), file=sys.stderr, flush=True)


def failure(error: Error) -> None:
    colour = _wants_colour(sys.stderr)
    sys.stderr.write(
        text.diagnostic(Severity.ERROR, f"error: {error.message}", error.place, [("fix", error.hint)], colour)
    )


def show(report: Report, flags: Flags, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    stream.write(formats.render(report, flags["format"], flags["verbose"], _wants_colour(stream), __version__))
    stream.flush()


def conclude(report: Report, what: str, flags: Flags) -> int:
    show(report, flags)
    notes_were_listed = flags["verbose"] or flags["format"] == "json"
    say(f"{what}: {text.summary(report, notes_were_listed)}")
    return 0 if report.ok else 1


def size(count: int) -> str:
    return f"{count} B" if count < 1000 else f"{count / 1000:.1f} kB" if count < 10**6 else f"{count / 10**6:.2f} MB"


@contextmanager
def progress(label: str) -> Iterator[None]:
    """On a terminal, long work shows how long it has taken so far."""
    if not sys.stderr.isatty():
        yield
        return
    done, start = threading.Event(), time.monotonic()

    def tick() -> None:
        if not done.wait(_QUIET_SECONDS):
            while not done.wait(0.1):
                print(
                    f"\r{displayable(label)}... {time.monotonic() - start:.1f} s", end="", file=sys.stderr, flush=True
                )
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
