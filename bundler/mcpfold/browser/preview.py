"""Serves the preview on 127.0.0.1: the controls on one port, and the app's sandbox on another."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, NoReturn, Self
from urllib.parse import parse_qsl, urlsplit

from mcpfold_lint import files, limits
from mcpfold_lint.findings import Report, Severity
from mcpfold_lint.formats.json import fields
from mcpfold_lint.policy.host import BUILT_IN, is_profile_path

from ..config.apps import App
from ..errors import Error, ToolError
from .frame import asset
from .script import Script, relay
from .watch import Built, Watched

_POLL_SECONDS = 0.2
_LONGEST_WAIT = 20
_PAGES = {"/": ("preview.html", "text/html"), "/preview.css": ("preview.css", "text/css")}
_PAGES |= {f"/{name}": (name, "text/javascript") for name in ("host.js", "preview.js")}


class Response(NamedTuple):
    body: bytes
    media_type: str = "application/json"
    policy: str = "default-src 'none'"


Router = Callable[[str, dict[str, Any], bool], Response | None]
"""Given the path, the query or JSON body, and whether it was a POST."""


class _Server(ThreadingHTTPServer):
    def __init__(self, port: int, router: Router, is_framed: bool) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.router = router
        self.is_framed = is_framed
        self.authority = f"127.0.0.1:{self.server_port}"
        self.origin = f"http://{self.authority}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser drops a waiting request whenever it reloads."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _is_ours(self, is_post: bool) -> bool:
        """Refuses other sites, a rebound DNS name, and the app itself, which could otherwise drive the controls."""
        origin, site = self.headers.get("Origin"), self.headers.get("Sec-Fetch-Site", "none")
        is_opening = self.headers.get("Sec-Fetch-Dest") == ("iframe" if self.server.is_framed else "document")
        from_here = origin == self.server.origin if origin or is_post else site in ("none", "same-origin") or is_opening
        return self.headers.get("Host") == self.server.authority and from_here

    def _respond(self, is_post: bool) -> None:
        if not self._is_ours(is_post):
            return self.send_error(403)
        address = urlsplit(self.path)
        try:
            size = min(abs(int(self.headers.get("Content-Length", 0))), 16 * limits.MIB)
            given = dict(json.loads(self.rfile.read(size))) if is_post else dict(parse_qsl(address.query))
            response = self.server.router(address.path, given, is_post)
        except (ValueError, TypeError, KeyError):
            return self.send_error(400)
        if response is None:
            return self.send_error(404)
        self.send_response(200)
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
        return None

    def do_GET(self) -> None:
        self._respond(is_post=False)

    def do_POST(self) -> None:
        self._respond(is_post=True)


def _findings(report: Report) -> list[dict[str, Any]]:
    return [fields(finding) for finding in report.findings if finding.severity is not Severity.NOTE]


class Preview:
    def __init__(self, app: App, script: Script, port: int = 0) -> None:
        self.app = app
        self.script = script
        self.port = port
        self.watched = Watched(app)
        chosen = [name if is_profile_path(name) else name.lower() for name in app.options.hosts if name != "all"]
        self.hosts = list(dict.fromkeys([*BUILT_IN, *chosen]))
        self.first_host = chosen[0] if chosen else "spec"

    def __enter__(self) -> Self:
        if not self.app.entry.exists():
            files.read(self.app.entry)
        with ExitStack() as stack:
            self.relay = stack.enter_context(relay(self.script))
            try:
                self.controls = stack.enter_context(_Server(self.port, self._control, is_framed=False))
                self.sandbox = stack.enter_context(_Server(0, self._frame, is_framed=True))
            except OSError as error:
                raise ToolError(
                    f"cannot listen on port {self.port}: {error.strerror}", hint="Choose another with --port."
                ) from None
            for server in (self.controls, self.sandbox):
                threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
                stack.callback(server.shutdown)
            self.url = f"{self.controls.origin}/"
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def watch(self) -> NoReturn:
        while True:
            time.sleep(_POLL_SECONDS)
            self.watched.poll()

    def _built(self, given: dict[str, Any]) -> Built | Error:
        host = given.get("host") or self.first_host
        if host not in self.hosts:
            raise KeyError(host)
        return self.watched.built_for(host)

    def _frame(self, path: str, given: dict[str, Any], is_post: bool) -> Response | None:
        built = self._built(given) if path == "/" and "host" in given and not is_post else None
        if not isinstance(built, Built):
            return None
        return Response(
            built.frame.document(), "text/html", f"{built.frame.policy}, frame-ancestors {self.controls.origin} 'self'"
        )

    def _state(self, given: dict[str, Any]) -> dict[str, Any]:
        with self.watched.changed:
            if not self.watched.changed.wait_for(
                lambda: str(self.watched.version) != given.get("after"), _LONGEST_WAIT
            ):
                return {"unchanged": True}
            built, version = self._built(given), self.watched.version
        state = {
            "version": str(version),
            "name": files.label(self.app.entry),
            "hosts": self.hosts,
            "host": given.get("host") or self.first_host,
        }
        if isinstance(built, Error):
            return {**state, "failure": {"message": built.message, "fix": built.hint, "place": str(built.place or "")}}
        return {
            **state,
            "frame": built.frame.description() | {"url": f"{self.sandbox.origin}/"},
            "findings": _findings(built.bundle.report),
            "size": len(built.bundle.data),
            "embedded": [file._asdict() for file in built.bundle.embedded],
            "toolInput": self.script.tool_input,
            "toolResult": self.script.tool_result,
        }

    def _control(self, path: str, given: dict[str, Any], is_post: bool) -> Response | None:
        answer: object = None
        if not is_post and path in _PAGES:
            policy = f"default-src 'self'; img-src data:; frame-src {self.sandbox.origin}; frame-ancestors 'none'"
            return Response(asset(_PAGES[path][0]), _PAGES[path][1], policy)
        if not is_post and path == "/state":
            with suppress(Error):
                answer = self._state(given)
        elif is_post and path == "/server":
            answer = self.relay.answer(str(given["method"]), dict(given.get("params") or {}))
        elif is_post and path == "/seen" and isinstance(built := self._built(given), Built):
            events = (built.frame.event(dict(seen), self.sandbox.origin) for seen in given["seen"])
            answer = _findings(built.frame.report(list(filter(None, events)), built.settings))
        return None if answer is None else Response(json.dumps(answer).encode())
