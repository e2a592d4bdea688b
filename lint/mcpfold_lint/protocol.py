"""Names that the MCP Apps specification fixes."""

MIME_TYPE = "text/html;profile=mcp-app"
EXTENSION = "io.modelcontextprotocol/ui"
OPENAI_MIME_TYPE = "text/html+skybridge"
"""The type that OpenAI's Apps SDK used before the specification."""
LEGACY = "openai/widgetCSP"
"""The key of `_meta` under which that SDK declared origins."""
