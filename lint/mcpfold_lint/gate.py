"""Runs the rules, and turns their problems into a report."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from . import urls
from .errors import InputError
from .findings import Addition, Finding, Remedy, Report, Severity, in_order
from .policy.csp import parse_expression
from .policy.metadata import Metadata
from .rules import RULES, Rule, named
from .rules.context import Context, Settings
from .rules.registry import Problem
from .source import Span, displayable

_REPEATS_SHOWN = 3
_COMMENT = rb"(?://|/\*|<!--)[\s!*]*mcpfold-ignore(?![\w-])[:\[ \t]*((?:[a-z]+-[a-z-]*[a-z][, \t]*)*)"
Raised = tuple[Rule, Problem]


def problems(subject: Any, *stages: str) -> Iterator[Raised]:
    return ((rule, problem) for rule in RULES.values() if rule.stage in stages for problem in rule.run(subject))


def _is_origin(entry: str) -> bool:
    return "." in entry or ":" in entry


def validate_ignores(ignore: Iterable[str]) -> None:
    for entry in ignore:
        if not _is_origin(entry):
            named(entry)
        elif parse_expression(entry) is None:
            raise InputError(f"cannot ignore {entry}: it is neither a rule nor an origin")


def _is_ignored(rule: Rule, problem: Problem, ignore: Iterable[str]) -> bool:
    target = urls.target(problem.blocked) if problem.blocked and "://" in problem.blocked else None
    origins = filter(None, map(parse_expression, filter(_is_origin, ignore)))
    return rule.name in ignore or bool(target and any(origin.matches(target) for origin in origins))


def has_ignore_mark(data: bytes) -> bool:
    """Whether a file, which may be UTF-16, can hold an ignore comment."""
    return b"mcpfold-ignore" in (data.replace(b"\0", b"") if data.startswith((b"\xff\xfe", b"\xfe\xff")) else data)


def _has_ignore_comment(rule: Rule, span: Span) -> bool:
    """A comment silences its own line; one that stands alone on a line silences the next."""
    source, start, _ = span.resolve()
    line = source.position(start)[0]
    starts = [*source.line_starts[max(0, line - 2) : line + 1], len(source.data)]
    own = starts[line > 1]
    for comment in re.compile(_COMMENT).finditer(source.data, starts[0], starts[1 + (line > 1)]):
        names = comment[1].replace(b",", b" ").decode().split()
        reaches = comment.start() >= own or not source.data[starts[0] : comment.start()].strip(b" \t{")
        if reaches and (not names or rule.name in names):
            return True
    return False


def _signature(rule: Rule, problem: Problem) -> str:
    return f"{rule.name} {problem.directive} {problem.blocked}" if problem.blocked else rule.name


def _severity(rule: Rule, problem: Problem) -> Severity:
    severity = problem.severity or rule.severity
    return max(severity, problem.doubt.severity if problem.doubt else severity, key=lambda level: level.rank)


def _finding(group: list[Raised], settings: Settings) -> Finding:
    group.sort(key=lambda raised: _severity(*raised).rank)
    rule, problem = group[0]
    message, why = problem.message, problem.why
    if problem.doubt:
        message, why = (
            message.replace(" will ", " may ", 1),
            "; ".join(filter(None, (why, f"but {problem.doubt.reason}"))),
        )
    hosts = tuple(dict.fromkeys(host for _, other in group for host in other.hosts))
    spans = list(dict.fromkeys(other.span for _, other in group))
    return Finding(
        rule.name,
        _severity(rule, problem),
        displayable(message),
        "\n".join(map(displayable, problem.fix.split("\n"))),
        tuple(span.place() for span in spans[: 1 + _REPEATS_SHOWN]),
        displayable(why.removeprefix("but ")),
        displayable(problem.policy),
        hosts or tuple(host.name for host in settings.chosen),
        problem.directive,
        problem.blocked,
        problem.addition if problem.doubt is None or problem.doubt.likely else None,
        len(spans) - 1,
    )


def report(raised: Iterable[Raised], settings: Settings, metadata: Metadata | None = None) -> Report:
    groups: dict[object, list[Raised]] = {}
    for rule, problem in raised:
        if not _is_ignored(rule, problem, settings.ignore):
            key = (problem.message, problem.span) if problem.group is None else problem.group
            groups.setdefault((rule.name, key), []).append((rule, problem))
    findings = in_order(_finding(group, settings) for group in groups.values())
    needed = additions(findings)
    remedies = (Remedy(metadata.source.path, metadata.with_additions(needed)),) if metadata and needed else ()
    return Report(findings, settings.strict, remedies)


def additions(findings: Iterable[Finding]) -> list[Addition]:
    """The origins that the page needs declared, or probably does."""
    return [f.addition for f in findings if f.addition and f.severity is not Severity.NOTE]


def judge(context: Context, has_comments: bool) -> tuple[Report, set[str]]:
    """The report, and the signatures of what ignore comments kept out of it.

    Finding a comment can take a source map, so it is tried only when the caller says that there is one.
    """
    kept, silenced = [], set()
    for rule, problem in problems(context, "metadata", "page"):
        if has_comments and _has_ignore_comment(rule, problem.span):
            silenced.add(_signature(rule, problem))
        elif _signature(rule, problem) not in context.page.silenced:
            kept.append((rule, problem))
    return report(kept, context.settings, context.metadata), silenced
