"""A folded page, with the metadata to publish beside it."""

import copy
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mcpfold_lint.errors import InputError
from mcpfold_lint.findings import Report
from mcpfold_lint.protocol import MIME_TYPE

from . import metadata_file, output
from .errors import OutputError
from .options import StrPath, metadata_beside
from .server import publishing


class EmbeddedFile(NamedTuple):
    path: str
    size: int
    """About how many bytes it adds to the page."""
    reason: str


class Bundle(NamedTuple):
    data: bytes
    """The page in UTF-8."""
    meta: dict[str, Any]
    """The `_meta` to publish."""
    report: Report
    embedded: tuple[EmbeddedFile, ...] = ()
    sources: tuple[str, ...] = ()
    """Every file that was read to make it."""

    def __repr__(self) -> str:
        return f"<Bundle of {len(self.data):,} bytes>"

    @property
    def html(self) -> str:
        return self.data.decode()

    def write(self, path: StrPath) -> None:
        """Write the page, and its `.meta.json` beside it: both, or neither."""
        write_together([(Path(path), self)])

    def contents(self, uri: str) -> dict[str, Any]:
        """The content item to return from `resources/read`."""
        if not uri.startswith("ui://"):
            raise InputError(f"hosts render only ui:// resources, not {uri}")
        return {"uri": uri, "mimeType": MIME_TYPE, "text": self.html, "_meta": copy.deepcopy(self.meta)}

    def register(self, server: Any, uri: str, name: str | None = None) -> None:
        """Publish the page on a server of `mcp` or `fastmcp`, or on `mcp`'s `Apps`."""
        publishing.register(server, partial(self.contents, uri), name)


def write_together(bundles: Sequence[tuple[Path, Bundle]], protected: Iterable[Path] = ()) -> None:
    """Writes every page and its metadata, or none. None may replace an input of any of them, or a protected file."""
    contents: dict[Path, bytes] = {}
    for page, bundle in bundles:
        contents |= {metadata_beside(page): metadata_file.stamped(bundle.meta, bundle.data), page: bundle.data}
    if len({os.path.realpath(path) for path in contents}) < 2 * len(bundles):
        raise OutputError("each app needs an output of its own, and so does its .meta.json")
    inputs = {source for _, bundle in bundles for source in bundle.sources}
    output.refuse_to_overwrite(contents, inputs.union(map(str, protected)))
    for page, bundle in bundles:
        metadata_file.refuse_to_lose(metadata_beside(page), bundle.meta)
    output.write(contents)
