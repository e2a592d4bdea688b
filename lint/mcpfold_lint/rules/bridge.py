"""Rules about how the page talks to its host."""

import re
from collections.abc import Iterator

from ..findings import Severity
from ..loads import Doubt, Feature, Use
from ..policy.host import Host
from .context import Context
from .registry import Problem, rule

_CONNECT = "connect with the MCP Apps SDK (new App(...).connect()), or send ui/initialize yourself"
_REMOTE_SCRIPT = Doubt("a remote script, which could not be read, may make one")
_OPENAI_DATA = re.compile(rb"\b(?:toolOutput|toolInput|toolResponseMetadata|callTool)\b")


def _reliance_on_openai(context: Context) -> Use | None:
    """Where the page takes its data from `window.openai`, if it is not sure to have another way."""
    if any(use.doubt is None for use in context.uses(Feature.HANDSHAKE)):
        return None
    uses = sorted(context.uses(Feature.OPENAI_GLOBAL), key=lambda use: use.doubt is not None)
    # A page that copes with its absence may use it only for extras, such as to report its height.
    return uses[0] if uses and (uses[0].doubt is None or _OPENAI_DATA.search(context.text.data)) else None


def _titles(hosts: list[Host]) -> str:
    return " and ".join(host.title for host in hosts)


@rule("openai-only", Severity.ERROR)
def openai_only(context: Context) -> Iterator[Problem]:
    """The page works only through `window.openai`, which the host does not provide.

    ChatGPT puts that object in the page. Other hosts send the tool's result only to a page that has made the
    `ui/initialize` handshake, which ChatGPT answers too. It is a warning when a remote script might make one.
    """
    hosts = [host for host in context.settings.chosen if not host.has_window_openai]
    if hosts and (use := _reliance_on_openai(context)):
        yield Problem(
            f"window.openai will be undefined on {_titles(hosts)}",
            use.span,
            f"{_CONNECT}\nfor an app that is only for ChatGPT: --host chatgpt",
            "no script in the page makes the ui/initialize handshake, so it has no other way to get its data",
            doubt=_REMOTE_SCRIPT if any(context.uses(Feature.HANDSHAKE)) else None,
            hosts=tuple(host.name for host in hosts),
        )


@rule("missing-handshake", Severity.WARNING)
def missing_handshake(context: Context) -> Iterator[Problem]:
    """No script in the page could make the `ui/initialize` handshake, and the host shows no page until it is made.

    Claude keeps the frame hidden until then, even for a static page. This is reported only for a host that you name.
    """
    hosts = [host for host in context.settings.chosen if host.hides_until_handshake]
    if hosts and not any(context.uses(Feature.HANDSHAKE)) and not _reliance_on_openai(context):
        yield Problem(
            f"{_titles(hosts)} will never show this page",
            context.page.document.source.span(0, 0),
            _CONNECT,
            "it keeps the frame hidden until the ui/initialize handshake, and no script in the page makes one",
            hosts=tuple(host.name for host in hosts),
        )
