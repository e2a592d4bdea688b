"""Judges what a server publishes, as a host would receive it. It calls no tool."""

from mcpfold_lint import gate
from mcpfold_lint.findings import Report

from . import judge
from .link.service import Service
from .options import Options
from .server.session import Session
from .server.views import read_server
from .settings import settings_of
from .site.inputs import Inputs


def audit(session: Session, options: Options) -> tuple[Report, int]:
    """The findings, and the number of UI resources."""
    settings = settings_of(options, Inputs())
    server, views = read_server(session, options, settings)
    wiring = gate.report(gate.problems(server, "server"), settings)
    app_tools = {tool.name: tool.is_visible_to("app") for tool in server.tools}
    with Service() as esbuild:
        pages = [judge.check_source(view.source, options, view.metadata, app_tools, esbuild) for view in views]
    return Report.combine([wiring, *pages]), len(server.resources)
