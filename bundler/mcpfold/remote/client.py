"""Fetches one URL, following redirects by hand so that every hop can be seen and guarded."""

import ipaddress
import socket
import time
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple

import httpx2

from mcpfold_lint import limits, urls
from mcpfold_lint.source import shorten

from ..errors import RemoteError

PARALLEL = 8
MOST_REDIRECTS = 10
MOST_BYTES = 32 * limits.MIB
SECONDS_PER_READ = 10
SECONDS_PER_FILE = 60
_PAUSES = (0.2, 0.8)
_TRANSIENT = (429, 502, 503, 504)
# CDNs choose a build, and font services a format, by the browser's name.
_BROWSER = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36 mcpfold"


class Response(NamedTuple):
    chain: list[str]
    """The URL that was asked for, then each that it redirected to."""
    status: int
    content_type: str
    data: bytes


def _is_private_address(address: str) -> bool:
    parsed = ipaddress.ip_address(address.partition("%")[0])
    return not (getattr(parsed, "ipv4_mapped", None) or parsed).is_global


def resolve(host: str) -> list[str]:
    try:
        return [str(info[4][0]) for info in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        # Behind a proxy, only the proxy can resolve public names.
        return []


@lru_cache(maxsize=256)
def _is_private_host(host: str) -> bool:
    target = urls.Target("", host)
    addresses = [host.strip("[]")] if target.is_address else [] if target.is_loopback else resolve(host)
    return target.is_loopback or any(map(_is_private_address, addresses))


def is_private(url: str) -> bool:
    target = urls.target(url)
    return target is not None and _is_private_host(target.host)


def guard(source: str, destination: str) -> None:
    """What a public server says may not lead into the builder's own network."""
    if not urls.is_web(destination):
        raise RemoteError(f"{shorten(source)} leads to {shorten(destination)}, which is not a web address")
    if is_private(destination) and not is_private(source):
        raise RemoteError(
            f"{shorten(source)} is public, and may not lead to the private address {shorten(destination)}"
        )


class Client:
    """Proxies and certificates come from the usual environment variables."""

    def __init__(self, transport: httpx2.BaseTransport | None = None) -> None:
        self._http = httpx2.Client(headers={"user-agent": _BROWSER}, timeout=SECONDS_PER_READ, transport=transport)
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
            guard(chain[-1], following)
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
            except (httpx2.HTTPError, httpx2.InvalidURL):
                pass
            time.sleep(pause)
        try:
            return self._once(url, method, with_body)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise RemoteError(f"cannot fetch {shorten(url)}: {error or type(error).__name__}") from None

    def _once(self, url: str, method: str, with_body: bool) -> tuple[int, httpx2.Headers, bytes]:
        deadline, body = time.monotonic() + SECONDS_PER_FILE, bytearray()
        with closing(self._http.send(self._http.build_request(method, url), stream=True)) as response:
            for part in response.iter_bytes() if with_body and response.is_success else ():
                body += part
                if len(body) > MOST_BYTES:
                    raise RemoteError(
                        f"{shorten(url)} is over the limit of {MOST_BYTES // limits.MIB} MiB for a remote file"
                    )
                if time.monotonic() > deadline or self._is_closed:
                    raise RemoteError(f"{shorten(url)} did not finish within {SECONDS_PER_FILE} s")
            return response.status_code, response.headers, bytes(body)
