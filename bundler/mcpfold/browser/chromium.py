"""Starts the browser, talks to its tabs, and leaves nothing of it behind."""

import asyncio
import json
import logging
import os
import signal
import sys
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from inspect import isawaitable
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, TypeVar

import choreographer
from choreographer.browsers import BrowserClosedError, BrowserFailedError, Chromium
from choreographer.channels import ChannelClosedError, Pipe

from mcpfold_lint.source import shorten

from ..errors import ToolError
from .sample import Json

Result = TypeVar("Result")
START_SECONDS = 60
_PIPE_BYTES = 1 << 16
_FEATURES_OFF = (
    # A page under test may load from a server on this machine, and nobody is there to grant that.
    "LocalNetworkAccessChecks",
    # These use the network by themselves.
    *("MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "Translate", "WebRtcHideLocalIpsWithMdns"),
    # These start processes that a run never uses.
    *("SpareRendererForSitePerProcess", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI"),
)
# choreographer's own flags turn web security off, so only those that name its pipe are kept.
_FLAGS = (
    *("--headless", "--no-startup-window", "--no-first-run", "--no-default-browser-check", "--mute-audio"),
    *("--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"),
    *("--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-default-apps"),
    *("--disable-breakpad", "--disable-dev-shm-usage", "--password-store=basic", "--use-mock-keychain"),
    *("--disable-gpu", "--enable-unsafe-swiftshader", "--hide-scrollbars", "--disable-ipc-flooding-protection"),
    *("--disable-background-timer-throttling", "--disable-renderer-backgrounding"),
    # A sandboxed frame would get a process of its own, where the tab's session cannot see its requests.
    "--disable-site-isolation-trials",
    f"--disable-features={','.join(_FEATURES_OFF)}",
)
# Every connection asks the resolver first, even one to an IP address. Only WebRTC's UDP does not.
_OFFLINE_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    # With nothing to receive, the network service needs no process of its own, which saves starting one.
    "--enable-features=NetworkServiceInProcess2",
)
# The browser wants its pipe on descriptors 3 and 4, and quits when the pipe closes. So even if mcpfold is killed,
# the browser ends, and this shell then removes the profile. Crash dumps and temporary files go there too, the
# latter by a relative path, since one of them is a socket, whose path must be short.
_LAUNCHER = """cd "$0" && TMPDIR=. BREAKPAD_DUMP_LOCATION="$0" "$@" 3<&0 4>&1 </dev/null >/dev/null
rm -rf "$0" || { sleep 1; rm -rf "$0"; }"""

# choreographer logs what we report ourselves, such as a browser that died.
_STDERR = logging.getLogger("browser_proc")
_STDERR.setLevel(logging.DEBUG)
for _logger in (logging.getLogger("choreographer"), _STDERR):
    _logger.addHandler(logging.NullHandler())
    _logger.propagate = False


class Gone(Exception):
    """The browser, or the tab that was asked, is no longer there."""


class _Pipe(Pipe):
    def read_jsons(self, *, blocking: bool = True) -> tuple[list[Any], float]:
        """choreographer's own reader takes quadratic time, and an event can hold a `data:` URL of many megabytes."""
        received = bytearray()
        while not received.endswith(b"\0"):
            chunk = b""
            with suppress(OSError):
                chunk = os.read(self._read_from_browser, _PIPE_BYTES) if self.is_ready() else b""
            if not chunk:
                self.close()
                raise ChannelClosedError
            received += chunk
        messages = received.decode(errors="replace").split("\0")[:-1]
        return list(map(json.loads, messages)), time.perf_counter()


class _Chromium(Chromium):
    def __init__(self, channel: Any, path: Path, flags: Sequence[str]) -> None:
        super().__init__(channel, path)
        self.flags = flags

    def get_cli(self) -> list[str]:
        pipe = [flag for flag in super().get_cli() if flag.startswith("--remote-debugging-")]
        command = [str(self.path), *self.flags, *pipe, f"--user-data-dir={self.tmp_dir.path}"]
        return command if sys.platform == "win32" else ["/bin/sh", "-c", _LAUNCHER, str(self.tmp_dir.path), *command]


def flags(offline: bool) -> list[str]:
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    # Chromium refuses to start as root with its sandbox on.
    return [*_FLAGS, *(_OFFLINE_FLAGS if offline else ()), *(["--no-sandbox"] if is_root else [])]


class Browser(choreographer.Browser):
    def get_tab(self) -> Any:
        """`open` polls until this gives a first tab, but the browser is started with none."""
        return self

    async def _close(self) -> None:
        """The profile is thrown away, so there is nothing that an orderly shutdown should save."""
        if sys.platform == "win32" or await self._is_closed():
            return await super()._close()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.subprocess.pid, signal.SIGKILL)
        self.subprocess.wait()
        self._channel.close()
        return None


async def send(target: Browser | choreographer.Tab, method: str, **params: Any) -> Json:
    """The result of a DevTools command."""
    task = asyncio.current_task()
    try:
        response = await target.send_command(method, params)
    except (asyncio.CancelledError, ChannelClosedError, BrowserClosedError, RuntimeError) as error:
        # choreographer cancels what is waiting when the browser dies, and disguises a real cancellation.
        if task and task.cancelling():
            raise asyncio.CancelledError from None
        raise Gone("the browser has stopped") from error
    if "error" in response:
        raise Gone(response["error"]["message"])
    return dict(response["result"])


def listen(tab: choreographer.Tab, event: str, handler: Callable[[Json], object]) -> None:
    async def handle(message: Any) -> None:
        with suppress(Gone):
            if isawaitable(work := handler(message["params"])):
                await work

    tab.subscribe(event, handle)


def _complaint(said: BufferingHandler) -> str:
    """The line of the browser's stderr that is likeliest to say why it did not start."""
    lines = [line for record in said.buffer if (line := record.getMessage().strip())]
    fatal = [line for line in lines if "FATAL" in line or "sandbox" in line]
    return f"It said: {shorten((fatal or lines[-1:])[0], 300)}. " if lines else ""


@asynccontextmanager
async def launch(program: Path, offline: bool) -> AsyncIterator[Browser]:
    browser = Browser(program, browser_cls=_Chromium, channel_cls=_Pipe, flags=flags(offline))
    _STDERR.addHandler(said := BufferingHandler(capacity=1000))
    try:
        try:
            async with asyncio.timeout(START_SECONDS):
                await browser.open()
                await send(browser, "Browser.getVersion")
        except (Gone, OSError, BrowserFailedError):
            hint = f"{_complaint(said)}Another can be named with --browser or MCPFOLD_BROWSER."
            raise ToolError(f"the browser {program} did not start", hint=hint) from None
        yield browser
    finally:
        _STDERR.removeHandler(said)
        await browser.close()


@asynccontextmanager
async def new_tab(browser: Browser) -> AsyncIterator[choreographer.Tab]:
    """A tab that shares no storage and no process with any other, and saves no download."""
    context = (await send(browser, "Target.createBrowserContext"))["browserContextId"]
    await send(browser, "Browser.setDownloadBehavior", behavior="deny", browserContextId=context)
    target = await send(browser, "Target.createTarget", url="about:blank", browserContextId=context)
    tab = browser.tabs[target["targetId"]] = choreographer.Tab(target["targetId"], browser._broker)
    await tab.create_session()
    yield tab
    with suppress(Gone):
        await send(browser, "Target.disposeBrowserContext", browserContextId=context)


def wait_for(work: Coroutine[Any, Any, Result]) -> Result:
    """Runs it on a thread of its own, since the caller's may have a running event loop. Ctrl-C cancels it."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    async def finish() -> Result:
        return await task

    def run() -> Result:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(finish())

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        finally:
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(task.cancel)
