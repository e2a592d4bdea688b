"""Remembers results in the user's cache folder.

An entry is used only if everything that its job looked at is still as it was seen. A job that looked at something
which cannot be recorded, such as the web, leaves no entry. This module is all that a cached run imports of the build.
"""

import json
import logging
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

import mcpfold_lint
from mcpfold_lint.findings import Report

from .bundle import Bundle, EmbeddedFile
from .options import Options
from .site.inputs import Inputs, digest, still_hold
from .version import __version__

MOST_BYTES = 256 << 20
MOST_ENTRIES = 500
_DIGEST_LENGTH = 64
Stored = tuple[Any, bytes]
"""A result as a JSON value and the bytes that go with it."""


def folder() -> Path:
    if chosen := os.environ.get("MCPFOLD_CACHE_DIR"):
        return Path(chosen)
    # platformdirs does not heed this variable on every system.
    if home := os.environ.get("XDG_CACHE_HOME"):
        return Path(home, "mcpfold")
    return platformdirs.user_cache_path("mcpfold", appauthor=False, opinion=False)


@cache
def _fingerprint() -> str:
    """The version, and the state of our own files, since a git install changes without a new version."""
    states = []
    for package in (os.path.dirname(__file__), os.path.dirname(mcpfold_lint.__file__)):
        for parent, subfolders, names in os.walk(package):
            subfolders[:] = [name for name in subfolders if name != "__pycache__"]
            states += [(name, os.stat(os.path.join(parent, name)).st_mtime_ns) for name in names]
    return ascii((__version__, sorted(states)))


def _as_json(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else repr(value)


def _path(*key: object) -> Path:
    text = json.dumps([_fingerprint(), os.getcwd(), *key], default=_as_json, skipkeys=True)
    return folder() / "results" / digest(text.encode())


def _checksum(header: bytes, data: bytes) -> bytes:
    return digest(header + digest(data).encode()).encode()


def _read(path: Path) -> Stored | None:
    try:
        with path.open("rb") as file:
            checksum, header, data = file.read(_DIGEST_LENGTH), file.readline(), file.read()
    except OSError:
        return None
    # The time of the last use decides which entries go first. A read-only cache serves all the same.
    with suppress(OSError):
        os.utime(path)
    return (json.loads(header), data) if checksum == _checksum(header, data) else None


@cache
def _say_once_that_it_is_unusable(location: Path, reason: str | None) -> None:
    message = "cannot write to the cache in %s (%s), so nothing is kept. Set MCPFOLD_CACHE_DIR to another folder."
    logging.getLogger("mcpfold").warning(message, location, reason)


def store(path: Path, *parts: bytes) -> None:
    """Readers see a whole entry or none."""
    temporary = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with temporary.open("wb") as file:
            file.writelines(parts)
        temporary.replace(path)
    except OSError as error:
        _say_once_that_it_is_unusable(folder(), error.strerror)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _write(path: Path, record: object, data: bytes) -> None:
    header = json.dumps(record).encode() + b"\n"
    store(path, _checksum(header, data), header, data)
    with suppress(OSError), os.scandir(path.parent) as listing:
        entries = sorted(((entry.stat(), entry.path) for entry in listing), key=lambda item: -item[0].st_mtime_ns)
        total = 0
        for count, (status, name) in enumerate(entries):
            total += status.st_size
            if total > MOST_BYTES or count >= MOST_ENTRIES:
                os.unlink(name)


def once(key: str, check: Callable[[], None]) -> None:
    """Run a check that raises on failure, unless it has passed before for this key."""
    if _read(_path(key)) is None:
        check()
        _write(_path(key), True, b"")


def _remembered(kind: type, subject: Path, options: Options, work: Callable[[Inputs], Stored]) -> Stored:
    path = _path(kind.__name__, subject, vars(options))
    entry = _read(path)
    if entry and still_hold({(how, name): seen for how, name, seen in entry[0]["stamps"]}):
        return entry[0]["result"], entry[1]
    inputs = Inputs()
    result, data = work(inputs)
    stamps = [[*look, seen] for look, seen in inputs.stamps().items()]
    if inputs.is_cacheable:
        _write(path, {"stamps": stamps, "result": result}, data)
    return result, data


def _is_used_with(options: Options) -> bool:
    return options.cache and not (options.online or options.vendor or options.server or options.stdio)


def build(entry: Path, options: Options, work: Callable[[Inputs], Bundle]) -> Bundle:
    def stored(inputs: Inputs) -> Stored:
        bundle = work(inputs)
        return [bundle.meta, bundle.report.as_record(), bundle.embedded, bundle.sources], bundle.data

    if not _is_used_with(options):
        return work(Inputs())
    (meta, report, embedded, sources), data = _remembered(Bundle, entry, options, stored)
    files = tuple(EmbeddedFile(*file) for file in embedded)
    return Bundle(data, meta, Report.from_record(report), files, tuple(sources))


def check(page: Path, options: Options, work: Callable[[Inputs], Report]) -> Report:
    if not _is_used_with(options):
        return work(Inputs())
    return Report.from_record(_remembered(Report, page, options, lambda inputs: (work(inputs).as_record(), b""))[0])
