"""What an MCP server publishes, as the rules about servers are given it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from . import json_text
from .source import Source, Span

OPENAI_TEMPLATE = "openai/outputTemplate"


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


@dataclass(frozen=True)
class Item:
    """A tool, a listing entry or a content item, as the server sent it, and as JSON text to point into."""

    value: dict[str, Any]
    source: Source

    @property
    def name(self) -> str:
        return str(self.value.get("name"))

    @property
    def meta(self) -> dict[str, Any]:
        return _object(self.value.get("_meta"))

    @property
    def ui(self) -> dict[str, Any]:
        return _object(self.meta.get("ui"))

    @cached_property
    def views(self) -> dict[tuple[str, ...], str]:
        """Each URI that a tool names, by the path of its key. The standard key comes first."""
        paths = [("_meta", "ui", "resourceUri"), ("_meta", "ui/resourceUri"), ("_meta", OPENAI_TEMPLATE)]
        return {path: str(self.get(*path)) for path in paths if self.get(*path) is not None}

    @property
    def resource_uri(self) -> str | None:
        return next(iter(self.views.values()), None)

    def is_visible_to(self, caller: str) -> bool:
        visibility = self.ui.get("visibility")
        return not isinstance(visibility, list) or caller in visibility

    def get(self, *path: str) -> Any:
        value: Any = self.value
        for key in path:
            value = _object(value).get(key)
        return value

    def span(self, *path: str) -> Span:
        return json_text.locate(self.source, path)


class Resource(NamedTuple):
    """A UI resource that could be read."""

    content: Item
    """The first item that reading it gave."""
    listing: Item | None
    text: Source

    @property
    def declaration(self) -> Item:
        """The item whose `_meta` counts. The whole `ui` object comes from one place; nothing is merged."""
        return self.listing if self.listing and self.listing.ui and not self.content.ui else self.content

    @property
    def is_html(self) -> bool:
        """It has a tag, and is not data that quotes one, such as JSON or what Python prints for bytes."""
        data = self.text.data
        is_data = re.match(rb"""\s*([{\[]|b?["'])""", data) or b"\0" in data[:1024]
        return not is_data and bool(re.search(rb"<[a-zA-Z!]", data))
