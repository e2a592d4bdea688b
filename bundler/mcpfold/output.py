"""Writes files so that a failure leaves the earlier ones whole."""

import os
import signal
import stat
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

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
    path.parent.mkdir(parents=True, exist_ok=True)
    cleanup.callback(temporary.unlink, missing_ok=True)
    temporary.write_bytes(data)
    if path.exists():
        temporary.chmod(stat.S_IMODE(path.stat().st_mode))
    return temporary


def _holds(path: Path, data: bytes) -> bool:
    if path.exists() and not path.is_file():
        raise OutputError(f"cannot write {files.label(path)}: it is not a regular file")
    return path.exists() and path.stat().st_size == len(data) and path.read_bytes() == data


@contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {files.label(path)}: {error.strerror}") from None


def _changed(contents: Mapping[Path, bytes]) -> dict[Path, bytes]:
    changed = {}
    for path, data in contents.items():
        with _naming_failures(path):
            if not _holds(path, data):
                changed[path] = data
    return changed


def replace(contents: Mapping[Path, bytes]) -> None:
    """Replaces all the files or none. The caller holds the lock that `writing` takes."""
    changed, staged, backups = _changed(contents), {}, {}
    with ExitStack() as cleanup:
        for number, (path, data) in enumerate(changed.items(), 1):
            with _naming_failures(path):
                staged[path] = _stage(path, data, cleanup)
                # Nothing can fail after the last file is in place, so it needs no backup.
                if number < len(changed) and path.exists():
                    backups[path] = _stage(path, path.read_bytes(), cleanup)
        with _uninterrupted(), ExitStack() as undo:
            for path, temporary in staged.items():
                with _naming_failures(path):
                    os.replace(temporary, path)
                undo.callback(partial(backups[path].replace, path) if path in backups else path.unlink)
            undo.pop_all()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Lets one of the user's processes write at a time, and turns a failure into a clear error about `path`."""
    # A run that changes no file never gets here, and so is spared the import.
    import filelock

    # Windows has no user ids, and a temporary folder for each user.
    user = os.getuid() if sys.platform != "win32" else 0
    with _naming_failures(path), filelock.FileLock(Path(tempfile.gettempdir(), f"mcpfold-{user}.lock")):
        yield


def write(contents: Mapping[Path, bytes]) -> None:
    """Writes all the files or none. One that already has its content is left untouched."""
    real = {Path(os.path.realpath(path)): data for path, data in contents.items()}
    if changed := _changed(real):
        with writing(next(iter(changed))):
            replace(real)
