"""Supplies remote files to the fold: from the local store when the lock knows them, else from the web."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from mcpfold_lint import files, urls
from mcpfold_lint.loads import Kind
from mcpfold_lint.media_types import media_type
from mcpfold_lint.policy.csp import Expression, parse_expression
from mcpfold_lint.source import Span, redact, shorten

from .. import cache
from ..errors import InputError, RemoteError
from ..options import Options
from ..site.files import File
from ..site.inputs import Inputs, digest
from . import client, lock
from .addresses import Addresses

_LOOKS_LIKE_A_PAGE = re.compile(rb"(?i)\s*<(!doctype html|html|head|body)[\s>]")


@contextmanager
def open_vendor(lock_path: Path, options: Options, inputs: Inputs) -> Iterator["Vendor"]:
    written = () if isinstance(options.vendor, bool) else options.vendor
    origins = [parse_expression(origin) for origin in written]
    if None in origins:
        raise InputError(f"cannot vendor {written[origins.index(None)]}: it is not an origin")
    if options.locked and options.update_lock:
        raise InputError("--locked and --update-lock contradict each other")
    inputs.is_cacheable = False
    known = {} if options.update_lock else lock.read(lock_path)
    with closing(Vendor(lock_path, inputs, list(filter(None, origins)), options.locked, known)) as vendor:
        yield vendor


@dataclass(eq=False)
class Vendor:
    lock_path: Path
    inputs: Inputs
    origins: Sequence[Expression]
    """What is vendored. With none, every web address is."""
    locked: bool
    known: Mapping[str, lock.Pin]
    fetched: dict[str, lock.Pin] = field(default_factory=dict)
    _files: dict[str, Future[File]] = field(default_factory=dict)
    _guard: threading.Lock = field(default_factory=threading.Lock)
    _addresses: Addresses = field(default_factory=Addresses)
    _client: client.Client | None = None
    _fetchers: ThreadPoolExecutor = field(default_factory=partial(ThreadPoolExecutor, client.PARALLEL))
    _askers: ThreadPoolExecutor = field(default_factory=partial(ThreadPoolExecutor, client.PARALLEL))

    def close(self) -> None:
        for pool in (self._fetchers, self._askers):
            pool.shutdown(wait=False, cancel_futures=True)
        if self._client:
            self._client.close()

    def covers(self, url: str) -> bool:
        target = urls.target(url) if urls.is_web(url) else None
        return target is not None and (not self.origins or any(o.matches(target) for o in self.origins))

    def is_private(self, url: str) -> bool:
        """A locked URL was guarded when it was first fetched, and looking its name up would need the network."""
        return redact(url) not in self.known and self._addresses.is_private(url)

    def guard(self, referrer: str, url: str) -> None:
        if self.is_private(url):
            self._addresses.guard(referrer, url)

    def in_parallel(self, task: Callable[[], None]) -> None:
        self._askers.submit(task)

    def prefetch(self, wanted: Iterable[str]) -> list[Future[File]]:
        addresses = [url.partition("#")[0] for url in wanted]
        with self._guard:
            for url in addresses:
                if url not in self._files:
                    self._files[url] = self._fetchers.submit(self._obtain, url)
        return [self._files[url] for url in addresses]

    def open(self, url: str, at: Span | None, kind: Kind) -> File:
        try:
            file = self.prefetch([url])[0].result()
        except RemoteError as error:
            raise RemoteError(error.message, at, error.hint) from None
        if file.media_type == "text/html" or _LOOKS_LIKE_A_PAGE.match(file.data):
            raise RemoteError(
                f"{shorten(url)} gave an HTML page in place of the {kind.name.lower()}", at, "Check the URL."
            )
        return file

    def _obtain(self, url: str) -> File:
        # The lock is committed, so it holds no credentials.
        name = redact(url) if redact(url) == url else f"{redact(url)}#{digest(url.encode())[:12]}"
        entry = self.known.get(name)
        data = _stored(entry.sha256) if entry else None
        if entry is None or data is None:
            entry, data = self._download(url, entry)
            self.fetched[name] = entry
        self.inputs.count(len(data))
        served, _, parameters = entry.type.lower().partition(";")
        charset = parameters.partition("charset=")[2].strip('" ')
        is_typed = re.fullmatch(r"[\w.+-]+/[\w.+-]+", served.strip()) and "octet-stream" not in served
        resolved = url if entry.resolved == redact(url) else entry.resolved
        file = File(
            url,
            resolved,
            data,
            served.strip() if is_typed else media_type(resolved),
            None,
            files.known_encoding(charset) or "utf-8",
        )
        # esbuild asks again by the address that the redirects led to.
        done: Future[File] = Future()
        done.set_result(replace(file, key=resolved))
        with self._guard:
            self._files.setdefault(resolved, done)
        return file

    def _download(self, url: str, locked: lock.Pin | None) -> tuple[lock.Pin, bytes]:
        if self.locked and locked is None:
            raise RemoteError(
                f"{shorten(url)} is not in {files.label(self.lock_path)}", hint="Build once without --locked."
            )
        with self._guard:
            self._client = self._client or client.Client(self._addresses)
        response = self._client.fetch(url)
        if response.status != 200:
            raise RemoteError(f"{' -> '.join(map(shorten, response.chain))} answered HTTP {response.status}")
        entry = lock.Pin(redact(response.chain[-1]), digest(response.data), response.content_type)
        if locked and locked.sha256 != entry.sha256:
            message = f"{shorten(url)} has changed since it was recorded in {files.label(self.lock_path)}"
            raise RemoteError(message, hint="Review it, then accept it with --update-lock.")
        cache.store(_store_path(entry.sha256), response.data)
        return locked or entry, response.data

    def save(self) -> None:
        if any(self.known.get(name) != entry for name, entry in self.fetched.items()):
            lock.update(self.lock_path, self.fetched)


def _store_path(sha256: str) -> Path:
    return cache.folder() / "vendor" / sha256


def _stored(sha256: str) -> bytes | None:
    try:
        data = _store_path(sha256).read_bytes()
    except OSError:
        return None
    return data if digest(data) == sha256 else None
