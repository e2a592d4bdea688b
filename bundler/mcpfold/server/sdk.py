"""What differs between the lines of the Python SDKs. mcpfold depends on none, so each is imported by name, and only
once a server object has shown that it is there.
"""

from importlib import import_module
from typing import Any

from ..errors import InputError

_RESOURCE_MODULES = {
    "fastmcp.": "fastmcp.resources",
    "mcp.server.fastmcp.": "mcp.server.fastmcp.resources",
    "mcp.server.mcpserver.": "mcp.server.mcpserver.resources",
    "mcp.server.apps.": "mcp.server.mcpserver.resources",
}


def resource_module(server: Any) -> str | None:
    """The module that has the resource classes of this server's SDK."""
    modules = (f"{ancestor.__module__}." for ancestor in type(server).__mro__)
    return next((_RESOURCE_MODULES[key] for name in modules for key in _RESOURCE_MODULES if name.startswith(key)), None)


def low_level(server: Any) -> Any:
    """The object that speaks the protocol: the server itself, or the one that it wraps."""
    core = getattr(server, "_lowlevel_server", None) or getattr(server, "_mcp_server", server)
    if isinstance(core, type) or not hasattr(core, "create_initialization_options"):
        raise InputError(
            f"cannot talk to a {type(server).__name__}",
            hint="Give a server object of the mcp or fastmcp package, a URL, or a command.",
        )
    return core


def session_message(message: dict[str, Any]) -> Any:
    """A JSON-RPC message as a low-level server reads it from its stream."""
    # mcp 1 has a model for any message, and mcp 2 has a union with an adapter.
    types = import_module("mcp.types")
    adapter = getattr(types, "jsonrpc_message_adapter", None)
    parsed = adapter.validate_python(message) if adapter else types.JSONRPCMessage.model_validate(message)
    return import_module("mcp.shared.message").SessionMessage(parsed)
