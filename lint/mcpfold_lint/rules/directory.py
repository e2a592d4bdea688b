"""What the hosts' app directories ask of a submission."""

import re
from collections.abc import Iterator

from ..findings import Severity
from ..policy.host import Directory
from ..protocol import LEGACY
from ..publication import Item, Resource
from ..source import Span, shorten
from .registry import Problem, rule
from .wiring import Server

_COLOR_SCHEME = re.compile(rb"""<meta\s[^>]*name\s*=\s*["']?color-scheme""", re.IGNORECASE)
Shortfall = tuple[str, Span, str]
"""What the directory asks for, where it is missing, and the fix."""


def _of_tool(tool: Item, directory: Directory) -> Iterator[Shortfall]:
    for choices in directory.tool_fields:
        if all(tool.get(*field.split(".")) is None for field in choices):
            wanted = " or ".join(choices)
            yield f"{wanted} on each tool", tool.span("name"), f"set {wanted} on {shorten(tool.name)}"
    for field in directory.short_fields:
        path, most = field.split("."), directory.max_field_length
        if len(str(tool.get(*path) or "")) > most:
            yield f"at most {most} characters in a tool's {path[-1]}", tool.span(*path), "shorten it"


def _of_resource(resource: Resource, directory: Directory) -> Iterator[Shortfall]:
    item, span = resource.declaration, resource.content.span("uri")
    domain = str(item.meta.get("openai/widgetDomain") or item.ui.get("domain"))
    if directory.needs_domain and not re.fullmatch(r"https://[^/?#*@\s]+", domain):
        yield "a domain that is an exact https origin", span, 'add "openai/widgetDomain": "https://HOST" to its _meta'
    if directory.needs_csp and item.ui.get("csp") is None and item.meta.get(LEGACY) is None:
        yield "a declared policy, even an empty one", span, 'add "ui": {"csp": {}} to its _meta'
    if directory.needs_color_scheme and resource.is_html and not _COLOR_SCHEME.search(resource.text.data):
        yield "a color-scheme meta element", span, 'add <meta name="color-scheme" content="light dark"> to the page'


@rule("directory-requirement", Severity.NOTE, "server")
def directory_requirement(server: Server) -> Iterator[Problem]:
    """The app directory of a host named with `--host` asks for something that the server lacks.

    The app works without it; it matters only for a submission. The requirements are those of October 2026.
    """
    for host in server.settings.chosen:
        shortfalls = [each for tool in server.tools for each in _of_tool(tool, host.directory)]
        shortfalls += [each for view in server.resources.values() for each in _of_resource(view, host.directory)]
        for wanted, span, fix in shortfalls:
            message = f"the directory of {host.title} asks for {wanted}"
            yield Problem(message, span, fix, hosts=(host.name,), group=message)
