"""Checks what a server publishes, as a host would receive it. It calls no tool."""

import json
from base64 import b64decode
from typing import Any

from mcpfold_lint import files, gate
from mcpfold_lint.findings import Report
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.protocol import MIME_TYPE
from mcpfold_lint.rules.wiring import Item, Server
from mcpfold_lint.source import Source

from .. import judge
from ..errors import RemoteError
from ..options import Options
from ..site.inputs import Inputs
from .connection import Endpoint, Refusal, connect


def _item(value: dict[str, Any], label: str) -> Item:
    shown = {key: part for key, part in value.items() if key in ("name", "uri", "mimeType", "_meta")}
    return Item(value, Source(label, json.dumps(shown, indent=2).encode()))


def _page_report(uri: str, server: Server, options: Options) -> Report:
    item, listed = server.contents[uri], server.listed.get(uri)
    try:
        text = (
            item.value["text"]
            if "text" in item.value
            else files.decode(uri, b64decode(item.value["blob"])).data.decode()
        )
    except ValueError:
        raise RemoteError(f"the blob of {uri} is not valid base64") from None
    # The whole `ui` object comes from one place; nothing is merged.
    holder = listed if listed and listed.ui and not item.ui else item
    return judge.check_text(text, uri, options, Metadata(holder.source))


def audit(endpoint: Endpoint, options: Options) -> tuple[Report, int]:
    """The findings, and the number of UI resources."""
    settings = judge.settings_of(options, Inputs())
    with connect(endpoint) as session:
        tools = [_item(tool, f"tools/{tool['name']}") for tool in session.listing("tools")]
        listed = {entry["uri"]: _item(entry, f"{entry['uri']} (listing)") for entry in session.listing("resources")}
        server = Server(tools, listed, {}, {}, settings)
        named = [tool.resource_uri for tool in tools if tool.resource_uri is not None]
        # A ui:// resource that no tool names may be a script or an image for another.
        pages = [
            uri
            for uri, entry in listed.items()
            if entry.value.get("mimeType") == MIME_TYPE or (uri.startswith("ui://") and not named)
        ]
        for uri in dict.fromkeys([*named, *pages]):
            try:
                contents = session.read(uri)["contents"]
                # Some servers normalise the URI that they are asked for; hosts look for the exact one.
                if not contents or (uri not in listed and contents[0]["uri"] != uri and contents[0]["uri"] in listed):
                    raise Refusal(f"it has {contents[0]['uri']}" if contents else "it has no contents")
                server.contents[uri] = _item(contents[0], f"{uri} (content item)")
            except Refusal as refusal:
                server.unreadable[uri] = refusal.message
    wiring = gate.report(gate.problems(server, "server"), settings)
    if not server.contents and not wiring.findings:
        raise RemoteError(
            "the server publishes no UI resource", hint="No tool has _meta.ui.resourceUri, and no resource is ui://."
        )
    return Report.combine([wiring, *(_page_report(uri, server, options) for uri in server.contents)]), len(
        server.contents
    )
