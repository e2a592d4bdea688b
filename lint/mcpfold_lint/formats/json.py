"""The report as versioned JSON."""

import json
from typing import Any

from ..findings import Finding, Report


def fields(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "hosts": finding.hosts,
        "fix": finding.fix,
        "directive": finding.directive,
        "blocked": finding.blocked,
        "why": finding.why,
        "excerpt": finding.place.excerpt,
        "repeats": finding.repeats,
        "package": finding.package,
    }


def render(report: Report) -> str:
    return json.dumps({"version": 1, "findings": list(map(fields, report.findings))}, indent=2) + "\n"
