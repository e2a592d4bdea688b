"""The app as a web server would serve it: URLs in, files out, and nothing from outside the root."""

from __future__ import annotations

import os
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote_to_bytes

from mcpfold_lint import files, urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.folded import key_of, url_of
from mcpfold_lint.loads import Kind
from mcpfold_lint.media_types import media_type
from mcpfold_lint.scan.document import Element
from mcpfold_lint.source import Source, Span, unify_newlines

from .inputs import Inputs, digest

if TYPE_CHECKING:
    from ..remote.vendor import Vendor

_MOST_WALKED = 5_000
_DEEPEST_WALKED = 100
_PACKAGE_FOLDER = re.compile(r".*[/\\]node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+(?=[/\\])")


class File(NamedTuple):
    key: str
    """Its name within the page: its path from the root, or its URL if it is remote."""
    url: str
    """What its own relative URLs resolve against."""
    data: bytes
    media_type: str
    path: Path | None = None
    encoding: str = "utf-8"

    @property
    def label(self) -> str:
        return files.label(self.path) if self.path else self.key

    def text(self, encoding: str | None = None, is_css: bool = False) -> Source:
        if not is_css or self.data.isascii():
            return files.decode(self.label, self.data, encoding or self.encoding)
        from tinycss2.bytes import decode_stylesheet_bytes
        from webencodings import lookup

        css = decode_stylesheet_bytes(self.data, None, lookup(encoding or self.encoding))[0]
        return Source(self.label, unify_newlines(css.encode()))


class Site:
    def __init__(self, root: Path, inputs: Inputs, vendor: Vendor | None = None) -> None:
        self.root = root
        self.inputs = inputs
        self.vendor = vendor
        self._root_prefix = os.path.join(root, "")
        self._packages: dict[str, Path] = {}
        self._adopted: dict[str, File] = {}

    def serves(self, url: str) -> bool:
        return url.startswith(urls.OWN_ORIGIN + "/") or bool(self.vendor and self.vendor.covers(url))

    def serves_to(self, referrer: str, url: str) -> bool:
        """As `serves`, but a remote file gets nothing local, nor a public one anything private."""
        if self.vendor and urls.is_web(referrer) and self.vendor.covers(url):
            self.vendor.guard(referrer, url)
        return self.serves(url) and not (urls.is_web(referrer) and not urls.is_web(url))

    def prefetch(self, wanted: Iterable[str | None]) -> None:
        if self.vendor:
            self.vendor.prefetch(url for url in wanted if url and self.vendor.covers(url))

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
        if str(path).startswith(self._root_prefix):
            return "/" + str(path).removeprefix(self._root_prefix).replace(os.sep, "/")
        package = _PACKAGE_FOLDER.match(str(path))
        if package is None:
            return None
        # A package above the root is mounted under a name that says nothing of this machine.
        folder = Path(package[0])
        if package[0] not in self._packages:
            manifest = self.inputs.observe("content", folder / "package.json")
            self._packages[package[0]] = Path(f"/@package/{folder.name}-{manifest[:8]}")
        return self._packages[package[0]].as_posix() + str(path)[package.end() :].replace(os.sep, "/")

    def url_of(self, path: Path) -> str:
        return url_of(self._key_of(path) or f"/@outside/{path.name}")

    def folder_of(self, url: str) -> Path:
        return (self.root / (key_of(url).lstrip("/") + "_")).parent if url.startswith(urls.OWN_ORIGIN) else self.root

    def adopt(self, path: Path) -> File:
        """A file that a module imports, which may lie outside the root."""
        data = self.inputs.read(path)
        key = self._key_of(path) or f"/@outside/{digest(data)[:8]}/{path.name}"
        self._adopted[key] = File(key, url_of(key), data, media_type(url_of(key)), path)
        return self._adopted[key]

    def _places(self, key: str) -> Iterator[tuple[Path, Path]]:
        """The paths that a key may name, each with the folder that it must stay in."""
        for folder, mount in list(self._packages.items()):
            if key.startswith(mount.as_posix() + "/"):
                yield Path(folder, key.removeprefix(mount.as_posix() + "/")), Path(folder)
        yield self.root / key.lstrip("/"), self.root
        yield self.root / "public" / key.lstrip("/"), self.root

    def locate(self, key: str) -> Path | None:
        """The real path of the regular file that a key names, if it is inside the root."""
        for path, boundary in self._places(key) if "\0" not in key and len(key) < 1024 else ():
            kind, real = self.inputs.target(path)
            if kind == "file" and real.is_relative_to(boundary):
                return real
        return None

    def find(self, url: str) -> File | None:
        """A local file, if there is one at this URL."""
        key = key_of(url)
        if key in self._adopted or not url.startswith(urls.OWN_ORIGIN + "/"):
            return self._adopted.get(key)
        path = self.locate(key)
        return File(key, url_of(key), self.inputs.read(path), media_type(url_of(key)), path) if path else None

    def open(self, url: str, at: Span | None, kind: Kind, written: str = "") -> File:
        """A file that the page cannot do without."""
        if self.vendor and not url.startswith(urls.OWN_ORIGIN + "/"):
            return self.vendor.open(url, at, kind)
        if file := self.find(url):
            return file
        path = self.root / key_of(url).lstrip("/")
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
        raise InputError(f"{files.label(path)} does not exist", at, files.case_hint(path) or hint)

    def open_tag(self, url: str, element: Element, attribute: str, kind: Kind) -> File:
        """The file that an element names. A browser would refuse one that fails its `integrity`."""
        at = element.value(attribute).span()
        file = (
            self.decode_data_url(url, at)
            if url.startswith("data:")
            else self.open(url, at, kind, element.get(attribute))
        )
        hashes = re.findall(r"\b(sha(?:256|384|512))-([\w+/-]+)", element.get("integrity"))
        if hashes:
            import hashlib

            strongest = max(name for name, _ in hashes)
            actual = b64encode(hashlib.new(strongest, file.data).digest()).decode()
            wanted = {value.replace("-", "+").replace("_", "/") for name, value in hashes if name == strongest}
            if actual.rstrip("=") not in wanted:
                hint = f"If the change is expected, write {strongest}-{actual}"
                raise InputError(f"{file.label} does not match its integrity", element.value("integrity").span(), hint)
        return file

    def matching(self, glob: str) -> list[str]:
        """The keys that a glob names. A folder names all that is in it; a hidden file has to be named in full."""
        fixed = re.split(r"[*?\[]", glob)[0]
        if fixed == glob and self.inputs.target(self.root / glob)[0] != "folder":
            return ["/" + glob]
        glob = glob.rstrip("/") + "/**" if fixed == glob else glob
        wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
        pieces = re.findall(r"\*\*/?|\[[^\]\\]+\]|.", "/" + glob)
        regex = "".join(wildcards.get(p) or (p.replace("[!", "[^") if len(p) > 2 else re.escape(p)) for p in pieces)
        folder = "/" + re.split(r"[*?\[]", glob)[0].rpartition("/")[0]
        return sorted({key for key in self.walk(folder.rstrip("/") + "/") if re.fullmatch(regex, key)})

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
