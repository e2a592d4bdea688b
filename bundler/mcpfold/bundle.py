"""A folded page, with the metadata to publish beside it."""

import copy
import json
from pathlib import Path
from typing import Any, NamedTuple

from mcpfold_lint.errors import InputError
from mcpfold_lint.findings import Report
from mcpfold_lint.protocol import MIME_TYPE

from . import output
from .options import StrPath, metadata_beside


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
        page = Path(path)
        meta = (json.dumps(self.meta, indent=2) + "\n").encode()
        output.refuse_to_overwrite([page, metadata_beside(page)], self.sources)
        output.refuse_to_lose_declarations(metadata_beside(page), self.meta)
        output.write({metadata_beside(page): meta, page: self.data})

    def contents(self, uri: str) -> dict[str, Any]:
        """The content item to return from `resources/read`."""
        if not uri.startswith("ui://"):
            raise InputError(f"hosts render only ui:// resources, not {uri}")
        return {"uri": uri, "mimeType": MIME_TYPE, "text": self.html, "_meta": copy.deepcopy(self.meta)}

    def register(self, server: Any, uri: str, name: str | None = None) -> None:
        """Publish the page on an `mcp` MCPServer or a `fastmcp` FastMCP."""
        item = self.contents(uri)
        if not callable(getattr(server, "resource", None)):
            raise InputError(
                f"cannot register on a {type(server).__name__}", hint="Return bundle.contents(uri) from resources/read."
            )
        server.resource(uri, name=name or uri.removeprefix("ui://"), mime_type=MIME_TYPE, meta=item["_meta"])(
            lambda: item["text"]
        )
