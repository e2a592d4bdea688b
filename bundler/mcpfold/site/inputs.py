"""Every look at the file system during one job, recorded so that the cache can tell when it is stale."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from mcpfold_lint import files, limits
from mcpfold_lint.errors import Error
from mcpfold_lint.source import Span

_IMPORTABLE = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".css", ".json")
_CLOCK_TICK = 20_000_000
Stamps = dict[tuple[str, str], str]
"""(how it was looked at, path) to what was seen."""


def digest(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()


def _content(path: str) -> str:
    try:
        return digest(files.read(path))
    except Error:
        return ""


def _target(path: str) -> str:
    if not os.path.exists(path):
        return ""
    kind = "file" if os.path.isfile(path) else "folder" if os.path.isdir(path) else "other"
    return f"{kind} {os.path.realpath(path)}"


def _entries(path: str) -> list[str]:
    """A folder's names. A real subfolder's ends in a slash."""
    try:
        with os.scandir(path) as entries:
            return sorted(entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in entries)
    except (OSError, ValueError):
        return []


def _importable(path: str) -> str:
    """The entries that an import could resolve to, with where the links among them lead."""
    names = (n for n in _entries(path) if n.endswith((*_IMPORTABLE, "/")) or "." not in n)
    kept = (os.path.join(path, name) for name in names if not name.endswith(".meta.json") and name[0] != ".")
    return digest(ascii([(name, os.path.islink(name) and os.path.realpath(name)) for name in kept]).encode())


OBSERVERS: dict[str, Callable[[str], str]] = {
    "content": _content,
    "target": _target,
    "entries": lambda path: "\0".join(_entries(path)),
    "importable": _importable,
}


class Inputs:
    def __init__(self) -> None:
        self.contents: dict[Path, bytes] = {}
        self.is_cacheable = True
        self.before_caching: list[Callable[[], None]] = []
        """Looks that only the cache needs."""
        self._stamps: Stamps = {}
        self._unread: dict[str, int] = {}
        self._size = 0

    def read(self, path: Path, at: Span | None = None, limit: int = limits.TOTAL_BYTES) -> bytes:
        path = path.absolute()
        if path not in self.contents:
            self.contents[path] = files.read(path, at, limit)
            self.count(len(self.contents[path]) * (str(path) not in self._unread), at)
            limits.enforce(len(self.contents), limits.FILES, "the number of input files", at)
        return self.contents[path]

    def read_elsewhere(self, sizes: Mapping[str, int], since: int) -> None:
        """Files that esbuild read by itself, after the time `since`."""
        known = self.paths
        unread = {path: size for path, size in sizes.items() if path not in known}
        self._unread |= dict.fromkeys(unread, since)
        self.count(sum(unread.values()))
        limits.enforce(len(known) + len(unread), limits.FILES, "the number of input files")

    @property
    def paths(self) -> set[str]:
        return {*map(str, self.contents), *self._unread}

    def count(self, size: int, at: Span | None = None) -> None:
        self._size += size
        limits.enforce(self._size, limits.TOTAL_BYTES, "the total size of the input", at)

    def observe(self, how: str, path: Path | str) -> str:
        key = (how, os.path.abspath(path))
        if key not in self._stamps:
            self._stamps[key] = OBSERVERS[how](key[1])
        return self._stamps[key]

    def target(self, path: Path) -> tuple[str, Path]:
        """`file`, `folder`, `other` or nothing, and where the path really leads."""
        kind, _, real = self.observe("target", path).partition(" ")
        return kind, Path(real)

    def entries(self, folder: Path) -> list[str]:
        return list(filter(None, self.observe("entries", folder).split("\0")))

    def stamps(self) -> Stamps:
        while self.before_caching:
            self.before_caching.pop()()
        for path, since in self._unread.items():
            # A file that changed after esbuild began may not be what it read.
            self.is_cacheable &= bool(self.observe("content", path)) and os.stat(path).st_ctime_ns < since - _CLOCK_TICK
        return self._stamps | {("content", str(path)): digest(data) for path, data in self.contents.items()}
