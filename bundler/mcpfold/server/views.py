"""Reads what a server publishes, as a host would. It calls no tool."""

import json
from base64 import b64decode
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from mcpfold_lint import files, limits
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.protocol import MIME_TYPE
from mcpfold_lint.publication import Item, Resource
from mcpfold_lint.rules.context import Settings
from mcpfold_lint.rules.wiring import Server
from mcpfold_lint.source import Source, Span

from ..errors import RemoteError
from ..options import Options
from . import definitions, tracing
from .channel import Json
from .command import words_of
from .project import Project
from .session import Refusal, Session, folder_of
from .spelling import Speller

_SHOWN_KEYS = ("name", "title", "uri", "mimeType", "annotations", "_meta")


@dataclass(frozen=True)
class View:
    """A page that a server publishes."""

    uri: str
    source: Source
    """Its places lead into the project's files, where that is certain."""
    metadata: Metadata
    tools: tuple[Json, ...]
    """The tools that open it."""


def _project(options: Options) -> Project:
    folder = folder_of(options)
    return Project(folder, tuple(folder / word for word in words_of(options.stdio)) if options.stdio else ())


def _item(value: Json, label: str, project: Project, definition: Callable[[], Span | None]) -> Item:
    shown = json.dumps({key: value[key] for key in _SHOWN_KEYS if value.get(key) is not None}, indent=2)
    return Item(value, definitions.traced_json(Source(label, shown.encode()), project, cache(definition)))


def _content_item(session: Session, uri: str, listed: dict[str, Item]) -> Json:
    contents: list[Json] = session.read(uri)["contents"]
    if not contents:
        raise Refusal("it has no contents")
    # Some servers normalise the URI that they are asked for, but hosts look for the exact one.
    if uri not in listed and contents[0]["uri"] in listed:
        raise Refusal(f"it has {contents[0]['uri']}")
    return contents[0]


def _page(uri: str, content: Json, project: Project) -> Source:
    text, blob = content.get("text"), content.get("blob")
    try:
        data = text.encode(errors="replace") if isinstance(text, str) else b64decode(blob or "")
    except (ValueError, TypeError):
        raise RemoteError(f"the blob of {uri} is not valid base64") from None
    limits.enforce(len(data), limits.TOTAL_BYTES, f"the size of {uri}")
    return tracing.traced_page(files.decode(uri, data), project)


def _view_uris(tools: list[Item], listed: dict[str, Item], settings: Settings) -> list[str]:
    """A tool may name a second page for ChatGPT, which is checked only when no other host decides."""
    named = dict.fromkeys(uri for tool in tools for uri in tool.views.values())
    opened = [tool.resource_uri for tool in tools if tool.resource_uri is not None]
    # Beside the pages that tools name, a ui:// resource of another type may be a script or an image for one of them.
    others = [
        uri
        for uri, entry in listed.items()
        if uri not in named and (entry.get("mimeType") == MIME_TYPE or (uri.startswith("ui://") and not named))
    ]
    is_openai_only = all(host.reads_openai_keys for host in settings.chosen)
    return list(dict.fromkeys([*(named if is_openai_only else opened), *others]))


def _views(resources: dict[str, Resource], tools: list[Item], project: Project) -> Iterator[View]:
    openers: dict[str, list[Json]] = {}
    for tool in tools:
        for uri in set(tool.views.values()):
            openers.setdefault(uri, []).append(tool.value)
    for uri, resource in resources.items():
        if resource.is_html:
            metadata = Metadata(resource.declaration.source, spell_fix=Speller(resource, project).fix)
            yield View(uri, resource.text, metadata, tuple(openers.get(uri, ())))


def read_server(session: Session, options: Options, settings: Settings) -> tuple[Server, list[View]]:
    """The server as its rules take it, and those of its UI resources that are pages."""
    project = _project(options)

    def tool(value: Json) -> Item:
        name = value["name"]
        return _item(value, f"tools/{name}", project, partial(definitions.of_tool, name, project))

    def item(value: Json, uri: str, part: str) -> Item:
        return _item(value, f"{uri} ({part})", project, partial(definitions.of_resource, uri, project))

    tools = list(map(tool, session.listing("tools")))
    listed = {entry["uri"]: item(entry, entry["uri"], "listing") for entry in session.listing("resources")}
    resources, unreadable = {}, {}
    for uri in _view_uris(tools, listed, settings):
        try:
            content = _content_item(session, uri, listed)
        except Refusal as refusal:
            unreadable[uri] = refusal.message
        else:
            resources[uri] = Resource(item(content, uri, "content item"), listed.get(uri), _page(uri, content, project))
    if not resources and not unreadable:
        hint = "No tool has _meta.ui.resourceUri, and no resource is ui://."
        raise RemoteError("the server publishes no UI resource", hint=hint)
    return Server(tools, listed, resources, unreadable, settings), list(_views(resources, tools, project))
