"""The problems of a page, each with what is known of its place: whose code it is, and whether a comment silences it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from . import ignoring
from .owners import Owner, owner_of
from .record import Record
from .rules import Rule
from .rules.context import Context
from .rules.registry import Problem, problems
from .source import Source, Span


@dataclass(frozen=True)
class Case:
    rule: Rule
    problem: Problem
    """Its span is in the file that was written."""
    site: str
    """A key that is the same whether the page is judged as it is built or read back from its file."""
    owner: Owner
    is_silenced: bool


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


def cases_of(context: Context, record: Record) -> Iterator[Case]:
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

    for rule, problem, site in _with_sites(context):
        span = problem.span.resolve()
        owner = owner_of(span, page_path)
        by_line = comments_by_line(span.source, owner.package is not None)
        comments = by_line.get(span.source.position(span.start)[0], ()) if by_line else ()
        if site in record.packages:
            owner = Owner(is_app=False, package=record.packages[site])
        is_silenced = (
            site in ignored
            # Pages of the first release list what was silenced in <meta> tags.
            or _signature(rule, problem) in context.page.silenced
            or any(comment.silences(rule, problem) for comment in comments)
        )
        yield Case(rule, problem._replace(span=span, package=owner.package), site, owner, is_silenced)
