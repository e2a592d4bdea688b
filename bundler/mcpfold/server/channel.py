"""What the three ways of reaching a server share. Each sends JSON-RPC messages, and puts what arrives in an inbox."""

import json
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from ..errors import RemoteError

Json = dict[str, Any]
METHOD_NOT_FOUND = -32601
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"


@dataclass(frozen=True)
class Channel:
    name: str
    """What messages call the server."""
    send: Callable[[Json], object]
    """Does not wait for the reply."""
    stderr: Callable[[], str] = lambda: ""
    use_version: Callable[[str], None] = lambda version: None
    """Is told which version of the protocol the handshake settled on."""
    is_stateless: Callable[[], bool] = lambda: False
    """Whether the server has forgotten the handshake by the next request."""


class Inbox:
    """Hands each reply to the thread that waits for it."""

    def __init__(self) -> None:
        self._waiting: dict[str, Future[Json]] = {}
        self.ended: RemoteError | None = None
        """Why no more replies can come."""

    def expect(self, request_id: int) -> Future[Json]:
        reply = self._waiting[str(request_id)] = Future()
        if self.ended:
            self.fail(request_id, self.ended)
        return reply

    def awaits(self, request_id: object) -> bool:
        return str(request_id) in self._waiting

    def receive(self, text: str | bytes, send: Callable[[Json], object]) -> None:
        """Text that is no message is skipped, as hosts skip what a server prints by mistake."""
        try:
            message = json.loads(text)
        except (ValueError, RecursionError):
            return
        if not isinstance(message, dict) or "id" not in message:
            return
        if "method" in message:
            send(_answer_to(message))
        elif reply := self._waiting.pop(str(message["id"]), None):
            reply.set_result(message)

    def fail(self, request_id: object, error: RemoteError) -> None:
        """Does nothing if the request has been answered."""
        if reply := self._waiting.pop(str(request_id), None):
            reply.set_exception(error)

    def end(self, reason: RemoteError) -> None:
        self.ended = reason
        for request_id in list(self._waiting):
            self.fail(request_id, reason)


def _answer_to(request: Json) -> Json:
    """We offer a server nothing, so a ping is the only request of its own that succeeds."""
    refusal = {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}
    return {"jsonrpc": "2.0", "id": request["id"], **({"result": {}} if request["method"] == "ping" else refusal)}
