"""How a host frames a page, and what the browser's reports from it mean."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mcpfold_lint import gate, urls
from mcpfold_lint.findings import Report
from mcpfold_lint.policy.host import Host
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.rules.behaviour import Event, Run
from mcpfold_lint.rules.context import Settings
from mcpfold_lint.source import Source, Span

_FEATURES = {"clipboardWrite": "clipboard-write"}
# The start of the code that was refused: nothing, or a constant.
_PROBE = re.compile(r"(?:\(?function anonymous\()?\s*(?:\) \{)?\s*(?:return (?:this|true|1);?|1|this)?\s*(?:\}\)?)?\s*")


def asset(name: str) -> bytes:
    return Path(__file__).with_name("web").joinpath(name).read_bytes()


def witness() -> bytes:
    """On one line, so that putting it in a page moves none of the page's own lines."""
    return b" ".join(line.strip() for line in asset("witness.js").splitlines() if not line.strip().startswith(b"//"))


class Frame:
    def __init__(self, page: Source, metadata: Metadata, host: Host) -> None:
        self.page = page
        self.metadata = metadata
        self.host = host
        start = re.search(rb"(?i)<head(?:\s[^>]*)?>", page.data[:4096]) or re.match(
            rb"(?i)\s*(<!doctype[^>]*>)?", page.data
        )
        at = start.end() if start else 0
        self.watched = page.edited([(at, at, b"<script>%b</script>" % witness())])

    @property
    def policy(self) -> str:
        """`report-sample` changes nothing that is enforced; it tells an eval probe from real code."""
        headers = ", ".join(self.host.headers(self.metadata.csp))
        return re.sub(r"[\r\n\0]", " ", headers).replace("script-src ", "script-src 'report-sample' ")

    def document(self) -> bytes:
        """What the sandbox origin serves: the page itself, or the proxy that mounts it."""
        return self.watched.data if self.host.mount == "url" else asset("proxy.html")

    def description(self) -> dict[str, Any]:
        """What host.js needs to mount the page."""
        features = [_FEATURES.get(name, name) for name in self.metadata.ui.get("permissions", {})]
        return {
            "html": self.watched.data.decode(errors="replace"),
            "sandbox": " ".join(self.host.sandbox),
            "mount": self.host.mount,
            "allow": "; ".join(f"{feature} *" for feature in features),
        }

    def locate(self, line: int = 0, column: int = 0, text: str = "") -> Span:
        """A line and UTF-16 column of the mounted page, or else the place where some text stands."""
        if 0 < line <= len(self.watched.line_starts) and column > 0:
            at = self.watched.utf16_offset(line, column - 1)
            return self.watched.span(at, at + 1)
        at = self.page.data.find(text.encode(errors="replace")) if text else -1
        return self.page.span(at, at + len(text.encode(errors="replace"))) if at >= 0 else self.page.span(0, 0)

    def event(self, seen: Mapping[str, Any], sandbox_origin: str) -> Event | None:
        """What a message from witness.js amounts to. The page can forge one, so nothing in it is trusted."""
        url, directive = (
            str(seen.get("url", "")),
            str(seen.get("directive", "")).removesuffix("-elem").removesuffix("-attr"),
        )
        line, column = (value if isinstance(value, int) else 0 for value in (seen.get("line"), seen.get("column")))
        if str(seen.get("file", "")).startswith("http") and not str(seen["file"]).startswith(sandbox_origin):
            line = 0
        if seen.get("what") == "error":
            return Event("error", str(seen.get("message")).removeprefix("Uncaught "), self.locate(line, column))
        if url == "eval" and _PROBE.fullmatch(str(seen.get("sample", ""))):
            return None
        target = urls.target(url.replace(sandbox_origin, urls.OWN_ORIGIN)) if "://" in url else None
        is_written = target and url.encode(errors="replace") in self.page.data
        span = self.locate(text=url) if is_written else self.locate(line, column)
        return Event("violation", target.word if target else url or "data", span, directive, url if target else "")

    def report(self, events: list[Event], settings: Settings) -> Report:
        run = Run(events, self.metadata, self.host)
        return gate.report(gate.problems(run, "browser"), settings._replace(hosts=(self.host,)), self.metadata)
