"""Visits one mounted page in a tab: serves it, plays the host, clicks, and records what happens."""

import asyncio
import json
import re
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from choreographer import Tab

from mcpfold_lint.visit import Ending

from ..options import Options
from ..server.session import Session
from . import bridge
from .chromium import START_SECONDS, Browser, Gone, listen, new_tab, send
from .engine import Recording, from_policy_report
from .mounting import HOST_SCRIPTS, Mount, asset
from .sample import Json, Sample
from .traffic import Traffic

# The two share a site, since a browser with no stored preferences denies storage to a frame from another.
_HOST, _SANDBOX = "https://host.mcpfold.invalid", "https://sandbox.mcpfold.invalid"
_REPORT_URL = f"{_HOST}/report"
_HEIGHT = 600
_LONGEST_CHAIN = 4
"""How many requests in a row, each made on the answer to the last, are waited for. A page that polls has no last."""
_CALLERS = ThreadPoolExecutor(64)
"""Not the event loop's own threads, for which it would wait at the end, however slow the tool."""
_PULSE_SECONDS = 0.5
_MOST_TIMEOUTS = 3
"""How many times `--timeout` one step may take, in a page that is slow but alive."""
_WRONG_TARGET = re.compile(r"'postMessage'.*target origin provided \('([^']*)'\)")


@dataclass(frozen=True)
class Errand:
    """What to do with the page."""

    sample: Sample
    options: Options
    server: Session | None = None
    judges_looks: bool = True
    """Whether to spend time on making sure that it is blank, or unreadable in the dark."""
    takes_picture: bool = False


class _Driver:
    def __init__(self, tab: Tab, mount: Mount, errand: Errand) -> None:
        self.tab = tab
        self.mount = mount
        self.errand = errand
        self.seconds = errand.options.timeout
        self.sightings: list[Json] = []
        self.traffic = Traffic(_HOST, self.sightings.append)
        self.calls: set[asyncio.Future[Any]] = set()
        self.last_exception = ""
        self.is_loaded = asyncio.Event()

    async def evaluate(self, function: str, *arguments: object) -> Any:
        """Calls a function of the host's page."""
        expression = f"{function}(...{json.dumps(arguments)})"
        reply = await send(self.tab, "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        if "exceptionDetails" in reply:
            raise Gone(reply["result"].get("description"))
        return reply["result"].get("value")

    async def step(self, function: str, *arguments: object) -> Any:
        """A slow page is given longer for as long as it shows signs of life. Raises `TimeoutError` if it hangs."""
        answer = asyncio.create_task(self.evaluate(function, *arguments))
        try:
            async with asyncio.timeout(_MOST_TIMEOUTS * self.seconds):
                while not (await asyncio.wait([answer], timeout=_PULSE_SECONDS))[0]:
                    await asyncio.wait_for(self.evaluate("performance.now"), self.seconds)
            return answer.result()
        finally:
            answer.cancel()

    def content(self, event: Json) -> tuple[bytes, dict[str, str]] | None:
        url = event["request"]["url"]
        if url == f"{_HOST}/":
            scripts = b"".join(script.read_bytes() for script in HOST_SCRIPTS)
            page = asset("verify.html").replace(b"/*host.js*/", scripts)
            return page, {"Content-Security-Policy": f"frame-src {_SANDBOX}"}
        if url == f"{_HOST}/page":
            return self.mount.witnessed.data, {}
        if url == f"{_SANDBOX}/" and event["resourceType"] == "Document":
            return self.mount.document(), {"Content-Security-Policy": self.mount.policy(_REPORT_URL)}
        if url == _REPORT_URL:
            with suppress(ValueError, KeyError, TypeError, AttributeError):
                self.sightings.append(from_policy_report(json.loads(event["request"]["postData"])))
            return b"", {}
        return None

    async def serve(self, event: Json) -> None:
        content = self.content(event)
        body, headers = content or (b"", {})
        headers["Content-Type"] = "text/html; charset=utf-8"
        await send(
            self.tab,
            "Fetch.fulfillRequest",
            requestId=event["requestId"],
            responseCode=200 if content else 404,
            responseHeaders=[{"name": name, "value": value} for name, value in headers.items()],
            body=b64encode(body).decode(),
        )

    def on_exception(self, event: Json) -> None:
        details = event["exceptionDetails"]
        description = details.get("exception", {}).get("description") or details["text"].removeprefix("Uncaught ")
        self.last_exception = description.partition("\n")[0]

    def on_log(self, event: Json) -> None:
        if match := _WRONG_TARGET.search(event["entry"]["text"]):
            self.sightings.append({"kind": "pinned", "detail": match[1]})

    async def on_host_call(self, event: Json) -> None:
        call = json.loads(event["payload"])
        if sighting := call.get("sighting"):
            # The browser hides from the page what a script from another origin threw, but not from its tools.
            is_hidden = sighting.get("detail") == "Script error." and self.last_exception
            self.sightings.append(sighting | {"detail": self.last_exception} if is_hidden else sighting)
            return
        loop = asyncio.get_running_loop()
        self.calls.add(answered := loop.create_future())
        try:
            answer = await loop.run_in_executor(_CALLERS, bridge.answer, call["message"], self.errand.server)
            await self.evaluate("deliver", call["ticket"], asdict(answer))
        finally:
            self.calls.remove(answered)
            answered.set_result(None)

    async def open(self) -> None:
        tab, options = self.tab, self.errand.options
        self.traffic.follow(tab)
        listen(tab, "Fetch.requestPaused", self.serve)
        listen(tab, "Runtime.exceptionThrown", self.on_exception)
        listen(tab, "Runtime.bindingCalled", self.on_host_call)
        listen(tab, "Log.entryAdded", self.on_log)
        listen(tab, "Page.domContentEventFired", lambda _: self.is_loaded.set())
        listen(tab, "Page.javascriptDialogOpening", lambda _: send(tab, "Page.handleJavaScriptDialog", accept=True))
        screen = {"width": options.width, "height": _HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        await asyncio.gather(
            send(tab, "Fetch.enable", patterns=[{"urlPattern": "https://*.mcpfold.invalid/*"}]),
            *(send(tab, f"{domain}.enable") for domain in ("Network", "Runtime", "Log", "Page", "Inspector")),
            send(tab, "Runtime.addBinding", name="tellDriver"),
            send(tab, "Emulation.setDeviceMetricsOverride", **screen),
            send(tab, "Emulation.setFocusEmulationEnabled", enabled=True),
        )
        await send(tab, "Page.navigate", url=f"{_HOST}/")
        while await self.evaluate("(() => typeof start)") != "function":
            self.is_loaded.clear()
            await self.is_loaded.wait()

    async def settle(self) -> None:
        """Until the page is at rest, and has had the answers that it asked for."""
        for _ in range(_LONGEST_CHAIN):
            await self.step("app.rest")
            if not self.calls and self.traffic.is_quiet:
                return
            # The session itself ends a call that takes too long.
            if self.calls:
                await asyncio.wait(set(self.calls), timeout=2 * self.seconds)
            await self.traffic.wait(self.seconds / 4)
        await self.step("app.rest")

    async def click(self, selector: str) -> bool:
        point = await self.step("app.aim", selector, 1000 * self.seconds / 4)
        if point:
            for event in ("mouseMoved", "mousePressed", "mouseReleased"):
                button = {"button": "left", "clickCount": 1} if event != "mouseMoved" else {}
                pressing = send(self.tab, "Input.dispatchMouseEvent", type=event, **point, **button)
                await asyncio.wait_for(pressing, self.seconds)
        return bool(point)

    async def act(self) -> None:
        sample, options = self.errand.sample, self.errand.options
        fed = {"toolInput": sample.tool_input, "toolResult": sample.tool_result}
        await self.step("start", self.mount.description() | fed | {"url": f"{_SANDBOX}/", "theme": options.theme})
        await self.settle()
        if await self.step("app.connectsLate"):
            await self.settle()
        for selector in options.click:
            if not await self.click(selector):
                self.sightings.append({"kind": "missed-click", "detail": selector})
                break
            await self.settle()
        if self.errand.judges_looks and (look := await self.step("app.examine")):
            self.sightings.append(look)

    async def picture(self) -> bytes:
        return b64decode((await asyncio.wait_for(send(self.tab, "Page.captureScreenshot"), self.seconds))["data"])

    async def run(self) -> Ending:
        acting = asyncio.create_task(self.act())
        listen(self.tab, "Inspector.targetCrashed", lambda _: acting.cancel())
        await asyncio.wait([acting])
        if acting.cancelled() or isinstance(acting.exception(), Gone):
            return Ending.CRASHED
        if isinstance(acting.exception(), TimeoutError):
            return Ending.HUNG
        acting.result()
        return Ending.FINISHED


async def drive(browser: Browser, mount: Mount, errand: Errand) -> tuple[Recording, bytes]:
    """What was seen, and the picture if one was asked for."""
    picture = b""
    async with new_tab(browser) as tab:
        driver = _Driver(tab, mount, errand)
        await asyncio.wait_for(driver.open(), START_SECONDS)
        ending = await driver.run()
        record = Recording(tuple(driver.sightings), _SANDBOX, ending, errand.options.offline)
        if errand.takes_picture and ending is Ending.FINISHED:
            with suppress(Gone, TimeoutError):
                picture = await driver.picture()
    if errand.takes_picture and not picture:
        # A stuck tab cannot be pictured. An empty view is what a person would see, and it replaces any older picture.
        async with new_tab(browser) as tab:
            driver = _Driver(tab, mount, errand)
            await asyncio.wait_for(driver.open(), START_SECONDS)
            picture = await driver.picture()
    return record, picture
