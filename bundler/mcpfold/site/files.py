"""The app as a web server would serve it: URLs in, files out, and nothing from outside the root."""

import os
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote_to_bytes

import webencodings
from tinycss2.bytes import decode_stylesheet_bytes

from mcpfold_lint import files, urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.folded import key_of, own_url, url_of
from mcpfold_lint.loads import Kind
from mcpfold_lint.media_types import media_type
from mcpfold_lint.source import Source, Span, unify_newlines

from .address import Address
from .inputs import Inputs, Look, digest

_UNSAFE_IN_URL = r'[\x00-\x1f\x7f%#"\\&]| $'
_MOST_WALKED = 5_000
_DEEPEST_WALKED = 100
_PACKAGE_FOLDER = re.compile(r".*[/\\]node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+(?=[/\\])")


@dataclass(frozen=True)
class File:
    key: str
    """Its name within the page: its path from the root, or its URL if it is remote."""
    url: str
    """What its own relative URLs resolve against."""
    data: bytes
    media_type: str
    path: Path | None = None
    encoding: str = "utf-8"

    @cached_property
    def label(self) -> str:
        return files.label(self.path) if self.path else self.key

    @property
    def base64_url(self) -> str:
        return f"data:{self.media_type};base64,{b64encode(self.data).decode()}"

    def data_url(self, spaces: bool = True) -> str:
        """The shorter of text and base64, safe between double quotes in HTML and CSS. `srcset` allows no spaces."""
        try:
            text = self.data.decode()
        except UnicodeDecodeError:
            return self.base64_url
        escaped = re.sub(_UNSAFE_IN_URL + ("" if spaces else "| |,$"), lambda char: f"%{ord(char[0]):02X}", text)
        return min(self.base64_url, f"data:{self.media_type},{escaped}", key=lambda url: len(url.encode()))

    def text(self, encoding: str | None = None, is_css: bool = False) -> Source:
        if not is_css or self.data.isascii():
            return files.decode(self.label, self.data, encoding or self.encoding)
        css = decode_stylesheet_bytes(self.data, None, webencodings.lookup(encoding or self.encoding))[0]
        return Source(self.label, unify_newlines(css.encode()))


class Vendoring(Protocol):
    """Supplies the remote files that are to be folded in."""

    def covers(self, url: str) -> bool: ...
    def is_private(self, url: str) -> bool: ...
    def guard(self, referrer: str, url: str) -> None: ...
    def prefetch(self, wanted: Iterable[str]) -> object: ...
    def open(self, url: str, at: Span | None, kind: Kind) -> File: ...
    def in_parallel(self, task: Callable[[], None]) -> None: ...
    def save(self) -> None: ...


@dataclass(frozen=True, eq=False)
class Site:
    root: Path
    inputs: Inputs
    vendor: Vendoring | None = None
    address: Address = field(default_factory=Address)
    _packages: dict[str, Path] = field(default_factory=dict)
    """Where each package from above the root is mounted."""
    _known: dict[str, File] = field(default_factory=dict)
    """The files that have been found or adopted, by key."""

    def own_url(self, url: str) -> str:
        return own_url(url, self.address.asset_base)

    def is_local(self, url: str) -> bool:
        return self.own_url(url).startswith(urls.OWN_ORIGIN + "/")

    def serves(self, url: str) -> bool:
        return self.is_local(url) or bool(self.vendor and self.vendor.covers(url))

    def serves_to(self, referrer: str, url: str) -> bool:
        """As `serves`, but a remote file gets nothing local, nor a public one anything private."""
        if self.is_local(url):
            return self.is_local(referrer) or not urls.is_web(referrer)
        if self.vendor and urls.is_web(referrer) and self.vendor.covers(url):
            self.vendor.guard(referrer, url)
        return self.serves(url)

    def prefetch(self, wanted: Iterable[str | None]) -> None:
        if self.vendor:
            self.vendor.prefetch(url for url in wanted if url and not self.is_local(url) and self.vendor.covers(url))

    def decode_data_url(self, url: str, at: Span) -> File:
        header, _, content = url.partition("#")[0].removeprefix("data:").partition(",")
        try:
            data = unquote_to_bytes(content)
            data = b64decode(data + b"==") if header.lower().endswith(";base64") else data
        except ValueError as error:
            raise InputError(f"this data: URL is not valid base64: {error}", at) from None
        key = f"/@data/{digest(data)[:12]}"
        return File(key, url_of(key), data, header.partition(";")[0] or "text/plain")

    def _key_of(self, path: Path) -> str | None:
        if str(path).startswith(root := os.path.join(self.root, "")):
            return self.address.path + str(path).removeprefix(root).replace(os.sep, "/")
        package = _PACKAGE_FOLDER.match(str(path))
        if package is None:
            return None
        # A package above the root is mounted under a name that says nothing of this machine.
        folder = Path(package[0])
        if package[0] not in self._packages:
            manifest = self.inputs.observe(Look.CONTENT, folder / "package.json")
            self._packages[package[0]] = Path(f"/@package/{folder.name}-{manifest[:8]}")
        return self._packages[package[0]].as_posix() + str(path)[package.end() :].replace(os.sep, "/")

    def url_of(self, path: Path) -> str:
        return url_of(self._key_of(path) or f"/@outside/{path.name}")

    def folder_of(self, url: str) -> Path:
        return self._path_of(key_of(self.own_url(url)) + "_").parent if self.is_local(url) else self.root

    def _path_of(self, key: str, under: str = "") -> Path:
        return self.root.joinpath(under, key.removeprefix(self.address.path).lstrip("/"))

    def adopt(self, path: Path) -> File:
        """A file that a module imports, which may lie outside the root."""
        data = self.inputs.read(path)
        key = self._key_of(path) or f"/@outside/{digest(data)[:8]}/{path.name}"
        return self._keep(key, data, path)

    def _keep(self, key: str, data: bytes, path: Path) -> File:
        url = url_of(key)
        file = self._known[key] = File(key, url, data, media_type(url), path)
        return file

    def _places(self, key: str) -> Iterator[tuple[Path, Path]]:
        """The paths that a key may name, each with the folder that it must stay in."""
        for folder, mount in list(self._packages.items()):
            if key.startswith(mount.as_posix() + "/"):
                yield Path(folder, key.removeprefix(mount.as_posix() + "/")), Path(folder)
        yield self._path_of(key), self.root
        yield self._path_of(key, "public"), self.root

    def locate(self, key: str) -> Path | None:
        """The real path of the regular file that a key names, if it is inside the root."""
        for path, boundary in self._places(key) if "\0" not in key and len(key) < 1024 else ():
            kind, real = self.inputs.target(path)
            if kind == "file" and real.is_relative_to(boundary):
                return real
        return None

    def path_from_root(self, key: str) -> str:
        """How `--include` would name a file."""
        is_public = (
            not self.inputs.target(self._path_of(key))[0] and self.inputs.target(self._path_of(key, "public"))[0]
        )
        return self._path_of(key, "public" if is_public else "").relative_to(self.root).as_posix()

    def find(self, url: str) -> File | None:
        """A local file, if there is one at this URL."""
        key = key_of(self.own_url(url))
        if key in self._known or not self.is_local(url):
            return self._known.get(key)
        path = self.locate(key)
        return self._keep(key, self.inputs.read(path), path) if path else None

    def open(self, url: str, at: Span | None, kind: Kind, written: str = "") -> File:
        """A file that the page cannot do without."""
        if self.vendor and not self.is_local(url):
            return self.vendor.open(url, at, kind)
        if file := self.find(url):
            return file
        key = key_of(self.own_url(url))
        path = self._path_of(key)
        found, real = self.inputs.target(path) if "\0" not in str(path) else ("", path)
        if found and not real.is_relative_to(self.root):
            hint = "Set --root to a folder that holds both."
            raise InputError(f"{files.label(path)} leads outside the root, {files.label(self.root)}", at, hint)
        if found:
            files.read(path, at)
        climbs = written.replace("\\", "/").startswith("../") or "/../" in written
        hint = "If it lies above the page's folder, set --root to a folder that holds both." * climbs
        if written.startswith("/"):
            hint = f"A URL that starts with / is looked up in {files.label(self.root)}; --root changes that."
        if written.startswith("/") and (base := self.base_for(key)):
            hint = f"It is there without {base}, so the page was built for that base path. Add --base {base}"
        raise InputError(f"{files.label(path)} does not exist", at, files.case_hint(path) or hint)

    def base_for(self, path: str) -> str | None:
        """The shortest start of a URL's path whose removal leaves the name of a file in the root."""
        slashes = (at for at, char in enumerate(path) if char == "/")
        return next((path[: at + 1] for at in slashes if self.locate(path[at:])), None)

    def names_in(self, folder_key: str) -> set[str]:
        return {name.rstrip("/") for folder, _ in self._places(folder_key) for name in self.inputs.entries(folder)}

    def walk(self, folder_key: str, depth: int = _DEEPEST_WALKED) -> Iterator[str]:
        """The keys of the files under a folder, without hidden ones, packages, or what links lead to."""
        for start, _ in self._places(folder_key):
            pending, count = [(start, folder_key)], 0
            while pending and count < _MOST_WALKED:
                folder, prefix = pending.pop()
                count += 1
                for name in self.inputs.entries(folder):
                    if name.startswith(".") or name == "node_modules/":
                        continue
                    if not name.endswith("/"):
                        yield prefix + name
                    elif prefix.count("/") - folder_key.count("/") + 1 < depth:
                        pending.append((folder / name, prefix + name))
