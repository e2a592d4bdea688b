"""Follows a tab's requests: which are still open, and why the others failed."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from choreographer import Tab

from .chromium import listen
from .sample import Json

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


@dataclass(frozen=True)
class _Request:
    start: Json
    """The event that announced it."""
    ended: asyncio.Future[None]


def _failure(start: Json, reason: str) -> Json:
    frames = start["initiator"].get("stack", {}).get("callFrames", [])
    places = (f"{each['url'] or 'about:srcdoc'}:{each['lineNumber'] + 1}:{each['columnNumber'] + 1}" for each in frames)
    return {
        "kind": "failed",
        "url": start["request"]["url"],
        "directive": _DIRECTIVES.get(start.get("type", ""), "connect-src"),
        "reason": reason,
        "isMixed": reason == "mixed-content",
        "stack": "\n".join(places),
    }


class Traffic:
    def __init__(self, host_origin: str, on_sighting: Callable[[Json], None]) -> None:
        self._host_origin = host_origin
        self._on_sighting = on_sighting
        self._open: dict[str, _Request] = {}

    def follow(self, tab: Tab) -> None:
        listen(tab, "Network.requestWillBeSent", self._on_request)
        listen(tab, "Network.responseReceived", self._on_response)
        listen(tab, "Network.responseReceivedExtraInfo", self._on_raw_response)
        listen(tab, "Network.loadingFinished", self._end)
        listen(tab, "Network.loadingFailed", self._on_failure)

    @property
    def is_quiet(self) -> bool:
        return not self._open

    async def wait(self, seconds: float) -> None:
        """For the requests that are open now. One that outlasts the time is taken for a stream, and forgotten."""
        awaited = dict(self._open)
        if awaited:
            await asyncio.wait([request.ended for request in awaited.values()], timeout=seconds)
        self._open = {key: request for key, request in self._open.items() if key not in awaited}

    def _on_request(self, event: Json) -> None:
        # A request with no loader is for a worker's script, and only the worker is told when it ends.
        is_from_page = event["loaderId"] and not event["request"]["url"].startswith(self._host_origin)
        if is_from_page and event["requestId"] not in self._open:
            self._open[event["requestId"]] = _Request(event, asyncio.get_running_loop().create_future())

    def _on_response(self, event: Json) -> None:
        if (status := event["response"]["status"]) >= 400:
            self._end(event, f"HTTP {status}")
        elif event["type"] in _STREAMS:
            self._end(event)

    def _on_raw_response(self, event: Json) -> None:
        """An error page that came in place of a script or an image is kept from the tab, and shows only here."""
        if event["statusCode"] >= 400:
            self._end(event, f"HTTP {event['statusCode']}")

    def _on_failure(self, event: Json) -> None:
        error, blocker = event["errorText"], event.get("blockedReason")
        # A violation has a sighting of its own, and a cancelled request is no longer wanted.
        if event.get("canceled") or blocker == "csp" or "CSP" in error:
            self._end(event)
        else:
            refusal = blocker or event.get("corsErrorStatus", {}).get("corsError")
            self._end(event, str(refusal or _REASONS.get(error, error)))

    def _end(self, event: Json, reason: str = "") -> None:
        if request := self._open.pop(event["requestId"], None):
            request.ended.set_result(None)
            if reason and request.start["request"]["url"].startswith("http"):
                self._on_sighting(_failure(request.start, reason))
