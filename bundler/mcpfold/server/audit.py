"""Checks a server. It calls no tool."""

from mcpfold_lint.findings import Report

from ..options import Options
from .session import introduced, start


def audit(options: Options) -> tuple[Report, int]:
    """The findings, and the number of UI resources."""
    with start(options) as session:
        # Loading the engine takes a fifth of a second, which the server spends starting.
        from ..audit import audit as verdict_on

        return verdict_on(introduced(session), options)
