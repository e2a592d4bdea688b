"""stdout carries the one thing that was asked for; summaries, progress and failures go to stderr."""

import io
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, TextIO

from mcpfold_lint import files, formats, limits
from mcpfold_lint.findings import Report, Severity
from mcpfold_lint.findings.diagnostics import diagnostic
from mcpfold_lint.source import displayable

from ..errors import Error, InputError, OutputError, OwnBuildFailed
from ..version import __version__

STDIN = "<stdin>"
_QUIET_SECONDS = 0.7


class Display(NamedTuple):
    """How findings are printed."""

    format: str = "text"
    verbose: bool = False

    def summary(self, report: Report) -> str:
        return report.summary(self.verbose or self.format == "json")


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"warning: {record.getMessage()}")


_WARNINGS = _Warnings(logging.WARNING)


def prepare() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.getLogger("mcpfold").addHandler(_WARNINGS)


def _wants_colour(stream: TextIO | None) -> bool:
    is_terminal = stream is not None and stream.isatty()
    return not os.environ.get("NO_COLOR") and (bool(os.environ.get("FORCE_COLOR")) or is_terminal)


def read_page() -> str:
    if sys.stdin is None:
        raise InputError("cannot read stdin: it is closed")
    data = sys.stdin.buffer.read(limits.TOTAL_BYTES + 1)
    limits.enforce(len(data), limits.TOTAL_BYTES, "the size of stdin")
    return files.decode(STDIN, data).data.decode()


def write_out(content: bytes | str) -> None:
    """Writes all of it to stdout, or fails: a page or report that is cut short must not pass for whole."""
    rest = memoryview(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
    if rest and sys.stdout is None:
        raise OutputError("cannot write to stdout: it is closed")
    try:
        while rest:
            # An unbuffered stream may take only a part.
            rest = rest[sys.stdout.buffer.write(rest) :]
            sys.stdout.buffer.flush()
    except OSError as error:
        raise OutputError(f"cannot write to stdout: {error.strerror}") from None


def write_error(content: str) -> None:
    """With stderr gone there is nowhere to complain, and the exit status still tells the outcome."""
    if sys.stderr is not None:
        with suppress(OSError):
            sys.stderr.write(content)
            sys.stderr.flush()


def say(line: str) -> None:
    write_error(displayable(line) + "\n")


def failure(error: Error) -> None:
    if isinstance(error, OwnBuildFailed) and error.output:
        write_error(error.output + "\n\n")
    heading, details = f"error: {error.message}", [("fix", error.hint)]
    write_error(diagnostic(Severity.ERROR, heading, error.place, details, _wants_colour(sys.stderr)))


def show(report: Report, display: Display, *, on_stderr: bool = False) -> None:
    stream, write = (sys.stderr, write_error) if on_stderr else (sys.stdout, write_out)
    write(formats.render(report, display.format, display.verbose, _wants_colour(stream), __version__))


@contextmanager
def reporting_failures(display: Display) -> Iterator[None]:
    """CI reads stdout as SARIF or annotations whatever happens, so a job that cannot be done is told there too."""
    try:
        yield
    except Error as error:
        if display.format in ("sarif", "github"):
            with suppress(OutputError):
                write_out(formats.render_error(error, display.format, __version__))
        raise


def conclude(report: Report, what: str, display: Display) -> int:
    show(report, display)
    say(f"{what}: {display.summary(report)}")
    return 0 if report.ok else 1


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def size(count: int) -> str:
    return f"{count} B" if count < 1000 else f"{count / 1000:.1f} kB" if count < 10**6 else f"{count / 10**6:.2f} MB"


@contextmanager
def progress(label: str) -> Iterator[None]:
    """On a terminal, long work shows how long it has taken so far."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield
        return
    done, start = threading.Event(), time.monotonic()

    def tick() -> None:
        if not done.wait(_QUIET_SECONDS):
            while not done.wait(0.1):
                write_error(f"\r{displayable(label)}... {time.monotonic() - start:.1f} s")
            write_error("\r\x1b[K")

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
