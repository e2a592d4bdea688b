"""Rules about how a server ties its tools to its UI resources."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import json_text
from ..errors import closest
from ..findings import Severity
from ..protocol import MIME_TYPE
from ..source import Source, Span, shorten
from .context import Settings
from .registry import Problem, rule


def _ui(item: dict[str, Any]) -> dict[str, Any]:
    ui = (item.get("_meta") or {}).get("ui")
    return ui if isinstance(ui, dict) else {}


class Item(NamedTuple):
    """A tool, a listing entry or a content item, as the server sent it, and as JSON text to point into."""

    value: dict[str, Any]
    source: Source

    @property
    def ui(self) -> dict[str, Any]:
        return _ui(self.value)

    @property
    def resource_uri(self) -> str | None:
        meta = self.value.get("_meta") or {}
        named = self.ui.get("resourceUri") or meta.get("ui/resourceUri") or meta.get("openai/outputTemplate")
        return None if named is None else str(named)

    def span(self, *path: str) -> Span:
        return json_text.locate(self.source, path)


class Server(NamedTuple):
    tools: list[Item]
    listed: dict[str, Item]
    contents: dict[str, Item]
    """The first item that reading each URI gave."""
    unreadable: dict[str, str]
    """The server's error for each URI that it would not read."""
    settings: Settings


@rule("missing-resource", Severity.ERROR, "server")
def missing_resource(server: Server) -> Iterator[Problem]:
    """A tool's `resourceUri` matches no resource, or a listed UI resource cannot be read.

    The host reads exactly that URI, so a different case or a trailing slash gives a blank frame.
    """
    named = {tool.resource_uri: tool.span("_meta", "ui", "resourceUri") for tool in server.tools}
    for uri, error in server.unreadable.items():
        match = closest(uri, server.contents)
        fix = f"write {match}" if match else "register a resource at exactly this URI"
        span = named.get(uri) or server.listed[uri].span("uri")
        yield Problem(f"the resource {shorten(uri)} cannot be read", span, fix, f"the server says: {shorten(error)}")


@rule("resource-scheme", Severity.ERROR, "server")
def resource_scheme(server: Server) -> Iterator[Problem]:
    """A tool's `resourceUri` does not start with `ui://`.

    Hosts render only `ui://` resources.
    """
    for tool in server.tools:
        if tool.resource_uri is not None and not tool.resource_uri.startswith("ui://"):
            message = f"{shorten(tool.resource_uri)} is not a ui:// URI"
            yield Problem(message, tool.span("_meta", "ui", "resourceUri"), "publish the page at ui://NAME/app.html")


@rule("resource-mime-type", Severity.ERROR, "server")
def resource_mime_type(server: Server) -> Iterator[Problem]:
    """A UI resource is not served as `text/html;profile=mcp-app`.

    Hosts render no other type. The `mcp` package's plain decorator serves `text/plain` unless told otherwise.
    """
    for uri, item in server.contents.items():
        if (served := item.value.get("mimeType")) != MIME_TYPE:
            message = f"{shorten(uri)} is served as {shorten(str(served))}"
            yield Problem(
                message, item.span("mimeType"), f"set its MIME type to {MIME_TYPE}", "hosts render no other type"
            )


@rule("metadata-on-tool", Severity.ERROR, "server")
def metadata_on_tool(server: Server) -> Iterator[Problem]:
    """`csp` or `permissions` is on a tool.

    Hosts read them only from the resource, so on a tool they declare nothing.
    """
    for tool in server.tools:
        for key in ("csp", "permissions"):
            if tool.ui.get(key) is not None:
                message = f"ui.{key} is on the tool {shorten(str(tool.value.get('name')))}"
                fix = "move it to the _meta of the resource's content item"
                yield Problem(message, tool.span("_meta", "ui", key), fix, "hosts read it only from the resource")


@rule("metadata-on-listing", Severity.WARNING, "server")
def metadata_on_listing(server: Server) -> Iterator[Problem]:
    """A resource's `_meta.ui` is in `resources/list` but not in what `resources/read` returns.

    Claude falls back to the listing; the stable spec and VS Code do not. It is an error when a host
    named with `--host` does not, and origins or permissions would be lost.
    """
    for uri, item in server.contents.items():
        listed = server.listed.get(uri)
        blind = tuple(host.name for host in server.settings.chosen if not host.reads_listing)
        if listed and listed.ui and not item.ui and blind:
            is_lost = server.settings.hosts and (listed.ui.get("csp") or listed.ui.get("permissions"))
            yield Problem(
                f"the metadata of {shorten(uri)} is only on its listing",
                listed.span("_meta", "ui"),
                "return the same _meta on the content item",
                "the stable spec and VS Code read it only from the content item",
                Severity.ERROR if is_lost else None,
                hosts=blind,
            )


@rule("tool-visibility", Severity.ERROR, "server")
def tool_visibility(server: Server) -> Iterator[Problem]:
    """A tool's `ui.visibility` is not a list of `"model"` and `"app"`, or is empty.

    With an empty list nobody can call the tool. Leave the key out to allow both.
    """
    for tool in server.tools:
        visibility = tool.ui.get("visibility")
        is_valid = isinstance(visibility, list) and visibility and all(who in ("model", "app") for who in visibility)
        if visibility is not None and not is_valid:
            message = f"the visibility of {shorten(str(tool.value.get('name')))} is {shorten(repr(visibility))}"
            yield Problem(
                message, tool.span("_meta", "ui", "visibility"), 'write ["model"], ["app"] or ["model", "app"]'
            )
