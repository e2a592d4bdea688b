"""A server object of a Python SDK. It gets a thread and an event loop of its own, so the caller's loop may be running.

Neither SDK has a public way to give a server a pair of streams, so this uses the attributes that their own in-memory
transports use.
"""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from threading import Thread
from typing import Any

import anyio

from ..errors import RemoteError
from .channel import Channel, Inbox, Json
from .sdk import low_level, session_message

_SECONDS_TO_EXIT = 2


def _first_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


@contextmanager
def open_channel(server: Any, inbox: Inbox) -> Iterator[Channel]:
    core = low_level(server)
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()
    requests, server_input = anyio.create_memory_object_stream[Any](math.inf)
    server_output, replies = anyio.create_memory_object_stream[Any](math.inf)

    def send(message: Json) -> None:
        # The loop refuses work once the server has stopped.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(requests.send_nowait, session_message(message))

    async def deliver() -> None:
        async for reply in replies:
            inbox.receive(reply.message.model_dump_json(by_alias=True, exclude_none=True), send)

    async def serve() -> None:
        # fastmcp enters a server's lifespan outside the low-level server, and mcp inside it.
        async with getattr(server, "_lifespan_manager", nullcontext)(), anyio.create_task_group() as tasks:
            tasks.start_soon(deliver)
            with server_output:
                await core.run(server_input, server_output, core.create_initialization_options())

    def run() -> None:
        try:
            with runner, server_input, server_output, replies:
                runner.run(serve())
        except BaseException as error:
            inbox.end(RemoteError(f"it raised {_first_cause(error)!r}"))

    thread = Thread(target=run, daemon=True)
    thread.start()
    try:
        yield Channel(str(core.name), send)
    finally:
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(requests.close)
        thread.join(_SECONDS_TO_EXIT)
        requests.close()
