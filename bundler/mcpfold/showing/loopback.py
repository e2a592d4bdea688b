"""A small web server on 127.0.0.1 that answers only the pages that it served itself."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from mcpfold_lint import limits

from ..browser.sample import Json
from ..errors import ToolError

_NAMES = ("127.0.0.1", "localhost")


@dataclass(frozen=True)
class Request:
    path: str
    query: dict[str, str]
    body: Json | None
    """The JSON of a POST."""
    hostname: str
    is_own: bool
    """Whether it comes from a page of this server, or from no page at all, as when a person types the address."""
    destination: str
    """What the browser wants it for, such as `document` or `iframe`."""


@dataclass(frozen=True)
class Served:
    body: bytes = b""
    media_type: str = "text/plain"
    policy: str = "default-src 'none'"
    status: int = 200


Router = Callable[[Request], Served]
NOT_FOUND = Served(b"Not found.", status=404)
FORBIDDEN = Served(b"The preview answers only its own page, at 127.0.0.1 or localhost.", status=403)


def as_json(value: object) -> Served:
    return Served(json.dumps(value).encode(), "application/json")


class _Server(ThreadingHTTPServer):
    router: Router
    request_queue_size = 128

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser drops a waiting request whenever it reloads."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _response(self) -> Served:
        authority, origin = self.headers.get("Host", ""), self.headers.get("Origin")
        # Any other name is another site's, which its DNS has pointed here.
        if authority not in (f"{name}:{self.server.server_port}" for name in _NAMES):
            return FORBIDDEN
        is_post, address = self.command == "POST", urlsplit(self.path)
        is_own = self.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if origin or is_post:
            is_own = origin == f"http://{authority}"
        try:
            size = min(abs(int(self.headers.get("Content-Length", 0))), 16 * limits.MIB)
            body = dict(json.loads(self.rfile.read(size))) if is_post else None
            query, destination = dict(parse_qsl(address.query)), self.headers.get("Sec-Fetch-Dest", "")
            return self.server.router(Request(address.path, query, body, authority.split(":")[0], is_own, destination))
        except (ValueError, TypeError, KeyError, AttributeError):
            return Served(b"Bad request.", status=400)

    def do_GET(self) -> None:
        response = self._response()
        self.send_response(response.status)
        headers = {
            "Content-Type": f"{response.media_type}; charset=utf-8",
            "Content-Length": str(len(response.body)),
            "Content-Security-Policy": response.policy.encode().decode("latin-1"),
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
            "Origin-Agent-Cluster": "?1",
        }
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body)

    do_POST = do_GET


@contextmanager
def serving(port: int, router: Router) -> Iterator[int]:
    """Gives the port, which is any free one if `port` is 0."""
    try:
        server = _Server((_NAMES[0], port), _Handler)
    except OSError as error:
        raise ToolError(f"cannot listen on port {port}: {error.strerror}", hint="Choose another with --port.") from None
    server.router = router
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
