"""The problems of a page, each with what is known of its place: whose code it is, and whether a comment silences it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from . import ignoring, packages
from .findings import Severity
from .loads import Trait
from .owners import APP, Owner, owner_of
from .record import Record
from .rules import Rule
from .rules.context import Context
from .rules.registry import Problem, problems, severity_of
from .source import Source, Span


@dataclass(frozen=True, eq=False)
class Case:
    rule: Rule
    problem: Problem
    """Its span is in the file that was written."""
    owner: Owner
    known: packages.PackageFacts | None
    site: str = ""
    """A key that is the same whether the page is judged as it is built or read back from its file."""
    twin_sites: tuple[str, ...] = ()
    """Other sites of the built page that lead back to the same place. A later check sees each on its own."""
    has_comment: bool = False
    is_silenced: bool = False
    """By a comment, or by `--ignore`."""

    @property
    def sites(self) -> tuple[str, ...]:
        return (self.site, *self.twin_sites)

    @property
    def severity(self) -> Severity:
        return severity_of(self.rule, self.problem)

    @property
    def is_suspect(self) -> bool:
        """Whether it is a blocked load that a run has to settle."""
        load, is_minor = self.problem.load, self.known and self.problem.doubt and self.problem.doubt is self.known.minor
        if self.owner.is_app or self.is_silenced or is_minor or self.severity is Severity.NOTE:
            return False
        # An origin in code of unknown source may be the app's own, and declaring it is the cure either way.
        may_be_own = self.problem.addition is not None and self.owner.package is None
        return load is not None and Trait.BY_SCRIPT in load.traits and not may_be_own

    @property
    def needs_a_run(self) -> bool:
        return self.is_suspect or (self.problem.is_lead and not self.is_silenced)

    @property
    def is_worth_recording(self) -> bool:
        """Whether its verdict depends on its not being the app's own."""
        names_a_package = self.owner.package is not None and self.severity is not Severity.NOTE
        return names_a_package or self.known is not None or self.is_suspect


def _signature(rule: Rule, problem: Problem) -> str:
    return f"{rule.name} {problem.directive} {problem.blocked}" if problem.blocked else rule.name


def _with_sites(context: Context) -> Iterator[tuple[Rule, Problem, str]]:
    """A site is told by its finding, its words, which escaping leaves alone, and how many alike come before it."""
    alike: dict[bytes, dict[Span, int]] = defaultdict(dict)
    for rule, problem in problems(context, "metadata", "page"):
        source, start, end = problem.span
        words = re.sub(rb"\W+", b"", source.data[start : min(end, start + 400)])[:100]
        key = _signature(rule, problem).encode(errors="replace") + words
        ordinal = alike[key].setdefault(problem.span, len(alike[key]))
        yield rule, problem, hashlib.sha256(b"%b %d" % (key, ordinal)).hexdigest()[:16]


def _one_to_a_site(cases: list[Case]) -> list[Case]:
    """A call whose URL has several forms is reported once, by the worst. Each origin still needs its own finding."""
    worst: dict[object, int] = {}
    alike: dict[object, list[Case]] = defaultdict(list)
    for case in sorted(cases, key=lambda case: case.severity.rank):
        problem = case.problem
        is_milder = worst.setdefault((problem.span, problem.directive), case.severity.rank) < case.severity.rank
        if not problem.directive:
            alike[case].append(case)
        elif problem.addition or not is_milder:
            alike[case.rule.name, problem.span, problem.directive, problem.blocked, problem.hosts].append(case)
    twins = {first: tuple(other.site for other in others) for first, *others in alike.values()}
    return [replace(case, twin_sites=twins[case]) for case in cases if case in twins]


def _case(rule: Rule, problem: Problem, owner: Owner, context: Context) -> Case:
    problem = problem._replace(package=owner.package)
    known = None if owner.is_app else packages.entry_for(rule.name, problem)
    if known:
        problem = problem._replace(package=owner.package or known.packages[0])
    if problem.is_routine_in_packages and not owner.is_app:
        problem = problem._replace(severity=Severity.NOTE)
    if known and known.minor and known.if_page_has.encode() in context.text.data:
        problem = problem._replace(doubt=known.minor)
    return Case(rule, problem, owner, known, is_silenced=ignoring.silences(context.settings.ignore, rule, problem))


def case_from_run(rule: Rule, problem: Problem, context: Context) -> Case:
    span = problem.span.resolve()
    case = _case(rule, problem._replace(span=span), owner_of(span, context.page.document.source.path), context)
    return replace(case, problem=case.problem._replace(doubt=None))


def _blamed(problem: Problem, page_path: str) -> tuple[Span, Owner]:
    """A package that loads a URL which the app gave it does so for the app."""
    span = problem.span.resolve()
    owner = owner_of(span, page_path)
    spelt_at = problem.load.spelt_at if problem.load else None
    if not owner.is_app and spelt_at and owner_of(spelt_at, page_path).is_app:
        return spelt_at.resolve(), APP
    return span, owner


def cases_of(context: Context, record: Record) -> list[Case]:
    page_path, ignored = context.page.document.source.path, set(record.ignored)

    @cache
    def comments_by_line(source: Source, is_package: bool) -> dict[int, list[ignoring.Comment]]:
        comments, by_line = ignoring.comments_in(source), defaultdict(list)
        # The user cannot correct a comment in a package.
        ignoring.refuse_unknown_names(() if is_package else comments)
        for comment in comments:
            for line in comment.lines:
                by_line[line].append(comment)
        return by_line

    cases = []
    for rule, problem, site in _with_sites(context):
        span, owner = _blamed(problem, page_path)
        by_line = comments_by_line(span.source, owner.package is not None)
        comments = by_line.get(span.source.position(span.start)[0], ()) if by_line else ()
        owner = Owner(is_app=False, package=record.packages[site] or None) if site in record.packages else owner
        has_comment = (
            site in ignored
            # Pages of the first release list what was silenced in <meta> tags.
            or _signature(rule, problem) in context.page.silenced
            or any(comment.silences(rule, problem) for comment in comments)
        )
        case = _case(rule, problem._replace(span=span), owner, context)
        cases.append(replace(case, site=site, has_comment=has_comment, is_silenced=has_comment or case.is_silenced))
    return _one_to_a_site(cases)
