"""SARIF 2.1.0, with everything that GitHub code scanning requires."""

import hashlib
import json
import re
from collections import Counter
from typing import Any
from urllib.parse import quote

from ..findings import Finding, Report, Severity
from ..rules import RULES, Rule
from .repository import repository_path

_MOST_RESULTS = 25_000


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": " ".join(rule.text.split())[:1024]},
        "help": {"text": rule.text, "markdown": rule.text},
        "defaultConfiguration": {"level": rule.severity},
    }


def _plain(text: str) -> str:
    """In a SARIF message, `[text](target)` is a link."""
    return re.sub(r"\[([^\[\]]*)\]\(", r"\\[\1\\](", text)


def _result(finding: Finding, seen: Counter[str]) -> dict[str, Any]:
    place = finding.place
    path = repository_path(place.path)
    # GitHub's own fingerprint is the start of the line, which all findings in a minified file share.
    digest = hashlib.sha256(ascii((finding.rule, path, finding.message, place.marked)).encode()).hexdigest()[:16]
    seen[digest] += 1
    region = {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
        "snippet": {"text": place.excerpt},
    }
    text = ". ".join(filter(None, (finding.message, finding.why, f"Fix: {finding.fix}")))
    artifact = {"uri": quote(path, errors="surrogateescape")}
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": _plain(text)},
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
        "partialFingerprints": {"primaryLocationLineHash": f"{digest}:{seen[digest]}"},
    }


def render(report: Report, verbose: bool = False, version: str = "") -> str:
    findings = [f for f in report.findings if verbose or f.severity is not Severity.NOTE][:_MOST_RESULTS]
    seen: Counter[str] = Counter()
    run = {
        "tool": {"driver": {"name": "mcpfold", "version": version or "0", "rules": list(map(_rule, RULES.values()))}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, seen) for finding in findings],
    }
    schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"
