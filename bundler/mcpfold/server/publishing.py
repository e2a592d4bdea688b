"""Publishes a page on a server of either Python SDK, with its metadata on the content item."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from importlib import import_module
from typing import Any

from ..errors import InputError
from .sdk import low_level, resource_module

_served_metadata: ContextVar[dict[str, Any]] = ContextVar("served_metadata")
"""On fastmcp 2, where a read leaves its metadata for the handler that answers the request."""


def _add_metadata_to_replies(server: Any) -> None:
    """fastmcp 2 puts a resource's metadata only on its listing, which most hosts do not read."""
    handlers, request_type = low_level(server).request_handlers, sys.modules["mcp.types"].ReadResourceRequest
    usual = handlers[request_type]

    async def handler(request: Any) -> Any:
        # Each registered page adds a handler round the last, and they all share one dict.
        meta = _served_metadata.get({})
        token = _served_metadata.set(meta)
        try:
            reply = await usual(request)
        finally:
            _served_metadata.reset(token)
        if meta:
            reply.root.contents[0].meta = meta
        return reply

    handlers[request_type] = handler


def _leave_for_the_handler(meta: dict[str, Any]) -> None:
    if (served := _served_metadata.get(None)) is None:
        raise InputError(
            "fastmcp 2 would serve this page without its policy, as it is read through another server",
            hint="Register the page on the server that runs, not on a mounted one, or upgrade to fastmcp 3.",
        )
    served.update(meta)


def register(server: Any, read: Callable[[], dict[str, Any]], name: str | None = None) -> None:
    """`read` gives the content item. It is called now, for the listing, and again whenever a host reads the page."""
    module = resource_module(server)
    if module is None:
        raise InputError(
            f"cannot register on a {type(server).__name__}", hint="Return bundle.contents(uri) from resources/read."
        )
    resource_type = import_module(module).FunctionResource
    if "meta" not in resource_type.model_fields:
        raise InputError(
            "this version of the SDK would serve the page without its policy",
            hint="Upgrade to mcp 1.26 or fastmcp 2.14, or later.",
        )
    is_fastmcp_2 = module == "fastmcp.resources" and sys.modules["fastmcp"].__version__.startswith("2.")

    def serve() -> str:
        item = read()
        # The SDKs copy the resource's metadata to the content item after this returns.
        resource.meta = item["_meta"]
        if is_fastmcp_2:
            _leave_for_the_handler(item["_meta"])
        return str(item["text"])

    first = read()
    uri = first["uri"]
    resource = resource_type(
        fn=serve, uri=uri, name=name or uri.removeprefix("ui://"), mime_type=first["mimeType"], meta=first["_meta"]
    )
    server.add_resource(resource)
    if is_fastmcp_2:
        _add_metadata_to_replies(server)
