"""SARIF 2.1.0, with everything that GitHub code scanning requires."""

import hashlib
import json
import os
import re
from collections import Counter
from typing import Any
from urllib.parse import quote

from ..errors import Error
from ..findings import Finding, Report, Severity
from ..rules import RULES, Rule
from ..source import Place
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


def _location(place: Place) -> dict[str, Any]:
    region = {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
        "snippet": {"text": place.excerpt},
    }
    artifact = {"uri": quote(repository_path(place.path), errors="surrogateescape")}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _fingerprints(finding: Finding, seen: Counter[str]) -> dict[str, str]:
    """GitHub's upload action works out the line hash for any file that it can read, and warns if ours differs."""
    place = finding.place
    identity = (finding.rule, repository_path(place.path), finding.message, place.marked)
    digest = hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]
    seen[digest] += 1
    keys = ["mcpfoldFinding/v1"] if os.path.isfile(place.path) else ["mcpfoldFinding/v1", "primaryLocationLineHash"]
    return dict.fromkeys(keys, f"{digest}:{seen[digest]}")


def _result(finding: Finding, seen: Counter[str]) -> dict[str, Any]:
    text = ". ".join(filter(None, (finding.message, finding.why, f"Fix: {finding.fix}")))
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": _plain(text)},
        "locations": [_location(finding.place)],
        "partialFingerprints": _fingerprints(finding, seen),
    }


def _document(results: list[dict[str, Any]], invocation: dict[str, Any], version: str) -> str:
    run = {
        "tool": {"driver": {"name": "mcpfold", "version": version or "0", "rules": list(map(_rule, RULES.values()))}},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": results,
    }
    schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def render(report: Report, verbose: bool = False, version: str = "") -> str:
    findings = [f for f in report.findings if verbose or f.severity is not Severity.NOTE][:_MOST_RESULTS]
    seen: Counter[str] = Counter()
    return _document([_result(finding, seen) for finding in findings], {"executionSuccessful": True}, version)


def render_error(error: Error, version: str = "") -> str:
    """A run that failed, so that its lack of results is not taken to mean that the earlier alerts are mended."""
    notification = {
        "level": "error",
        "message": {"text": _plain(". ".join(filter(None, (error.message, error.hint))))},
        "locations": [_location(error.place)] if error.place else [],
    }
    return _document([], {"executionSuccessful": False, "toolExecutionNotifications": [notification]}, version)
