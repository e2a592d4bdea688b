"""Runs a finished page in Chromium under a host's policy, and reports what happened."""

import asyncio
import os
import shutil
from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcpfold_lint import urls
from mcpfold_lint.findings import Report
from mcpfold_lint.rules.behaviour import Event

from .. import judge
from ..errors import InputError, ToolError
from ..options import Options
from ..site import pages
from ..site.inputs import Inputs
from .frame import Frame, asset, witness
from .script import Relay, Script, relay

try:
    from playwright import async_api as playwright
except ImportError:
    raise ToolError("verify needs the playwright package", hint="Install mcpfold with its [browser] extra.") from None

HOST, SANDBOX = "https://host.mcpfold.invalid", "https://sandbox.mcpfold-view.invalid"
_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    os.path.expandvars(r"%ProgramFiles%\Google\Chrome\Application\chrome.exe"),
)
_QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
)
_OFFLINE = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
_DIRECTIVES = {
    "script": "script-src",
    "stylesheet": "style-src",
    "image": "img-src",
    "font": "font-src",
    "media": "media-src",
}
_HANDSHAKE_SECONDS = 3
_QUIET_SECONDS = 0.5


def find_browser(chosen: str | None = None) -> str:
    found = next(filter(None, map(shutil.which, [chosen] if chosen else _PROGRAMS)), None)
    if found is None:
        missing = f"cannot find the browser {chosen}" if chosen else "verify needs Chromium or Chrome"
        raise ToolError(missing, hint="Put one on PATH, or name it with --browser or MCPFOLD_BROWSER.")
    return found


def browser_flags(offline: bool) -> list[str]:
    return [*_QUIET, *(_OFFLINE if offline else ())]


class _Visit:
    def __init__(self, frame: Frame, script: Script, server: Relay) -> None:
        self.frame = frame
        self.script = script
        self.server = server
        self.events: list[Event] = []
        self.picture = b""
        self._in_flight: set[object] = set()
        self._last_activity = 0.0
        self._is_framed = False

    def _active(self, started: object = None, ended: object = None) -> None:
        self._in_flight = (self._in_flight | {started}) - {ended, None}
        self._last_activity = asyncio.get_running_loop().time()

    def _failed(self, request: playwright.Request, reason: str) -> None:
        url = request.url.removeprefix(SANDBOX).removeprefix(urls.OWN_ORIGIN)
        directive = _DIRECTIVES.get(request.resource_type, "connect-src")
        self.events.append(Event("failed-load", url, self.frame.locate(text=url.lstrip("/")), directive, reason))

    async def _route(self, route: playwright.Route) -> None:
        url, page_type = route.request.url, "text/html; charset=utf-8"
        if url == f"{HOST}/":
            await route.fulfill(
                body=asset("verify.html").replace(b"/*host.js*/", asset("host.js")), content_type=page_type
            )
        elif url == f"{SANDBOX}/" and not self._is_framed:
            self._is_framed = True
            await route.fulfill(
                body=self.frame.document(),
                content_type=page_type,
                headers={"content-security-policy": self.frame.policy},
            )
        elif url.startswith((SANDBOX, HOST, urls.OWN_ORIGIN)):
            await route.fulfill(status=404, body="")
        elif self.script.offline:
            self._failed(route.request, "offline")
            await route.abort("aborted")
        else:
            await route.continue_()

    def _on_failure(self, request: playwright.Request) -> None:
        self._active(ended=request)
        # A violation has its own report, and an abort is the page's or ours.
        if request.failure and not any(word in request.failure for word in ("csp", "CSP", "ABORTED")):
            self._failed(request, request.failure)

    def _on_response(self, response: playwright.Response) -> None:
        self._active(ended=response.request if response.request.resource_type in ("eventsource", "media") else None)
        if response.status >= 400 and not response.url.endswith("/favicon.ico"):
            is_own = not urls.is_web(response.url) or response.url.startswith(SANDBOX)
            self._failed(
                response.request, "a relative URL reaches nothing in a host" if is_own else f"HTTP {response.status}"
            )

    def _on_witness(self, seen: Any) -> None:
        self._active()
        if isinstance(seen, dict) and (event := self.frame.event(seen, SANDBOX)):
            self.events.append(event)

    async def _ask_server(self, method: str, params: Any) -> dict[str, Any]:
        self._active(started=(token := object()))
        try:
            return await asyncio.to_thread(self.server.answer, method, params or {})
        finally:
            self._active(ended=token)

    async def _settle(self) -> None:
        """Until nothing has happened for a moment. A page that polls never gets there, hence the bound."""
        clock = asyncio.get_running_loop().time
        self._active()
        deadline = clock() + self.script.seconds / 5
        while clock() < deadline and (self._in_flight or clock() < self._last_activity + _QUIET_SECONDS):
            await asyncio.sleep(0.05)

    async def _open(self, browser: playwright.Browser) -> playwright.Page:
        context = await browser.new_context(
            viewport={"width": 800, "height": 600}, service_workers="block", permissions=["local-network-access"]
        )
        await context.route("**/*", self._route)
        await context.add_init_script(f"if (window !== top) {{ {witness().decode()} }}")
        page = await context.new_page()
        page.on("request", lambda request: self._active(started=request))
        page.on("requestfinished", lambda request: self._active(ended=request))
        page.on("requestfailed", self._on_failure)
        page.on("response", self._on_response)
        await page.expose_function("onWitness", self._on_witness)
        await page.expose_function("askServer", self._ask_server)
        await page.goto(f"{HOST}/")
        return page

    async def _act(self, page: playwright.Page) -> None:
        script, nowhere = self.script, self.frame.locate()
        messages = {"toolInput": script.tool_input, "toolResult": script.tool_result}
        await page.evaluate("options => start(options)", self.frame.description() | messages | {"url": f"{SANDBOX}/"})
        await self._settle()
        with suppress(playwright.TimeoutError):
            await page.wait_for_function(
                "app.stage === 'connected'", timeout=1000 * min(_HANDSHAKE_SECONDS, script.seconds / 4)
            )
        await self._settle()
        outer = page.main_frame.child_frames[0]
        view = outer if self.frame.host.mount == "url" or not outer.child_frames else outer.child_frames[0]
        await view.evaluate("0")
        for selector in script.clicks:
            try:
                await view.locator(selector).first.click(timeout=1000 * script.seconds / 4, no_wait_after=True)
            except playwright.Error as error:
                await view.evaluate("0")
                if not self.events:
                    raise InputError(f"cannot click {selector}: {error.message.splitlines()[0]}") from None
            await self._settle()
        await view.evaluate("0")
        self.picture = await page.screenshot()
        stage, was_fed = (
            await page.evaluate("app.stage"),
            script.tool_result is not None or script.tool_input is not None,
        )
        if stage != "connected":
            reason = "it sent no ui/initialize" if stage == "mounted" else "it sent no ui/notifications/initialized"
            self.events.append(
                Event("no-handshake", "needed" * (was_fed or stage != "mounted"), nowhere, reason=reason)
            )
        if await page.evaluate("picture => isOneColour(picture)", b64encode(self.picture).decode()):
            self.events.append(Event("blank", "fed" * (was_fed or stage != "connected"), nowhere))

    async def run(self) -> None:
        program = find_browser(self.script.browser)
        async with playwright.async_playwright() as driver:
            try:
                browser = await driver.chromium.launch(executable_path=program, args=browser_flags(self.script.offline))
                try:
                    await asyncio.wait_for(self._act(await self._open(browser)), self.script.seconds)
                except TimeoutError:
                    self.events.append(Event("hang", f"{self.script.seconds:g} s", self.frame.locate()))
                finally:
                    await browser.close()
            except playwright.Error as error:
                raise ToolError(f"the browser failed: {error.message.splitlines()[0]}") from None


def verify_file(given: Path, options: Options, script: Script) -> tuple[Report, bytes]:
    """The findings under each chosen host, and a picture of the view in the first."""
    inputs = Inputs()
    path = pages.page_path(given, inputs)
    page = pages.read_page(path, inputs).source
    settings, metadata = judge.settings_of(options, inputs), pages.metadata_of(options, path, inputs)
    with relay(script) as server:
        visits = [_Visit(Frame(page, metadata, host), script, server) for host in settings.chosen]
        for visit in visits:
            asyncio.run(visit.run())
    return Report.combine(visit.frame.report(visit.events, settings) for visit in visits), visits[0].picture
