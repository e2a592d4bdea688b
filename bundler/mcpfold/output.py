"""Writes files so that a failure leaves the earlier ones whole."""

import json
import os
import signal
import stat
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from mcpfold_lint import files

from .errors import OutputError


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Iterable[str]) -> None:
    existing = [path for path in outputs if os.path.exists(path)]
    identities = {os.stat(path)[1:3]: path for path in existing}
    for source in inputs if identities else ():
        with suppress(OSError):
            if clash := identities.get(os.stat(source)[1:3]):
                raise OutputError(
                    f"writing {files.label(clash)} would overwrite an input", hint="Choose another name with -o."
                )


def refuse_to_lose_declarations(path: Path, meta: Mapping[str, Any]) -> None:
    """Metadata that `build` wrote always has the ChatGPT key. Origins in any other were written by hand."""
    with suppress(OSError, ValueError, RecursionError):
        text = files.decode("", path.read_bytes()).data if path.is_file() else b"{}"
        if b"Domains" in text and b"openai/widgetCSP" not in text and json.loads(text) != {"ui": meta["ui"]}:
            hint = "Move it beside the entry, or pass it with --meta and choose another name with -o."
            raise OutputError(f"{files.label(path)} was not written by mcpfold, and would be overwritten", hint=hint)


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """One writer at a time in a folder, with no lock file left in it."""
    if sys.platform == "win32":
        import msvcrt
        import tempfile

        with open(Path(tempfile.gettempdir(), "mcpfold.lock"), "ab") as lock:
            msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
            yield
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C and termination until the block ends."""
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, lambda caught, _: received.append(caught)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        for caught in received:
            signal.raise_signal(caught)


def _stage(path: Path, data: bytes, cleanup: ExitStack) -> Path:
    temporary = path.with_name(f".mcpfold-{os.urandom(6).hex()}.tmp")
    cleanup.callback(temporary.unlink, missing_ok=True)
    temporary.write_bytes(data)
    if path.exists():
        temporary.chmod(stat.S_IMODE(path.stat().st_mode))
    return temporary


def _holds(path: Path, data: bytes) -> bool:
    if path.exists() and not path.is_file():
        raise OutputError(f"cannot write {files.label(path)}: it is not a regular file")
    return path.exists() and path.stat().st_size == len(data) and path.read_bytes() == data


def replace(contents: Mapping[Path, bytes]) -> None:
    """The caller holds the folder's lock. All but the last file should be small, since they are backed up."""
    changed = {path: data for path, data in contents.items() if not _holds(path, data)}
    with ExitStack() as cleanup:
        staged = {path: _stage(path, data, cleanup) for path, data in changed.items()}
        backups = {path: _stage(path, path.read_bytes(), cleanup) for path in list(changed)[:-1] if path.exists()}
        with _uninterrupted(), ExitStack() as undo:
            for path, temporary in staged.items():
                os.replace(temporary, path)
                undo.callback(backups[path].replace, path) if path in backups else undo.callback(path.unlink)
            undo.pop_all()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Locks the folder of a file, and turns a failure into a clear error."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with exclusive(path.parent):
            yield
    except OSError as error:
        raise OutputError(f"cannot write {files.label(path)}: {error.strerror}") from None


def write(contents: Mapping[Path, bytes]) -> None:
    real = {Path(os.path.realpath(path)): data for path, data in contents.items()}
    with writing(list(real)[-1]):
        replace(real)
