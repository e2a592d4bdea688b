"""The report for people."""

from ..findings import Report
from ..findings.diagnostics import diagnostic

__all__ = ["diagnostic", "render", "summary"]
render = Report.text
summary = Report.summary
