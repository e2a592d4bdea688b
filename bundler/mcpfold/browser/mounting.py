"""How a host frames a page: what its sandbox serves, and the policy that the page runs under."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from mcpfold_lint.policy.host import Host
from mcpfold_lint.policy.judge import csp_on
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.source import Source, Span

from .sample import Json

_WEB = Path(__file__).with_name("web")
HOST_SCRIPTS = (_WEB / "styles.js", _WEB / "height.js", _WEB / "host.js")
_FEATURES = {"clipboardWrite": "clipboard-write"}
_BEFORE_CONTENT = re.compile(rb"(?is)(?:\s+|<!--.*?-->|<(?:!doctype|\?xml|html|head)(?:\s[^>]*)?>)*")
_WITNESS_PARTS = ("natives.js", "rest.js", "look.js", "openai.js", "storage.js", "witness.js")
_ANY_TOOL = {"name": "sample", "inputSchema": {"type": "object"}}


def asset(name: str) -> bytes:
    return (_WEB / name).read_bytes()


@cache
def _witness() -> bytes:
    return b"<script>(() => {\n%b})()</script>" % b"".join(map(asset, _WITNESS_PARTS))


@dataclass(frozen=True)
class Mount:
    """One page on one host."""

    page: Source
    metadata: Metadata
    host: Host
    tool: Json | None = None
    """The tool that opens the view, as its server lists it."""

    @cached_property
    def _witness_start(self) -> int:
        before = _BEFORE_CONTENT.match(self.page.data)
        return before.end() if before else 0

    @cached_property
    def witnessed(self) -> Source:
        """The page as it is run: the script that reports on it comes ahead of any of its own."""
        data, start = self.page.data, self._witness_start
        return Source(self.page.path, data[:start] + _witness() + data[start:])

    def policy(self, report_url: str) -> str:
        """The host's policies. The additions enforce nothing: they ask the browser to say more about what it blocks."""
        own = self.host.headers(csp_on(self.host, self.metadata))
        headers = ", ".join(f"{header}; report-uri {report_url}" for header in own)
        return re.sub(r"[\r\n\0]", " ", headers).replace("script-src ", "script-src 'report-sample' ")

    @property
    def has_proxy(self) -> bool:
        """A page that its host mounts by `document.write` is served instead. It gets the same origin, kind of address
        and policy either way, and the browser gives no true line numbers for a written one."""
        return self.host.mount == "srcdoc"

    def document(self) -> bytes:
        """What the sandbox origin serves: the page itself, or the proxy that mounts it."""
        return asset("proxy.html") if self.has_proxy else self.witnessed.data

    def description(self) -> Json:
        """What host.js needs to know, apart from the page's text."""
        granted = filter(self.host.grants, self.metadata.ui.get("permissions", {}))
        return {
            "hasProxy": self.has_proxy,
            "sandbox": " ".join(self.host.sandbox),
            "allow": "; ".join(f"{_FEATURES.get(name, name)} *" for name in granted),
            "hasOpenai": self.host.has_window_openai,
            "stubbedStorage": self.host.stubs_storage,
            "mayConnect": b"ui/initialize" in self.page.data,
            "tool": self.tool or _ANY_TOOL,
        }

    def at(self, line: int, column: int) -> Span | None:
        """The place in the page of a line and UTF-16 column that the browser gave, both counted from 1."""
        if not 0 < line <= len(self.witnessed.line_starts) or column < 1:
            return None
        offset = self.witnessed.utf16_offset(line, column - 1)
        if offset >= self._witness_start:
            offset -= len(_witness())
            if not self._witness_start <= offset < len(self.page.data):
                return None
        return self.page.span(offset, offset + 1)

    def find(self, text: str) -> Span | None:
        """Where the page first spells this text."""
        data = text.encode(errors="replace")
        start = self.page.data.find(data) if data else -1
        return self.page.span(start, start + len(data)) if start >= 0 else None
