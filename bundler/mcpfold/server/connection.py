"""A blocking session with an MCP server, on the official client."""

import json
import logging
import math
import os
import shlex
import signal
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from mcpfold_lint.protocol import EXTENSION, MIME_TYPE
from mcpfold_lint.source import shorten

from ..errors import InputError, RemoteError, ToolError

try:
    import anyio
    import httpx2
    from anyio.abc import TaskStatus
    from anyio.from_thread import BlockingPortal, start_blocking_portal
    from mcp import Client, MCPError, StdioServerParameters
    from mcp.client import advertise
    from mcp.client.stdio import stdio_client
    from mcp.client.streamable_http import streamable_http_client
except ImportError:
    raise ToolError(
        "talking to a server needs the mcp package", hint="Install mcpfold with its [server] extra."
    ) from None

_MOST_PAGES = 1_000
_SHORTEST_SECRET = 8
_METHOD_NOT_FOUND = -32601
_CONNECTION_CLOSED = -32000
Json = dict[str, Any]


class Refusal(RemoteError):
    """The server answered a request with an error."""

    code = 0


class Endpoint(NamedTuple):
    url: str | None
    command: str | None
    headers: dict[str, str]
    seconds: float

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> "Endpoint":
        url, command = flags["server"], flags["stdio"]
        if url and command:
            raise InputError("give --server or --stdio, not both")
        if url and not url.lower().startswith(("http://", "https://")):
            raise InputError("--server needs an http:// or https:// URL")
        if flags["headers"] and not url:
            raise InputError("--header applies only to --server")
        pairs = [header.partition(":") for header in flags["headers"]]
        if not all(
            name.strip() and colon and (name + value).isascii() and (name + value).isprintable()
            for name, colon, value in pairs
        ):
            raise InputError("write each --header as 'Name: value', in ASCII")
        return cls(url, command, {name.strip(): value.strip() for name, _, value in pairs}, flags["timeout"])

    def scrub(self, text: str, shortest: int = 1) -> str:
        """A server may echo the credentials that it was sent."""
        secrets = {part for value in self.headers.values() for part in (value, value.rpartition(" ")[2])}
        for secret in sorted(secrets, key=len):
            text = text.replace(secret, "x" * len(secret)) if len(secret) >= shortest else text
        return text


def _cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _launch_words(command: str, pid_file: Path) -> list[str]:
    """The SDK ends the server's process group only if the server lingers, so we note the group to end it ourselves."""
    if sys.platform == "win32":
        return [word.strip('"') for word in shlex.split(command, posix=False)]
    return ["/bin/sh", "-c", 'echo $$ >"$0"; exec "$@"', str(pid_file), *shlex.split(command)]


def _end_group(pid_file: Path) -> None:
    if sys.platform != "win32":
        with suppress(OSError, ValueError):
            os.killpg(int(pid_file.read_text()), signal.SIGKILL)


class Session:
    def __init__(self, endpoint: Endpoint, portal: BlockingPortal, log: IO[str], pid_file: Path) -> None:
        self._pid_file = pid_file
        self.endpoint = endpoint
        self._portal = portal
        self._log = log
        self._status = 0
        try:
            self._client: Client = portal.start_task(self._hold_open)[1]
        except Exception as error:
            raise self._failure(_cause(error)) from None

    async def _note_status(self, response: httpx2.Response) -> None:
        self._status = response.status_code

    async def _hold_open(self, *, task_status: TaskStatus[Client]) -> None:
        url, command, headers, seconds = self.endpoint
        with anyio.fail_after(seconds) as scope:
            async with AsyncExitStack() as stack:
                if url:
                    http = httpx2.AsyncClient(
                        headers=headers, timeout=None, event_hooks={"response": [self._note_status]}
                    )
                    transport = streamable_http_client(url, http_client=await stack.enter_async_context(http))
                else:
                    words = _launch_words(command or "", self._pid_file)
                    parameters = StdioServerParameters(command=words[0], args=words[1:], env=dict(os.environ))
                    transport = stdio_client(parameters, self._log)  # type: ignore[arg-type]
                extension = advertise(EXTENSION, {"mimeTypes": [MIME_TYPE]})
                client = await stack.enter_async_context(Client(transport, extensions=[extension], cache=None))
                scope.deadline = math.inf
                task_status.started(client)
                await anyio.sleep_forever()

    def _failure(self, error: BaseException) -> RemoteError:
        # A command line may hold credentials, so only the program is named.
        name = self.endpoint.url or (self.endpoint.command or "").strip().partition(" ")[0]
        reason = self.endpoint.scrub(str(error)) or type(error).__name__
        hint = ""
        if isinstance(error, TimeoutError):
            reason, hint = (
                f"no answer within {self.endpoint.seconds:g} s",
                "Check that it is an MCP server, or raise --timeout.",
            )
        elif self._status >= 300:
            reason = f"it answered HTTP {self._status}"
            hint = (
                "Pass credentials with --header."
                if self._status in (401, 403)
                else "Check the URL; it often ends in /mcp."
            )
        self._log.seek(0)
        if said := self._log.read().strip().splitlines():
            hint = f"Its last message was: {shorten(said[-1], 300)}"
        return RemoteError(f"cannot talk to the server {shorten(name)}: {shorten(reason, 300)}", hint=hint)

    def _ask(self, request: Callable[[Client], Awaitable[Any]]) -> Json:
        async def within_limit() -> Any:
            with anyio.fail_after(self.endpoint.seconds):
                return await request(self._client)

        try:
            result = self._portal.call(within_limit)
        except Exception as error:
            cause = _cause(error)
            if not isinstance(cause, MCPError) or cause.code == _CONNECTION_CLOSED or self._status >= 500:
                raise self._failure(cause) from None
            refusal = Refusal(self.endpoint.scrub(cause.message))
            refusal.code = cause.code
            raise refusal from None
        return dict(
            json.loads(self.endpoint.scrub(result.model_dump_json(by_alias=True, exclude_none=True), _SHORTEST_SECRET))
        )

    def listing(self, kind: str) -> list[Json]:
        """All the `tools` or `resources`, page by page."""
        items: list[Json] = []
        cursors: list[str | None] = [None]
        while len(cursors) <= _MOST_PAGES and cursors.count(cursors[-1]) == 1:
            try:
                page = self._ask(lambda client: getattr(client, f"list_{kind}")(cursor=cursors[-1]))
            except Refusal as refusal:
                if refusal.code == _METHOD_NOT_FOUND:
                    return items
                raise RemoteError(f"the server would not list its {kind}: {refusal.message}") from None
            items += page[kind]
            if not page.get("nextCursor"):
                return items
            cursors.append(page["nextCursor"])
        raise RemoteError(f"the server's list of {kind} never ends")

    def read(self, uri: str) -> Json:
        return self._ask(lambda client: client.read_resource(uri))

    def call(self, name: str, arguments: Json | None) -> Json:
        return self._ask(lambda client: client.call_tool(name, arguments))


@contextmanager
def connect(endpoint: Endpoint) -> Iterator[Session]:
    # The SDK logs what it cannot parse, tracebacks included; our own message covers it.
    for name in ("mcp", "client"):
        logging.getLogger(name).addHandler(logging.NullHandler())
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        log = stack.enter_context((folder / "stderr").open("w+", errors="replace"))
        stack.callback(_end_group, folder / "pid")
        portal = stack.enter_context(start_blocking_portal())
        stack.callback(portal.call, portal.stop, True)
        yield Session(endpoint, portal, log, folder / "pid")
