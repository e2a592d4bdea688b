"""Rules about how a server ties its tools to its UI resources."""

from collections.abc import Iterator
from typing import NamedTuple

from ..errors import closest
from ..findings import Severity
from ..protocol import MIME_TYPE, OPENAI_MIME_TYPE
from ..publication import OPENAI_TEMPLATE, Item, Resource
from ..source import shorten
from .context import Settings
from .registry import Problem, rule


class Server(NamedTuple):
    tools: list[Item]
    listed: dict[str, Item]
    resources: dict[str, Resource]
    unreadable: dict[str, str]
    """The server's error for each URI that it would not read."""
    settings: Settings

    @property
    def hosts_without_openai_keys(self) -> tuple[str, ...]:
        return tuple(host.name for host in self.settings.chosen if not host.reads_openai_keys)


@rule("missing-resource", Severity.ERROR, "server")
def missing_resource(server: Server) -> Iterator[Problem]:
    """A tool's `resourceUri` matches no resource, or a listed UI resource cannot be read.

    The host reads exactly that URI, so a different case or a trailing slash gives a blank frame.
    """
    named = {uri: tool.span(*path) for tool in server.tools for path, uri in reversed(tool.views.items())}
    for uri, error in server.unreadable.items():
        if uri in server.listed:
            fix = "mend the code that reads it"
        elif match := closest(uri, server.resources):
            fix = f"write {match}"
        else:
            fix = "register a resource at exactly this URI"
        span = named.get(uri) or server.listed[uri].span("uri")
        why = f"the server says: {shorten(error, 300)}"
        yield Problem(f"the resource {shorten(uri)} cannot be read", span, fix, why)


@rule("resource-scheme", Severity.ERROR, "server")
def resource_scheme(server: Server) -> Iterator[Problem]:
    """A tool's `resourceUri` does not start with `ui://`.

    Hosts render only `ui://` resources.
    """
    for tool in server.tools:
        if tool.resource_uri is not None and not tool.resource_uri.startswith("ui://"):
            message = f"{shorten(tool.resource_uri)} is not a ui:// URI"
            yield Problem(message, tool.span(*next(iter(tool.views))), "publish the page at ui://NAME/app.html")


@rule("resource-mime-type", Severity.ERROR, "server")
def resource_mime_type(server: Server) -> Iterator[Problem]:
    """A UI resource is not served as `text/html;profile=mcp-app`.

    Hosts render no other type. The `mcp` package's plain decorator serves `text/plain` unless told otherwise.
    ChatGPT also renders its older `text/html+skybridge`, so under `chatgpt` that is a warning.
    """
    for uri, resource in server.resources.items():
        served, span = resource.content.get("mimeType"), resource.content.span("mimeType")
        message = f"{shorten(uri)} is served as {shorten(str(served))}" if served else f"{shorten(uri)} has no type"
        fix = f"set its MIME type to {MIME_TYPE}"
        if served == OPENAI_MIME_TYPE:
            refusing = server.hosts_without_openai_keys
            why = "only ChatGPT renders this older type, and it renders the standard one too"
            yield Problem(message, span, fix, why, None if refusing else Severity.WARNING, hosts=refusing)
        elif served != MIME_TYPE:
            yield Problem(message, span, fix, "hosts render no other type")


@rule("resource-not-html", Severity.ERROR, "server")
def resource_not_html(server: Server) -> Iterator[Problem]:
    """A UI resource is empty, or holds something other than HTML.

    The Python SDKs turn a dict or a list that a resource function returns into JSON, and the host shows that as text.
    """
    for uri, resource in server.resources.items():
        if not resource.is_html:
            start = " ".join(resource.text.data[:200].decode(errors="replace").split())
            yield Problem(
                f"{shorten(uri)} is {'not HTML' if start else 'empty'}",
                resource.content.span("uri"),
                "return the page itself, as one string, from the resource",
                start and f"it begins {shorten(start, 60)}",
            )


@rule("openai-only-tool", Severity.ERROR, "server")
def openai_only_tool(server: Server) -> Iterator[Problem]:
    """A tool names its view only in `openai/outputTemplate`.

    Only ChatGPT reads that key, so other hosts show no view. ChatGPT reads `ui.resourceUri` too.
    """
    for tool in server.tools:
        if list(tool.views) == [("_meta", OPENAI_TEMPLATE)] and server.hosts_without_openai_keys:
            yield Problem(
                f"the tool {shorten(tool.name)} will open no view",
                tool.span("_meta", OPENAI_TEMPLATE),
                f'add "ui": {{"resourceUri": "{tool.resource_uri}"}} to its _meta',
                f"only ChatGPT reads {OPENAI_TEMPLATE}",
                hosts=server.hosts_without_openai_keys,
            )


@rule("unopened-view", Severity.WARNING, "server")
def unopened_view(server: Server) -> Iterator[Problem]:
    """No tool opens a UI resource.

    A host shows a view only when a tool that names it in `_meta.ui.resourceUri` is called.
    """
    named = {uri for tool in server.tools for uri in tool.views.values()}
    # A misspelt URI is already reported, with this view as its fix.
    meant = {closest(uri, server.resources) for uri in server.unreadable}
    for uri, resource in server.resources.items():
        if uri not in named and uri not in meant and resource.is_html:
            yield Problem(
                f"no tool opens {shorten(uri)}",
                resource.content.span("uri"),
                f'give the tool that should show it the _meta {{"ui": {{"resourceUri": "{uri}"}}}}',
                "a host shows a view only for a tool that names it",
            )


def _declared(item: Item, key: str) -> set[str]:
    """What `ui.csp` or `ui.permissions` asks for, in a form that can be compared."""
    table = item.ui.get(key) or {}
    if not isinstance(table, dict):
        return {repr(table)}
    entries = {name: value if isinstance(value, list) else [value] for name, value in table.items()}
    return {f"{name} {entry}" for name, listed in entries.items() for entry in listed if entry is not None}


@rule("metadata-on-tool", Severity.ERROR, "server")
def metadata_on_tool(server: Server) -> Iterator[Problem]:
    """A tool's metadata declares origins or permissions.

    Hosts read them only from the resource, so on a tool they declare nothing. It is a warning when the resource
    declares them as well.
    """
    for tool in server.tools:
        resource = server.resources.get(tool.resource_uri or "")
        for key in ("csp", "permissions"):
            if declared := _declared(tool, key):
                is_copy = resource is not None and declared <= _declared(resource.declaration, key)
                yield Problem(
                    f"ui.{key} is on the tool {shorten(tool.name)}",
                    tool.span("_meta", "ui", key),
                    "remove it" if is_copy else "move it to the _meta of the resource's content item",
                    "hosts read it only from the resource",
                    Severity.WARNING if is_copy else None,
                )


@rule("metadata-on-listing", Severity.WARNING, "server")
def metadata_on_listing(server: Server) -> Iterator[Problem]:
    """A resource's `_meta.ui` is in `resources/list` but not in what `resources/read` returns.

    Claude falls back to the listing; the stable spec and VS Code do not. It is an error when a host
    named with `--host` does not, and origins or permissions would be lost. `fastmcp` 2 puts `meta=` only on the
    listing, and mcpfold's `register` mends that.
    """
    blind = tuple(host.name for host in server.settings.chosen if not host.reads_listing)
    for uri, resource in server.resources.items():
        holder = resource.declaration
        if holder is resource.listing and blind:
            is_lost = server.settings.hosts and (_declared(holder, "csp") or _declared(holder, "permissions"))
            is_fastmcp_2 = "_fastmcp" in holder.meta
            yield Problem(
                f"the metadata of {shorten(uri)} is only on its listing",
                holder.span("_meta", "ui"),
                "upgrade to fastmcp 3, or publish the page with mcpfold's register"
                if is_fastmcp_2
                else "return the same _meta on the content item",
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
            message = f"the visibility of {shorten(tool.name)} is {shorten(repr(visibility))}"
            yield Problem(
                message, tool.span("_meta", "ui", "visibility"), 'write ["model"], ["app"] or ["model", "app"]'
            )
