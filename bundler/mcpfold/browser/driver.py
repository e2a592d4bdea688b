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
from .engine import Record, from_policy_report
from .mounting import HOST_SCRIPTS, Mount, asset
from .sample import Json, Sample

# The two share a site, since a browser with no stored preferences denies storage to a frame from another.
_HOST, _SANDBOX = "https://host.mcpfold.invalid", "https://sandbox.mcpfold.invalid"
_REPORT_URL = f"{_HOST}/report"
_HEIGHT = 600
_DIRECTIVES = {
    "Script": "script-src",
    "Stylesheet": "style-src",
    "Image": "img-src",
    "Font": "font-src",
    "Media": "media-src",
    "Document": "frame-src",
}
_REASONS = {"net::ERR_BLOCKED_BY_ORB": "its server sent an error page, or another type of file"}
_STREAMS = ("EventSource", "Media")
_LONGEST_CHAIN = 4
"""How many requests in a row, each made on the answer to the last, are waited for. A page that polls has no last."""
_CALLERS = ThreadPoolExecutor(64)
"""Not the event loop's own threads, for which it would wait at the end, however slow the tool."""
_PULSE_SECONDS = 0.5
_MOST_TIMEOUTS = 3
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
        self.requests: dict[str, tuple[Json, asyncio.Future[None]]] = {}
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
                    await asyncio.wait_for(self.evaluate("Number"), self.seconds)
            return answer.result()
        finally:
            answer.cancel()

    def content(self, event: Json) -> tuple[bytes, dict[str, str]] | None:
        url = event["request"]["url"]
        if url == f"{_HOST}/":
            page = asset("verify.html").replace(
                b"/*host.js*/", b"".join(script.read_bytes() for script in HOST_SCRIPTS)
            )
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

    def on_request(self, event: Json) -> None:
        # A request with no loader is for a worker's script, and only the worker is told when it ends.
        is_pages = event["loaderId"] and not event["request"]["url"].startswith(_HOST)
        if is_pages and event["requestId"] not in self.requests:
            self.requests[event["requestId"]] = event, asyncio.get_running_loop().create_future()

    def on_response(self, event: Json) -> None:
        if (status := event["response"]["status"]) >= 400:
            self.end_request(event, f"HTTP {status}")
        elif event["type"] in _STREAMS:
            self.end_request(event)

    def on_raw_response(self, event: Json) -> None:
        """An error page that came in place of a script or an image is kept from the tab, and shows only here."""
        if event["statusCode"] >= 400:
            self.end_request(event, f"HTTP {event['statusCode']}")

    def on_failure(self, event: Json) -> None:
        error = event["errorText"]
        # A violation has a sighting of its own, and a cancelled request is no longer wanted.
        is_reported = event.get("canceled") or event.get("blockedReason") == "csp" or "CSP" in error
        cors = event.get("corsErrorStatus", {}).get("corsError")
        self.end_request(event, "" if is_reported else event.get("blockedReason") or cors or _REASONS.get(error, error))

    def end_request(self, event: Json, failure: str = "") -> None:
        request, ended = self.requests.pop(event["requestId"], ({}, None))
        if ended is None:
            return
        ended.set_result(None)
        url, directive = request["request"]["url"], _DIRECTIVES.get(request.get("type", ""), "connect-src")
        if failure and url.startswith("http"):
            frames = request["initiator"].get("stack", {}).get("callFrames", [])
            stack = "\n".join(
                f"{frame['url'] or 'about:srcdoc'}:{frame['lineNumber'] + 1}:{frame['columnNumber'] + 1}"
                for frame in frames
            )
            sighting = {"kind": "failed", "url": url, "directive": directive, "reason": failure, "stack": stack}
            self.sightings.append(sighting | {"isMixed": failure == "mixed-content"})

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
        listen(tab, "Fetch.requestPaused", self.serve)
        listen(tab, "Network.requestWillBeSent", self.on_request)
        listen(tab, "Network.responseReceived", self.on_response)
        listen(tab, "Network.responseReceivedExtraInfo", self.on_raw_response)
        listen(tab, "Network.loadingFinished", self.end_request)
        listen(tab, "Network.loadingFailed", self.on_failure)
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
            calls, requests = set(self.calls), [ended for _, ended in self.requests.values()]
            if not calls and not requests:
                return
            # The session ends a call that takes too long. A request may be a stream, which never ends.
            if calls:
                await asyncio.wait(calls, timeout=2 * self.seconds)
            if requests:
                _, endless = await asyncio.wait(requests, timeout=self.seconds / 4)
                self.requests = {key: entry for key, entry in self.requests.items() if entry[1] not in endless}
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


async def drive(browser: Browser, mount: Mount, errand: Errand) -> tuple[Record, bytes]:
    """What was seen, and the picture if one was asked for."""
    picture = b""
    async with new_tab(browser) as tab:
        driver = _Driver(tab, mount, errand)
        await asyncio.wait_for(driver.open(), START_SECONDS)
        ending = await driver.run()
        record = Record(tuple(driver.sightings), _SANDBOX, ending, errand.options.offline)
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
