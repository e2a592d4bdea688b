"""Turns the rules' problems into a report."""

from collections.abc import Iterable

from . import ignoring
from .findings import Finding, Remedy, Report, in_order
from .loads import HOLE
from .policy.metadata import Metadata
from .rules.context import Settings
from .rules.registry import Raised, problems, severity_of
from .source import displayable

__all__ = ["Raised", "problems", "report"]
_REPEATS_SHOWN = 3


def _shown(text: str) -> str:
    return displayable(text.replace(HOLE, "${...}"))


def _finding(group: list[Raised], settings: Settings) -> Finding:
    group.sort(key=lambda raised: (severity_of(*raised).rank, raised[1].package is not None))
    rule, problem = group[0]
    message, why = f"{problem.package}: {problem.message}" if problem.package else problem.message, problem.why
    if problem.doubt:
        message = message.replace(" will ", " may ", 1)
        why = f"{why}; but {problem.doubt.reason}" if why else problem.doubt.reason
    hosts = tuple(dict.fromkeys(host for _, other in group for host in other.hosts))
    spans = list(dict.fromkeys(other.span for _, other in group))
    return Finding(
        rule.name,
        severity_of(rule, problem),
        _shown(message),
        "\n".join(map(_shown, problem.fix.split("\n"))),
        tuple(span.place() for span in spans[: 1 + _REPEATS_SHOWN]),
        _shown(why),
        displayable(problem.policy),
        hosts or tuple(host.name for host in settings.chosen),
        problem.directive,
        problem.blocked,
        problem.addition if problem.doubt is None or problem.doubt.likely else None,
        len(spans) - 1,
        problem.package,
    )


def report(raised: Iterable[Raised], settings: Settings, metadata: Metadata | None = None) -> Report:
    groups: dict[object, list[Raised]] = {}
    for rule, problem in raised:
        if not ignoring.silences(settings.ignore, rule, problem):
            key = (problem.message, problem.span) if problem.group is None else problem.group
            # One declaration cures an origin, whoever loads from it.
            package = None if problem.addition else problem.package
            groups.setdefault((rule.name, key, package), []).append((rule, problem))
    findings = in_order(_finding(group, settings) for group in groups.values())
    needed = Report(findings).additions
    remedies = (Remedy(metadata.source.path, metadata.with_additions(needed)),) if metadata and needed else ()
    return Report(findings, settings.strict, remedies)
