"""What the stand-in host says and does to the page."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mcpfold_lint import files, json_text
from mcpfold_lint.errors import Error, InputError

if TYPE_CHECKING:
    from ..server.connection import Endpoint, Session


def _json_object(path: Path | None) -> dict[str, Any] | None:
    if path is None:
        return None
    source = files.decode(files.label(path), files.read(path))
    value = json_text.parse(source)
    if not isinstance(value, dict):
        raise InputError("this must be a JSON object", source.span(0, 1))
    return value


class Script(NamedTuple):
    tool_input: dict[str, Any] | None = None
    tool_result: dict[str, Any] | None = None
    clicks: tuple[str, ...] = ()
    endpoint: Endpoint | None = None
    offline: bool = False
    seconds: float = 20
    browser: str | None = None

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> Script:
        endpoint = None
        if flags["server"] or flags["stdio"] or flags["headers"]:
            from ..server.connection import Endpoint

            endpoint = Endpoint.from_flags(flags)
        tool_input, result = _json_object(flags["tool_input"]), _json_object(flags["tool_result"])
        if tool_input and tool_input.keys() == {"arguments"} and isinstance(tool_input["arguments"], dict):
            tool_input = tool_input["arguments"]
        if result is not None and not isinstance(result.get("content"), list) and "structuredContent" not in result:
            result = {"structuredContent": result}
        clicks, offline = flags.get("clicks", ()), flags.get("offline", False)
        return cls(tool_input, result, clicks, endpoint, offline, flags["timeout"], flags.get("browser"))


class Relay:
    """Passes the app's requests on to the server, if there is one."""

    def __init__(self, session: Session | None) -> None:
        self.session = session

    def answer(self, method: str, params: Mapping[str, Any]) -> dict[str, Any]:
        """The `result` or `error` member of a JSON-RPC response."""
        try:
            return {"result": self._result(method, params)}
        except Error as error:
            return {"error": {"code": -32603, "message": str(error)}}

    def _result(self, method: str, params: Mapping[str, Any]) -> dict[str, Any]:
        if self.session is None:
            absent = "no server is connected; pass --server or --stdio"
            if method == "tools/call":
                return {"content": [{"type": "text", "text": absent}], "isError": True}
            raise Error(absent)
        if method == "resources/read":
            return self.session.read(str(params.get("uri")))
        if method != "tools/call":
            kind = "tools" if method == "tools/list" else "resources"
            return {kind: self.session.listing(kind)}
        for tool in self.session.listing("tools"):
            if tool["name"] == params.get("name") and "app" not in tool.get("_meta", {}).get("ui", {}).get(
                "visibility", ["app"]
            ):
                raise Error(f"the tool {tool['name']} is not visible to apps")
        return self.session.call(str(params.get("name")), params.get("arguments"))


@contextmanager
def relay(script: Script) -> Iterator[Relay]:
    if script.endpoint is None:
        yield Relay(None)
        return
    from ..server.connection import connect

    with connect(script.endpoint) as session:
        yield Relay(session)
