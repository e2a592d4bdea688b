"""Fetches one URL, following redirects by hand so that every hop can be seen and guarded."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

import httpx2

from mcpfold_lint import limits, urls
from mcpfold_lint.source import shorten

from ..errors import RemoteError
from ..http_client import http_client
from .addresses import Addresses

PARALLEL = 8
MOST_REDIRECTS = 10
MOST_BYTES = 32 * limits.MIB
SECONDS_PER_READ = 10
SECONDS_PER_FILE = 60
_PAUSES = (0.2, 0.8)
# OSError comes from asking for the peer of a connection that it has already reset.
_FAILURES = (httpx2.HTTPError, httpx2.InvalidURL, OSError)
_TRANSIENT = (429, 502, 503, 504)
# CDNs choose a build, and font services a format, by the browser's name.
_BROWSER = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36 mcpfold"


class Response(NamedTuple):
    chain: list[str]
    """The URL that was asked for, then each that it redirected to."""
    status: int
    content_type: str
    data: bytes


def _connection_watcher(addresses: Addresses) -> Callable[[str, dict[str, Any]], None]:
    """For one request's `trace` extension, which sees a new connection before anything is sent on it."""
    host = ""

    def watch(event: str, details: dict[str, Any]) -> None:
        nonlocal host
        if event.endswith("connect_tcp.started"):
            host = details["host"]
        elif event.endswith("connect_tcp.complete"):
            try:
                addresses.guard_connection(host, details["return_value"].get_extra_info("server_addr")[0])
            except (RemoteError, OSError):
                details["return_value"].close()
                raise

    return watch


class Client:
    """Proxies and certificates come from the usual environment variables."""

    def __init__(self, addresses: Addresses, transport: httpx2.BaseTransport | None = None) -> None:
        self.addresses = addresses
        self._http = http_client(headers={"user-agent": _BROWSER}, timeout=SECONDS_PER_READ, transport=transport)
        self._is_closed = False

    def close(self) -> None:
        self._is_closed = True
        self._http.close()

    def fetch(self, url: str, method: str = "GET", with_body: bool = True) -> Response:
        chain = [url]
        while True:
            status, headers, data = self._with_retries(chain[-1], method, with_body)
            if status not in (301, 302, 303, 307, 308) or "location" not in headers:
                return Response(chain, status, headers.get("content-type", ""), data)
            following = urls.join(headers["location"], chain[-1]) or headers["location"]
            self.addresses.guard(chain[-1], following)
            chain.append(following)
            if len(chain) > MOST_REDIRECTS:
                route = " -> ".join(map(shorten, chain[:4]))
                raise RemoteError(
                    f"{shorten(url)} is a redirect loop, or has over {MOST_REDIRECTS} redirects: {route} ..."
                )

    def _with_retries(self, url: str, method: str, with_body: bool) -> tuple[int, httpx2.Headers, bytes]:
        for pause in _PAUSES:
            try:
                answer = self._once(url, method, with_body)
                if answer[0] not in _TRANSIENT:
                    return answer
            except httpx2.TimeoutException:
                raise RemoteError(f"{shorten(url)} did not answer within {SECONDS_PER_READ} s") from None
            except _FAILURES:
                pass
            time.sleep(pause)
        try:
            return self._once(url, method, with_body)
        except _FAILURES as error:
            raise RemoteError(f"cannot fetch {shorten(url)}: {error or type(error).__name__}") from None

    def _once(self, url: str, method: str, with_body: bool) -> tuple[int, httpx2.Headers, bytes]:
        deadline, body = time.monotonic() + SECONDS_PER_FILE, bytearray()
        request = self._http.build_request(method, url, extensions={"trace": _connection_watcher(self.addresses)})
        with closing(self._http.send(request, stream=True)) as response:
            for part in response.iter_bytes() if with_body and response.is_success else ():
                body += part
                if len(body) > MOST_BYTES:
                    raise RemoteError(
                        f"{shorten(url)} is over the limit of {MOST_BYTES // limits.MIB} MiB for a remote file"
                    )
                if time.monotonic() > deadline or self._is_closed:
                    raise RemoteError(f"{shorten(url)} did not finish within {SECONDS_PER_FILE} s")
            return response.status_code, response.headers, bytes(body)
