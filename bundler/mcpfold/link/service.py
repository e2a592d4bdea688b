"""Talks to the esbuild program over its service protocol.

The protocol belongs to the exact version that we ship. It keeps file names out of the command line,
needs no temporary files, lets Python act as a plugin, and the program exits when our end closes.
"""

import os
import struct
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from ..errors import ToolError
from ..site.inputs import Inputs
from ..version import ESBUILD_VERSION

PROGRAM = Path(__file__).with_name("bin") / ("esbuild.exe" if sys.platform == "win32" else "esbuild")
Message = dict[str, Any]
Reply = Callable[[Message], None]
Serve = Callable[[Message, Reply], None]
ONE_BUILD: Message = {"command": "build", "key": 0, "context": False}
_PIPE_BYTES = 1 << 16
_NUMBER = struct.Struct("<I")
_NULL, _BOOLEAN, _INTEGER, _STRING, _BYTES, _LIST, _MAP = (bytes([tag]) for tag in range(7))


def _encode(value: Any, out: list[bytes]) -> None:
    if isinstance(value, str | bytes):
        data = value if isinstance(value, bytes) else value.encode(errors="surrogateescape")
        out += (_BYTES if data is value else _STRING, _NUMBER.pack(len(data)), data)
    elif isinstance(value, dict):
        out += (_MAP, _NUMBER.pack(len(value)))
        for key, item in value.items():
            out += (_NUMBER.pack(len(key)), key.encode())
            _encode(item, out)
    elif isinstance(value, list):
        out += (_LIST, _NUMBER.pack(len(value)))
        for item in value:
            _encode(item, out)
    elif isinstance(value, bool):
        out += (_BOOLEAN, bytes([value]))
    else:
        out += (_NULL,) if value is None else (_INTEGER, struct.pack("<i", value))


def _decode(packet: bytes, at: int) -> tuple[Any, int]:
    tag = packet[at : at + 1]
    if tag in (_NULL, _BOOLEAN):
        return (None, at + 1) if tag == _NULL else (bool(packet[at + 1]), at + 2)
    number, at = _NUMBER.unpack_from(packet, at + 1)[0], at + 5
    if tag == _INTEGER:
        return number, at
    if tag in (_STRING, _BYTES):
        data = packet[at : at + number]
        return data if tag == _BYTES else data.decode(errors="surrogateescape"), at + number
    items: dict[str | int, Any] = {}
    for index in range(number):
        key: str | int = index
        if tag == _MAP:
            end = at + 4 + _NUMBER.unpack_from(packet, at)[0]
            key, at = packet[at + 4 : end].decode(), end
        items[key], at = _decode(packet, at)
    return items if tag == _MAP else list(items.values()), at


class Service:
    """One esbuild process, started on first use. Requests may overlap: `send` now, `wait` later."""

    heap_growth = "off"
    """Go's `GOGC`. A process that serves one build need not collect garbage until memory is at stake."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._answers: dict[int, Message] = {}
        self._questions: deque[tuple[Message, Reply]] = deque()
        self._sent = 0
        self._greeted = False
        self._writing = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the process. Another request would start a new one."""
        process, self._process, self._greeted = self._process, None, False
        self._answers.clear()
        self._questions.clear()
        if process:
            process.kill()
            with suppress(OSError):
                process.__exit__(None, None, None)

    def kill(self) -> None:
        """From any thread. The one that waits for an answer gets a `ToolError`."""
        if process := self._process:
            process.kill()

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            # Go collects without pause once what is in use nears the limit, so the limit is well above a large app's.
            collection = {"GOGC": self.heap_growth, "GOMEMLIMIT": "2GiB"}
            pipe, command = subprocess.PIPE, [str(PROGRAM), f"--service={ESBUILD_VERSION}"]
            try:
                self._process = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=os.environ | collection
                )
            except OSError as error:
                raise ToolError(f"cannot start esbuild: {error.strerror}", hint="Reinstall mcpfold.") from None
        return self._process

    def _write(self, process: subprocess.Popen[bytes], header: int, message: Message) -> None:
        parts = [_NUMBER.pack(header)]
        _encode(message, parts)
        assert process.stdin is not None
        # A closed pipe shows up as the end of the output.
        with self._writing, suppress(OSError, ValueError):
            process.stdin.writelines([_NUMBER.pack(sum(map(len, parts))), *parts])
            process.stdin.flush()

    def _read(self) -> bytes:
        stream = self._process and self._process.stdout
        header = stream.read(4) if stream else b""
        size = _NUMBER.unpack(header)[0] if len(header) == 4 else -1
        packet = stream.read(max(size, 0)) if stream else b""
        if len(packet) != size:
            self.close()
            hint = "It was killed, or ran out of memory on a script that is too large or too deeply nested."
            raise ToolError("esbuild stopped before it finished", hint=hint)
        return packet

    def send(self, message: Message) -> int:
        self._sent += 1
        write = partial(self._write, self.start(), self._sent << 1, message)
        # esbuild takes in a large script slowly, and we have work to do meanwhile.
        if len(message.get("input", b"")) > _PIPE_BYTES:
            threading.Thread(target=write, daemon=True).start()
        else:
            write()
        return self._sent

    def wait(self, ticket: int, serve: Serve | None = None) -> Message:
        """The answer to a request. Meanwhile `serve` is given each question that esbuild asks."""
        if not self._greeted:
            self._read()
            self._greeted = True
        while ticket not in self._answers:
            if serve and self._questions:
                serve(*self._questions.popleft())
                continue
            packet = self._read()
            header, message = _NUMBER.unpack_from(packet)[0], _decode(packet, 4)[0]
            if header & 1:
                self._answers[header >> 1] = message
            else:
                self._questions.append((message, partial(self._write, self.start(), header | 1)))
        answer = self._answers.pop(ticket)
        if "error" in answer:
            raise ToolError(f"esbuild: {answer['error']}")
        return answer

    def transform(self, code: bytes, *flags: str) -> int:
        options = ["--log-level=silent", "--charset=utf8", *flags]
        return self.send({"command": "transform", "flags": options, "inputFS": False, "input": code})

    def build(self, request: Message, serve: Serve, inputs: Inputs) -> Message:
        """Runs the bundler. `serve` answers for the plugin that the request describes, and reads through `inputs`."""
        return self.run_bundler(ONE_BUILD | request, serve)

    def run_bundler(self, command: Message, serve: Serve) -> Message:
        ends: list[Message] = []

        def serve_all(question: Message, reply: Reply) -> None:
            if question["command"] == "on-end":
                ends.append(question)
            if question["command"] in ("on-start", "on-end"):
                reply({"errors": [], "warnings": []})
            else:
                serve(question, reply)

        try:
            answer = self.wait(self.send(command), serve_all)
        except BaseException:
            # esbuild would wait for ever for the answers that it is owed.
            self.close()
            raise
        # A context hands over its output when it reports the end of the build.
        return ends[0] if ends else answer
