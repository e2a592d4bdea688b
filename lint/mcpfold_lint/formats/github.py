"""Workflow commands, which GitHub Actions shows as annotations."""

from ..findings import Finding, Report, Severity
from ..source import printable
from .repository import repository_path

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_LONGEST_MESSAGE = 4096


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _annotation(finding: Finding) -> str:
    place = finding.place
    properties: dict[str, object] = {"file": printable(repository_path(place.path)), "line": place.line}
    if place.end_line == place.line:
        properties |= {"col": place.column, "endColumn": place.end_column}
    else:
        properties["endLine"] = place.end_line
    properties["title"] = finding.rule
    listed = ",".join(f"{k}={_escape(str(v)).replace(':', '%3A').replace(',', '%2C')}" for k, v in properties.items())
    message = "\n".join(filter(None, (finding.message, place.excerpt, finding.why, f"fix: {finding.fix}")))
    return f"::{_LEVELS[finding.severity]} {listed}::{_escape(message[:_LONGEST_MESSAGE])}\n"


def render(report: Report, verbose: bool = False) -> str:
    return "".join(_annotation(f) for f in report.findings if verbose or f.severity is not Severity.NOTE)
