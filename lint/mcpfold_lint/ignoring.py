"""What `--ignore` and ignore comments silence."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from . import urls
from .errors import InputError, closest, suggestion
from .policy.csp import Expression, parse_expression
from .record import has_record
from .rules import RULES, Rule
from .rules.registry import Problem
from .source import Source, Span

MARK = b"mcpfold-ignore"
_COMMENT = re.compile(rb"(?://|/\*|<!--)[\s!*]*%b(?![\w-])[:\[ \t]*([^\n]*?)(?:\*/|-->|(?=</script)|$)" % MARK, re.M)
_REASON = re.compile(rb"\]|(?:^|\s)(?:--|//)")
_WORD = re.compile(rb"(,?)\s*([^\s,]+)")
_PACKAGE_NAME = re.compile(r"(?:@[\w.~-]+/)?\w[\w.~-]*", re.ASCII)


def _origin(entry: str) -> Expression | None:
    return parse_expression(entry) if "." in entry or ":" in entry else None


def is_rule_or_origin(entry: str) -> bool:
    return entry in RULES or _origin(entry) is not None


def validate(entries: Iterable[str], is_package: Callable[[str], bool]) -> None:
    """Refuses an entry of `--ignore` that can silence nothing."""
    for entry in entries:
        if not is_rule_or_origin(entry) and not (_PACKAGE_NAME.fullmatch(entry) and is_package(entry)):
            message = f"cannot ignore {entry}: unknown rule, and neither an origin nor a package of this app"
            raise InputError(message, hint=suggestion(entry, sorted(RULES)))


def resembles_a_rule(entry: str) -> bool:
    return bool(difflib.get_close_matches(entry.replace("_", "-"), RULES, cutoff=0.85))


def silences(entries: Sequence[str], rule: Rule, problem: Problem) -> bool:
    """Whether one of the entries names a problem's rule, its package or the origin that it loads from."""
    if rule.name in entries or problem.package in entries:
        return True
    target = urls.target(problem.blocked) if entries and "://" in (problem.blocked or "") and problem.blocked else None
    return target is not None and any(origin.matches(target) for origin in filter(None, map(_origin, entries)))


class Comment(NamedTuple):
    lines: range
    """The lines that it covers."""
    names: tuple[Span, ...]

    def silences(self, rule: Rule, problem: Problem) -> bool:
        return not self.names or silences([_text(name) for name in self.names], rule, problem)


def _text(name: Span) -> str:
    return name.data.decode(errors="replace")


def _names(source: Source, start: int, end: int) -> Iterator[Span]:
    """The list ends at `--`, or at a word that follows no comma and names nothing. The rest is a reason."""
    reason = _REASON.search(source.data[start:end])
    for index, word in enumerate(_WORD.finditer(source.data, start, start + reason.start() if reason else end)):
        name = source.span(*word.span(2))
        if index and not word[1] and not is_rule_or_origin(_text(name)):
            return
        yield name


def comments_in(source: Source) -> list[Comment]:
    """A comment covers its own line, and the next one if it stands alone.

    In a built page its line may hold far more than it did in the source, so there the record speaks in its place.
    """
    data, comments = source.data, []
    for match in _COMMENT.finditer(data) if MARK in data and not has_record(data) else ():
        before = data[data.rfind(b"\n", 0, match.start()) + 1 : match.start()]
        after = data[match.end() : match.end() + 200].partition(b"\n")[0]
        line = source.position(match.start(1))[0]
        stands_alone = not (before + after).strip(b" \t{}")
        comments.append(Comment(range(line, line + 1 + stands_alone), tuple(_names(source, *match.span(1)))))
    return comments


def refuse_unknown_names(comments: Iterable[Comment]) -> None:
    for name in (name for comment in comments for name in comment.names):
        if not is_rule_or_origin(_text(name)):
            match = closest(_text(name), RULES)
            hint = f"Did you mean {match}?" if match else "Name rules or origins, and put a reason after --."
            raise InputError(f"unknown rule {_text(name)} in an ignore comment", name, hint)
