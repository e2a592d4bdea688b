"""A server that we start, and that takes one message to a line."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import IO

from ..errors import RemoteError
from ..project_environment import environment_for
from .channel import Channel, Inbox, Json

_SECONDS_TO_EXIT = 1


def _program(name: str, folder: Path, environment: dict[str, str]) -> str:
    found = shutil.which(os.fspath(folder / name) if os.path.dirname(name) else name, path=environment.get("PATH"))
    return found or name


def _start(words: list[str], folder: Path, environment: dict[str, str], log: IO[bytes]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            words,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise RemoteError(
            f"cannot start the server {words[0]}: {getattr(error, 'strerror', error)}",
            hint="The command is run without a shell. Put quotes round a path that has spaces.",
        ) from None


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Gives the server time to tidy up, then ends it and all that it started."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(_SECONDS_TO_EXIT)
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_SECONDS_TO_EXIT)
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextmanager
def open_channel(words: list[str], folder: Path, inbox: Inbox) -> Iterator[Channel]:
    environment = environment_for(folder)
    program = _program(words[0], folder, environment)
    with ExitStack() as stack:
        log = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)), "stderr")
        # Writing has a thread of its own, so that a server that does not read cannot block us past the time limit.
        writer = stack.enter_context(ThreadPoolExecutor(1))
        process = _start([program, *words[1:]], folder, environment, stack.enter_context(log.open("wb")))
        requests, replies = process.stdin, process.stdout
        assert requests and replies
        stack.callback(_stop, process)
        stack.callback(writer.submit, requests.close)

        def write(message: Json) -> None:
            requests.write(json.dumps(message).encode() + b"\n")
            requests.flush()

        def send(message: Json) -> None:
            # The writer refuses work once the channel is closed.
            with suppress(RuntimeError):
                writer.submit(write, message)

        def read() -> None:
            with replies:
                for line in replies:
                    inbox.receive(line, send)
            inbox.end(RemoteError(f"it ended with exit status {process.wait()}"))

        Thread(target=read, daemon=True).start()
        # A command line may hold credentials, so only the program is named. Its path tells which Python it is.
        yield Channel(program, send, lambda: log.read_text("utf-8", "replace"))
