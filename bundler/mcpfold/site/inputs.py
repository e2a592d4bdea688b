"""Every look at the file system during one job, recorded so that the cache and the watcher can tell what changed."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum, auto
from hashlib import sha256
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from mcpfold_lint import files, limits
from mcpfold_lint.errors import Error
from mcpfold_lint.source import Span

_IMPORTABLE = frozenset({"js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "css", "json"})
_COARSEST_CLOCK = 2_000_000_000
"""Two writes to a file within this many nanoseconds may leave it with the same times."""


class Look(StrEnum):
    CONTENT = auto()
    STATUS = auto()
    """The identity, size and times of a file, for one that would take long to read."""
    TARGET = auto()
    """What kind of thing a path leads to, and where that really is."""
    ENTRIES = auto()
    SPELLINGS = auto()
    """What an import of a path could mean."""
    VARIABLE = auto()
    """The value of an environment variable, whose name stands in place of a path."""


Stamps = dict[tuple[Look, str], str]
"""What was seen, by the way of looking and the path."""


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def _stem(name: str) -> str:
    """What an import may call a file: an extension may be left out, `.js` may mean `.ts`, and case may not count."""
    stem, dot, extension = name.rstrip("/").casefold().rpartition(".")
    return stem if dot and extension in _IMPORTABLE else stem + dot + extension


class _Disk:
    """One pass over the file system. It remembers each folder, since most paths share theirs with many others."""

    def __init__(self) -> None:
        self._real_folders: dict[str, str] = {}
        self._by_stem: dict[str, dict[str, list[str]]] = {}

    def look(self, how: Look, path: str) -> str:
        if how == Look.CONTENT:
            try:
                return digest(files.read(path))
            except Error:
                return ""
        if how == Look.VARIABLE:
            return os.environ.get(path, "")
        if how == Look.ENTRIES:
            return "\0".join(self._entries(path))
        if how == Look.SPELLINGS:
            return "\0".join(self._spellings(path))
        status = _status(path)
        if status is None:
            return ""
        if how == Look.STATUS:
            return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        kind = "file" if S_ISREG(status.st_mode) else "folder" if S_ISDIR(status.st_mode) else "other"
        return f"{kind} {os.path.realpath(path) if kind == 'folder' else self._real(path)}"

    def _real(self, path: str) -> str:
        if os.path.islink(path):
            return os.path.realpath(path)
        folder, name = os.path.split(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        return os.path.join(self._real_folders[folder], name)

    @staticmethod
    def _entries(path: str) -> list[str]:
        """A folder's names. A real subfolder's ends in a slash."""
        try:
            with os.scandir(path) as entries:
                return sorted(entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in entries)
        except (OSError, ValueError):
            return []

    def _spellings(self, path: str) -> Iterator[str]:
        folder, name = os.path.split(path)
        if folder not in self._by_stem:
            self._by_stem[folder] = {}
            for entry in self._entries(folder):
                self._by_stem[folder].setdefault(_stem(entry), []).append(entry.rstrip("/"))
        for stem in dict.fromkeys((_stem(name), name.casefold())):
            for entry in self._by_stem[folder].get(stem, ()):
                real = self._real(os.path.join(folder, entry))
                yield real + os.sep * os.path.isdir(real)


def still_hold(stamps: Stamps) -> bool:
    disk = _Disk()
    return all(disk.look(how, path) == seen for (how, path), seen in stamps.items())


class Inputs:
    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}
        """By absolute path."""
        self.is_cacheable = True
        """A stage clears this when its result depends on something that is not recorded here."""
        self._began = time.time_ns()
        self._disk = _Disk()
        self._seen: Stamps = {}
        self._deferred: list[Callable[[], None]] = []
        self._was_overtaken = False
        self._size = 0

    def read(self, path: Path | str, at: Span | None = None, limit: int = limits.TOTAL_BYTES) -> bytes:
        path = str(path if os.path.isabs(path) else Path(path).absolute())
        if (data := self.contents.get(path)) is None:
            try:
                data = self.contents[path] = files.read(path, at, limit)
            except Error:
                self.observe(Look.STATUS, path)
                raise
            self.count(len(data), at)
            limits.enforce(len(self.contents), limits.FILES, "the number of input files", at)
        return data

    @property
    def paths(self) -> set[str]:
        return set(self.contents)

    def count(self, size: int, at: Span | None = None) -> None:
        self._size += size
        limits.enforce(self._size, limits.TOTAL_BYTES, "the total size of the input", at)

    def observe(self, how: Look, path: Path | str) -> str:
        key = (how, str(path) if how == Look.VARIABLE else os.path.abspath(path))
        if key not in self._seen:
            self._seen[key] = self._disk.look(*key)
        return self._seen[key]

    def target(self, path: Path | str) -> tuple[str, Path]:
        """`file`, `folder`, `other` or nothing, and where the path really leads."""
        kind, _, real = self.observe(Look.TARGET, path).partition(" ")
        return kind, Path(real)

    def entries(self, folder: Path) -> list[str]:
        return list(filter(None, self.observe(Look.ENTRIES, folder).split("\0")))

    def variable(self, name: str) -> str:
        return self.observe(Look.VARIABLE, name)

    def spellings(self, path: str) -> list[str]:
        """The real paths of what an import of this path could mean. A folder's ends in a separator."""
        return list(filter(None, self.observe(Look.SPELLINGS, path).split("\0")))

    def defer(self, looks: Callable[[], None]) -> None:
        """Puts off looks that only the cache and the watcher need."""
        self._deferred.append(looks)

    @contextmanager
    def seen_by_another(self, since: int) -> Iterator[None]:
        """For looks that repeat another program's. What changed after it began may not be what it saw."""
        known_looks, known_files = len(self._seen), len(self.contents)
        yield
        paths = list(self.contents)[known_files:]
        for (how, _), seen in list(self._seen.items())[known_looks:]:
            found = seen.split("\0") if how == Look.SPELLINGS else ()
            paths += [path for path in found if path and not path.endswith(os.sep)]
        now = time.time_ns()
        if any(status and since < status.st_ctime_ns <= now for status in map(_status, set(paths))):
            self._was_overtaken, self.is_cacheable = True, False

    def stamps(self) -> Stamps:
        """All that was seen. This may clear `is_cacheable`."""
        while self._deferred:
            try:
                self._deferred.pop()()
            except Error:
                self.is_cacheable = False
        for name, data in self.contents.items():
            if (Look.STATUS, name) in self._seen or (Look.CONTENT, name) in self._seen:
                continue
            # Packages are many and seldom change. One that has been at rest since before it was read is not hashed.
            status = _status(name) if "node_modules" in name else None
            if status and max(status.st_mtime_ns, status.st_ctime_ns) < self._began - _COARSEST_CLOCK:
                self.observe(Look.STATUS, name)
            else:
                self._seen[Look.CONTENT, name] = digest(data)
        return dict(self._seen)

    def has_changed(self, unless_edited: Callable[[str], bool] = lambda path: False) -> bool:
        """Whether the job, run again, could see anything else. The content of the files named does not count."""
        stamps = {
            key: seen for key, seen in self.stamps().items() if not (key[0] == Look.CONTENT and unless_edited(key[1]))
        }
        # A change is most often in a file that was hashed, and the first one found settles it.
        likeliest_first = dict(sorted(stamps.items(), key=lambda stamp: stamp[0][0] != Look.CONTENT))
        return self._was_overtaken or not still_hold(likeliest_first)

    def folders_to_watch(self) -> set[str]:
        """The existing folders in which any such change would show."""
        folders = set()
        for (how, path), seen in self.stamps().items():
            if how != Look.VARIABLE:
                folders.add(path if how == Look.ENTRIES else os.path.dirname(path))
            if how == Look.TARGET and seen:
                folders.add(os.path.dirname(seen.partition(" ")[2]))
        return set(map(_nearest_folder, folders))


def _nearest_folder(path: str) -> str:
    while not os.path.isdir(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path
