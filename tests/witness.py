"""Asks Chromium what a page does. It shares no code with `mcpfold verify`, and answers every request itself."""

import contextlib
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Error

from mcpfold_lint.media_types import MEDIA_TYPES, extension
from mcpfold_lint.policy.host import built_in

ORIGIN = "https://page.test"
RECORD = """window.recordViolations = () => addEventListener("securitypolicyviolation",
  (event) => console.info("blocked", event.effectiveDirective, event.blockedURI), true);
recordViolations();"""
DIRECTIVES = {
    "script": "script-src",
    "stylesheet": "style-src",
    "image": "img-src",
    "font": "font-src",
    "media": "media-src",
}

MOUNTS = ("srcdoc", "opaque", "write", "url")
"""The ways in which hosts put a page in its frame. `opaque` is srcdoc without `allow-same-origin`."""
MOUNT = """({ html, flags, mount }) => new Promise((loaded) => {
  const view = Object.assign(document.createElement("iframe"), { sandbox: flags, width: 1280, height: 720 });
  if (mount === "opaque") view.sandbox.remove("allow-same-origin");
  if (mount === "url") view.src = "/views/app?token=1";
  else if (mount !== "write") view.srcdoc = html;
  if (mount !== "write") view.onload = () => loaded();
  document.body.append(view);
  if (mount !== "write") return;
  // Opening a document removes its listeners.
  view.contentDocument.open();
  view.contentWindow.recordViolations();
  view.contentDocument.write(html);
  view.contentDocument.close();
  loaded();
})"""


@dataclass
class Outcome:
    result: object = None
    blocked: set = field(default_factory=set)
    """(directive, origin or keyword), with `self` for a request that nothing served."""
    errors: list = field(default_factory=list)
    warnings: list = field(default_factory=list)


class Witness:
    def __init__(self, browser):
        self.browser = browser

    def served(self, folder, entry="", wait=5000):
        """On an ordinary web server, with no policy."""
        return self._visit(entry, folder, None, {}, wait)

    def sandboxed(self, html, csp=None, host="spec", wait=5000, mount="srcdoc"):
        profile = built_in(host)
        frame = {"html": html, "flags": " ".join(profile.sandbox), "mount": mount}
        return self._visit("", None, frame, {"content-security-policy": ", ".join(profile.headers(csp))}, wait)

    def _visit(self, entry, folder, frame, headers, wait):
        outcome = Outcome()

        def serve(route):
            url = route.request.url
            media_type = MEDIA_TYPES.get(extension(url), "text/javascript")
            file = folder and folder / unquote(urlsplit(url).path[1:])
            if file and file.is_dir():
                file, media_type = file / "index.html", "text/html"
            if frame and url == f"{ORIGIN}/":
                # A host that mounts by URL has a policy for the view, and none that would keep the frame out.
                own_headers = {} if frame["mount"] == "url" else headers
                route.fulfill(body="<!doctype html><body>", content_type="text/html", headers=own_headers)
            elif frame and url == f"{ORIGIN}/views/app?token=1":
                route.fulfill(body=frame["html"], content_type="text/html; charset=utf-8", headers=headers)
            elif not url.startswith(ORIGIN):
                route.fulfill(body="", content_type=media_type, headers={"access-control-allow-origin": "*"})
            elif file and file.is_file():
                route.fulfill(body=file.read_bytes(), content_type=media_type)
            else:
                outcome.blocked.add((DIRECTIVES.get(route.request.resource_type, "connect-src"), "self"))
                route.fulfill(status=404)

        def listen(message):
            if message.type == "warning":
                outcome.warnings.append(message.text)
            if message.text.startswith("blocked "):
                _, directive, url = message.text.split(" ", 2)
                what = "/".join(url.split("/")[:3]) if "//" in url else url
                outcome.blocked.add(
                    (directive.removesuffix("-elem").removesuffix("-attr"), "self" if what == ORIGIN else what)
                )

        with self.browser.new_context() as context:
            context.route("**/*", serve)
            context.add_init_script(RECORD)
            tab = context.new_page()
            tab.on("console", listen)
            tab.on("pageerror", lambda error: outcome.errors.append(error.message))
            tab.goto(f"{ORIGIN}/{entry}")
            view = tab.main_frame
            if frame:
                tab.evaluate(MOUNT, frame)
                view = view.child_frames[0]
            with contextlib.suppress(Error):
                for _ in range(wait // 25):
                    if (result := view.evaluate("window.testResult")) is not None:
                        outcome.result = result
                        break
                    tab.wait_for_timeout(25)
            tab.wait_for_timeout(100 if frame else 0)
        return outcome
