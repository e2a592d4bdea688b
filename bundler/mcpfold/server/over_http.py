"""A running server, over Streamable HTTP."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from threading import Thread

import httpx2

from mcpfold_lint import limits

from ..errors import RemoteError
from ..http_client import http_client
from .channel import VERSION_KEY, Channel, Inbox, Json

_EVENTS = "text/event-stream"
_FAILURES = (httpx2.HTTPError, httpx2.InvalidURL, OSError, RuntimeError)
_SECONDS_FOR_EXTRAS = 3
"""For the requests that a check can do without."""


def _routing_headers(message: Json) -> dict[str, str]:
    """Without a handshake, a request must repeat its version, method and subject as headers."""
    params = message.get("params", {})
    if VERSION_KEY not in params.get("_meta", {}):
        return {}
    headers = {"mcp-protocol-version": params["_meta"][VERSION_KEY], "mcp-method": message["method"]}
    if subject := str(params.get("uri") or params.get("name") or ""):
        is_plain = subject.isascii() and subject.isprintable()
        headers["mcp-name"] = subject if is_plain else f"=?base64?{b64encode(subject.encode()).decode()}?="
    return headers


def _origin(url: httpx2.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _speaks_only_sse(http: httpx2.Client, url: str) -> bool:
    """The older transport answers a GET with an event that says where to post."""
    with suppress(*_FAILURES), http.stream("GET", url, timeout=_SECONDS_FOR_EXTRAS) as response:
        return any(event.event == "endpoint" for event in islice(httpx2.EventSource(response), 1))
    return False


def _unanswered(http: httpx2.Client, url: str, response: httpx2.Response) -> RemoteError:
    status = response.status_code
    if status in (401, 403):
        return RemoteError(f"it answered HTTP {status}", hint="Pass credentials with --header.")
    if response.has_redirect_location:
        return RemoteError(f"it redirects to {response.headers['location']}", hint="Give that URL, if you trust it.")
    if "mcp-protocol-version" not in response.request.headers and _speaks_only_sse(http, url):
        return RemoteError(
            "it speaks only the old HTTP+SSE transport",
            hint="Run it with Streamable HTTP, whose URL often ends in /mcp, or start it with --stdio.",
        )
    outcome = "with no MCP reply" if response.is_success else response.reason_phrase
    return RemoteError(f"it answered HTTP {status} {outcome}", hint="Check the URL; it often ends in /mcp.")


class _Poster:
    """Posts each message, and delivers what comes back on the same request."""

    def __init__(self, http: httpx2.Client, url: str, inbox: Inbox) -> None:
        self._http = http
        self._url = url
        self._inbox = inbox

    def send(self, message: Json) -> None:
        if "id" in message:
            Thread(target=self._post, args=(message, None), daemon=True).start()
        else:
            # A server must have this notification before the requests that follow it.
            self._post(message, self._http.timeout.connect)

    def _post(self, message: Json, seconds: float | None) -> None:
        try:
            response = self._open(message, seconds)
            try:
                self._deliver(response)
            finally:
                response.close()
            if "method" in message and self._inbox.awaits(message.get("id")):
                self._inbox.fail(message["id"], _unanswered(self._http, self._url, response))
        except _FAILURES as error:
            reason = RemoteError(str(error) or type(error).__name__)
            if isinstance(error, httpx2.NetworkError):
                self._inbox.end(reason)
            self._inbox.fail(message.get("id"), reason)

    def _open(self, message: Json, seconds: float | None) -> httpx2.Response:
        headers = _routing_headers(message)
        request = self._http.build_request("POST", self._url, json=message, headers=headers, timeout=seconds)
        response = self._http.send(request, stream=True)
        # Servers redirect /mcp to /mcp/. A redirect to another origin is not followed, as it would get the credentials.
        moved = response.next_request
        if moved and moved.method == "POST" and _origin(moved.url) == _origin(request.url):
            response.close()
            return self._http.send(moved, stream=True)
        return response

    def _deliver(self, response: httpx2.Response) -> None:
        if session_id := response.headers.get("mcp-session-id"):
            self._http.headers.setdefault("mcp-session-id", session_id)
        if response.status_code in (401, 403) or response.is_server_error:
            return
        if response.headers.get("content-type", "").lower().startswith(_EVENTS):
            for event in httpx2.EventSource(response, limits.TOTAL_BYTES):
                self._inbox.receive(event.data, self.send)
        else:
            self._inbox.receive(response.read(), self.send)


@contextmanager
def open_channel(url: str, headers: dict[str, str], seconds: float, inbox: Inbox) -> Iterator[Channel]:
    with http_client(headers={"accept": f"application/json, {_EVENTS}", **headers}, timeout=seconds) as http:
        try:
            yield Channel(
                url,
                _Poster(http, url, inbox).send,
                use_version=lambda version: http.headers.update({"mcp-protocol-version": version}),
                is_stateless=lambda: "mcp-session-id" not in http.headers,
            )
        finally:
            if "mcp-session-id" in http.headers:
                with suppress(*_FAILURES):
                    http.delete(url, timeout=_SECONDS_FOR_EXTRAS)
