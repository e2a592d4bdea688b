"""Workflow commands, which GitHub Actions shows as annotations."""

from ..errors import Error
from ..findings import Finding, Report, Severity
from ..source import Place, printable
from .repository import repository_path

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_LONGEST_MESSAGE = 4096


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _position(place: Place) -> dict[str, object]:
    start = {"file": printable(repository_path(place.path)), "line": place.line}
    if place.end_line == place.line:
        return {**start, "col": place.column, "endColumn": place.end_column}
    return {**start, "endLine": place.end_line}


def _command(severity: Severity, title: str, place: Place | None, *lines: str) -> str:
    properties = {**(_position(place) if place else {}), "title": title}
    listed = ",".join(f"{k}={_escape(str(v)).replace(':', '%3A').replace(',', '%2C')}" for k, v in properties.items())
    message = "\n".join(filter(None, lines))
    return f"::{_LEVELS[severity]} {listed}::{_escape(message[:_LONGEST_MESSAGE])}\n"


def _annotation(finding: Finding) -> str:
    lines = (finding.message, finding.place.excerpt, finding.why, f"fix: {finding.fix}")
    return _command(finding.severity, finding.rule, finding.place, *lines)


def render_error(error: Error) -> str:
    return _command(Severity.ERROR, "mcpfold could not do its job", error.place, error.message, error.hint)


def render(report: Report, verbose: bool = False) -> str:
    return "".join(_annotation(f) for f in report.findings if verbose or f.severity is not Severity.NOTE)
