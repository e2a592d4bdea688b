"""A stand-in CDN on loopback."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mcpfold_lint.media_types import MEDIA_TYPES, extension


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append((self.command, self.path))
        content = self.server.routes.get(self.path, (404, {}))
        if callable(content):
            with contextlib.suppress(OSError):
                content(self)
            return
        status, headers = content if isinstance(content, tuple) else (200, {})
        self.send_response(status)
        usual = {
            "content-type": MEDIA_TYPES.get(extension(self.path), "text/javascript"),
            "access-control-allow-origin": "*",
        }
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        if not isinstance(content, tuple) and self.command == "GET":
            self.wfile.write(content if isinstance(content, bytes) else content.encode())

    do_HEAD = do_POST = do_GET


class Web(ThreadingHTTPServer):
    """A route is the content, a (status, headers) pair, or a function that answers by itself."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes, self.requests = {}, []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


def redirect(url):
    return 302, {"location": url}
