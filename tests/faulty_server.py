"""An MCP server with one of each wiring fault. Its lists come an item to a page."""

import base64
import sys

import anyio
import uvicorn
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

MIME_TYPE = "text/html;profile=mcp-app"
PAGE = "<!doctype html><script>fetch('https://api.example/')</script>"
DECLARED = {"ui": {"csp": {"connectDomains": ["https://api.example"]}}}
TOOLS = {
    "fine": {"resourceUri": "ui://t/fine"},
    "unlisted": {"resourceUri": "ui://t/unlisted"},
    "misspelt": {"resourceUri": "ui://t/Fine"},
    "scheme": {"resourceUri": "https://t.example/page"},
    "csp": {"resourceUri": "ui://t/fine", **DECLARED["ui"]},
    "visibility": {"resourceUri": "ui://t/fine", "visibility": ["user"]},
    "mime": {"resourceUri": "ui://t/mime"},
}
CONTENTS = {
    "ui://t/fine": {"text": PAGE, "_meta": DECLARED},
    "ui://t/unlisted": {"text": PAGE, "_meta": DECLARED},
    "https://t.example/page": {"text": PAGE, "_meta": DECLARED},
    "ui://t/mime": {"text": PAGE, "_meta": DECLARED, "mimeType": "text/html"},
    "ui://t/listing": {"text": PAGE},
    "ui://t/blob": {"blob": base64.b64encode(PAGE.encode()).decode(), "_meta": {"ui": {"prefersBorder": True}}},
}
LISTED = [uri for uri in CONTENTS if uri != "ui://t/unlisted"]


def one_page(items, params):
    index = int(params.cursor) if params and params.cursor else 0
    return items[index], str(index + 1) if index + 1 < len(items) else None


async def list_tools(context, params):
    name, cursor = one_page(list(TOOLS), params)
    advertised = "io.modelcontextprotocol/ui" in (context.session.client_capabilities.extensions or {})
    tool = {"name": name, "inputSchema": {"type": "object"}, "_meta": {"ui": TOOLS[name]} if advertised else {}}
    return types.ListToolsResult.model_validate({"tools": [tool], "nextCursor": cursor})


async def list_resources(context, params):
    uri, cursor = one_page(LISTED, params)
    entry = {"uri": uri, "name": uri, "mimeType": MIME_TYPE, "_meta": DECLARED}
    return types.ListResourcesResult.model_validate({"resources": [entry], "nextCursor": cursor})


async def read_resource(context, params):
    if params.uri not in CONTENTS:
        credentials = context.request.headers.get("authorization") if context.request else ""
        raise MCPError(-32602, f"Unknown resource for {credentials}")
    item = {"uri": params.uri, "mimeType": MIME_TYPE, **CONTENTS[params.uri]}
    return types.ReadResourceResult.model_validate({"contents": [item]})


server = Server("faulty", on_list_tools=list_tools, on_list_resources=list_resources, on_read_resource=read_resource)


async def over_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    if len(sys.argv) == 1:
        anyio.run(over_stdio)
    else:
        app = server.streamable_http_app(stateless_http=sys.argv[2] == "stateless")
        uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="critical")
