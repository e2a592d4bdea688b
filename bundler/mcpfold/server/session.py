"""A blocking session with an MCP server. Several threads may ask at once."""

import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from mcpfold_lint.protocol import EXTENSION, MIME_TYPE
from mcpfold_lint.source import shorten

from ..errors import InputError, RemoteError
from ..options import Options
from ..version import __version__
from . import over_stdio
from .channel import METHOD_NOT_FOUND, VERSION_KEY, Channel, Inbox, Json
from .command import words_of

_VERSION = "2025-11-25"
_VERSION_WITHOUT_HANDSHAKE = "2026-07-28"
_CLIENT = {"name": "mcpfold", "version": __version__}
# A server may keep its UI from a client that does not say this.
_CAPABILITIES = {"extensions": {EXTENSION: {"mimeTypes": [MIME_TYPE]}}}
_INTRODUCTION = {
    VERSION_KEY: _VERSION_WITHOUT_HANDSHAKE,
    "io.modelcontextprotocol/clientInfo": _CLIENT,
    "io.modelcontextprotocol/clientCapabilities": _CAPABILITIES,
}
_IDENTIFIERS = {"tools": "name", "resources": "uri"}
_MOST_PAGES = 1_000
_SHORTEST_SECRET = 8
"""In a result, a shorter header value is more likely a common word than an echo."""


class Refusal(RemoteError):
    """The server answered a request with an error."""

    code = 0


@dataclass(frozen=True)
class Session:
    channel: Channel
    inbox: Inbox
    seconds: float
    secrets: tuple[str, ...] = ()
    """The values of the headers, which a server may echo."""
    request_meta: Json = field(default_factory=dict)
    """What each request must carry when there was no handshake."""
    request_ids: Iterator[int] = field(default_factory=lambda: count(1))

    def stderr(self) -> str:
        """All that a command has written there so far."""
        return self.channel.stderr()

    def _masked(self, text: str, shortest: int = 1) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "x" * len(secret)) if len(secret) >= shortest else text
        return text

    def _failure(self, reason: str, hint: str = "") -> RemoteError:
        if said := self.stderr().strip().splitlines():
            hint = f"Its last message was: {shorten(said[-1], 300)}"
        reason = shorten(self._masked(reason), 300)
        return RemoteError(f"cannot talk to the server {shorten(self.channel.name, 300)}: {reason}", hint=hint)

    def notify(self, method: str) -> None:
        self.channel.send({"jsonrpc": "2.0", "method": method})

    def request(self, method: str, params: Json | None = None, seconds: float | None = None) -> Json:
        """Raises `Refusal` if the server answers with an error, and another `RemoteError` if it does not answer."""
        request_id, params, seconds = next(self.request_ids), dict(params or {}), seconds or self.seconds
        if self.request_meta:
            params["_meta"] = params.get("_meta", {}) | self.request_meta
        awaited = self.inbox.expect(request_id)
        self.channel.send({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        try:
            reply = awaited.result(seconds)
        except TimeoutError:
            hint = "Check that it is an MCP server, or raise --timeout."
            raise self._failure(f"no answer within {seconds:g} s", hint) from None
        except RemoteError as error:
            raise self._failure(error.message, error.hint) from None
        if isinstance(refused := reply.get("error"), dict):
            refusal = Refusal(self._masked(str(refused.get("message"))))
            refusal.code = refused.get("code", 0)
            raise refusal
        if not isinstance(result := reply.get("result"), dict):
            raise self._failure(f"its answer to {method} has no result")
        return dict(json.loads(self._masked(json.dumps(result), _SHORTEST_SECRET))) if self.secrets else result

    def _objects(self, result: Json, key: str, identifier: str) -> list[Json]:
        """A list in a result, checked as far as a host's client would before using it."""
        items: Any = result.get(key)
        if not isinstance(items, list) or not all(
            isinstance(item, dict) and isinstance(item.get(identifier), str) for item in items
        ):
            raise self._failure(f"its {key} are not a list of objects that each have a {identifier}")
        return items

    def listing(self, kind: str) -> list[Json]:
        """All the `tools` or `resources`, page by page."""
        items: list[Json] = []
        cursors: list[str] = []
        while len(cursors) < _MOST_PAGES:
            try:
                page = self.request(f"{kind}/list", {"cursor": cursors[-1]} if cursors else None)
            except Refusal as refusal:
                if refusal.code == METHOD_NOT_FOUND:
                    return items
                raise RemoteError(f"the server would not list its {kind}: {refusal.message}") from None
            items += self._objects(page, kind, _IDENTIFIERS[kind])
            # An empty string is a cursor like any other.
            if page.get("nextCursor") is None:
                return items
            if page["nextCursor"] in cursors:
                break
            cursors.append(page["nextCursor"])
        raise RemoteError(f"the server's list of {kind} never ends", hint="Leave nextCursor out of the last page.")

    def read(self, uri: str) -> Json:
        result = self.request("resources/read", {"uri": uri})
        self._objects(result, "contents", "uri")
        return result

    def call(self, name: str, arguments: Json | None) -> Json:
        return self.request("tools/call", {"name": name, "arguments": arguments or {}})


def _is_understood(session: Session) -> bool:
    try:
        return _VERSION_WITHOUT_HANDSHAKE in session.request("server/discover").get("supportedVersions", ())
    except RemoteError:
        return False


def introduced(session: Session) -> Session:
    """Makes the handshake. If the server is too new to have one, or forgets it, each request introduces us instead."""
    greeting = {"protocolVersion": _VERSION, "capabilities": _CAPABILITIES, "clientInfo": _CLIENT}
    without_handshake = replace(session, request_meta=_INTRODUCTION)
    try:
        version = session.request("initialize", greeting).get("protocolVersion", _VERSION)
    except Refusal as refusal:
        if _is_understood(without_handshake):
            return without_handshake
        raise RemoteError(f"the server refused the handshake: {shorten(refusal.message, 300)}") from None
    session.channel.use_version(str(version))
    session.notify("notifications/initialized")
    return without_handshake if session.channel.is_stateless() and _is_understood(without_handshake) else session


def _parsed_headers(lines: Sequence[str]) -> dict[str, str]:
    pairs = [line.partition(":") for line in lines]
    if not all(name.strip() and colon for name, colon, _ in pairs) or not all(
        line.isascii() and line.isprintable() for line in lines
    ):
        raise InputError("write each --header as 'Name: value', in ASCII")
    return {name.strip().lower(): value.strip() for name, _, value in pairs}


def _channel(options: Options, headers: dict[str, str], inbox: Inbox) -> AbstractContextManager[Channel]:
    server, command = options.server, options.stdio
    if server is not None and command is not None:
        raise InputError("give --server or --stdio, not both")
    if headers and not isinstance(server, str):
        raise InputError("--header applies only to --server")
    if command is not None:
        return over_stdio.open_channel(words_of(command), folder_of(options), inbox)
    # These load an HTTP client and an event loop, which a command does without.
    from . import in_process, over_http

    if not isinstance(server, str):
        return in_process.open_channel(server, inbox)
    if not server.lower().startswith(("http://", "https://")):
        raise InputError("--server needs an http:// or https:// URL")
    return over_http.open_channel(server, headers, options.timeout, inbox)


def folder_of(options: Options) -> Path:
    return Path(options.server_folder or "").absolute()


@contextmanager
def start(options: Options) -> Iterator[Session]:
    """Does not wait for the server. The session must be `introduced` before it is used."""
    headers, inbox = _parsed_headers(options.headers), Inbox()
    # The token of `Bearer TOKEN` comes before the whole value, so that a message still shows the scheme.
    secrets = sorted({part for value in headers.values() for part in (value, value.rpartition(" ")[2])}, key=len)
    with _channel(options, headers, inbox) as channel:
        yield Session(channel, inbox, options.timeout, tuple(secrets))


@contextmanager
def connect(options: Options) -> Iterator[Session]:
    with start(options) as session:
        yield introduced(session)
