"""Remembers results in the user's cache folder. One is reused only if every input it looked at is unchanged."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import mcpfold_lint
from mcpfold_lint.findings import Addition, Finding, Locator, Remedy, Report, Severity
from mcpfold_lint.source import Place

from .bundle import Bundle, EmbeddedFile
from .errors import Error
from .options import Options
from .site.inputs import OBSERVERS, Inputs, digest
from .version import __version__

MOST_BYTES = 256 << 20
MOST_ENTRIES = 500
_DIGEST_LENGTH = 64


def folder() -> Path:
    if chosen := os.environ.get("MCPFOLD_CACHE_DIR"):
        return Path(chosen)
    usual = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}.get(sys.platform, "~/.cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual), "mcpfold")


@cache
def _fingerprint() -> str:
    """The version, and the state of our own files, since a git install changes without a new version."""
    states = []
    for package in (os.path.dirname(__file__), os.path.dirname(mcpfold_lint.__file__)):
        for parent, subfolders, names in os.walk(package):
            subfolders[:] = [name for name in subfolders if name != "__pycache__"]
            states += [(name, os.stat(os.path.join(parent, name)).st_mtime_ns) for name in names]
    return ascii((__version__, sorted(states)))


def _plain(value: object) -> object:
    return (
        dict(value)
        if isinstance(value, Mapping)
        else os.fspath(value)
        if isinstance(value, os.PathLike)
        else repr(value)
    )


def _path(*key: object) -> Path:
    text = json.dumps([_fingerprint(), os.getcwd(), *key], default=_plain, skipkeys=True)
    return folder() / "results" / digest(text.encode())


def _read(path: Path) -> tuple[Any, bytes] | None:
    try:
        with path.open("rb") as file:
            header, data = file.readline(), file.read()
        record = json.loads(header[_DIGEST_LENGTH:])
        if header[:_DIGEST_LENGTH].decode() != digest(header[_DIGEST_LENGTH:] + digest(data).encode()):
            return None
        os.utime(path)
    except (OSError, ValueError, RecursionError):
        return None
    return record, data


def store(path: Path, *parts: bytes) -> None:
    """Readers see a whole entry or none. A cache that cannot be written is only a slower run."""
    temporary = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
    try:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with temporary.open("wb") as file:
                file.writelines(parts)
            temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _write(path: Path, record: object, data: bytes) -> None:
    header = json.dumps(record).encode() + b"\n"
    store(path, digest(header + digest(data).encode()).encode(), header, data)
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


def _flatten(finding: Finding) -> dict[str, Any]:
    # Locating a note can take a source map, and most are never shown.
    places = [None if finding.severity is Severity.NOTE else locator.place for locator in finding.locators]
    return finding._asdict() | {"locators": places}


def _restore(record: Any, data: bytes, redo: Callable[[], Bundle]) -> Bundle:
    def locate(index: int, repeat: int, known: list[Any] | None) -> Place:
        return Place(*known) if known else redo().report.findings[index].locators[repeat].place

    findings = []
    for index, fields in enumerate(record["findings"]):
        locators = tuple(Locator(partial(locate, index, *place)) for place in enumerate(fields["locators"]))
        typed = {"severity": Severity(fields["severity"]), "hosts": tuple(fields["hosts"]), "locators": locators}
        typed |= {"addition": fields["addition"] and Addition(*fields["addition"])}
        findings.append(Finding(**(fields | typed)))
    report = Report(findings, record["strict"], tuple(Remedy(*remedy) for remedy in record["remedies"]))
    embedded = tuple(EmbeddedFile(*file) for file in record["embedded"])
    return Bundle(data, record["meta"], report, embedded, tuple(record["sources"]))


def cached(job: str, subject: Path, options: Options, work: Callable[[Inputs], Bundle]) -> Bundle:
    if not options.cache or options.online or options.vendor:
        return work(Inputs())
    path = _path(job, subject, vars(options))
    entry = _read(path)
    if entry and all(OBSERVERS[how](name) == seen for how, name, seen in entry[0]["stamps"]):
        return _restore(*entry, cache(lambda: work(Inputs())))
    inputs = Inputs()
    bundle = work(inputs)
    with suppress(Error):
        record = {
            "stamps": [[*key, seen] for key, seen in inputs.stamps().items()],
            "findings": list(map(_flatten, bundle.report.findings)),
            "strict": bundle.report.strict,
            "remedies": bundle.report.remedies,
            **{name: getattr(bundle, name) for name in ("meta", "embedded", "sources")},
        }
        if inputs.is_cacheable:
            _write(path, record, bundle.data)
    return bundle
