"""How a rule is declared. Its docstring is its entry in `mcpfold explain`, docs/rules.md and SARIF."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from ..errors import InputError, suggestion
from ..findings import Addition, Severity
from ..loads import Doubt, Load
from ..source import Span


class Problem(NamedTuple):
    """What a rule yields. Problems of one rule with the same `group` become one finding."""

    message: str
    span: Span
    fix: str
    why: str = ""
    severity: Severity | None = None
    """When it is not the rule's usual one."""
    doubt: Doubt | None = None
    hosts: tuple[str, ...] = ()
    policy: str = ""
    directive: str | None = None
    blocked: str | None = None
    addition: Addition | None = None
    group: str | None = None
    load: Load | None = None
    """The load that the chosen hosts will block, if a run of the page could show that."""
    is_routine_in_packages: bool = False
    """Whether libraries hold such code as a matter of course, so that it is only a note outside the app's own."""
    is_lead: bool = False
    """Whether it is worth a run, though it is no fault unless the browser blocks it."""
    package: str | None = None
    """The dependency whose code it is in. The gate fills this in."""


class Rule(NamedTuple):
    name: str
    severity: Severity
    stage: str
    """What it is given: `page`, `metadata`, `server` or `browser`."""
    run: Callable[[Any], Iterator[Problem]]

    @property
    def text(self) -> str:
        return inspect.cleandoc(self.run.__doc__ or self.name)

    @property
    def summary(self) -> str:
        return self.text.partition("\n")[0]


RULES: dict[str, Rule] = {}
Check = TypeVar("Check", bound=Callable[[Any], Iterator[Problem]])


def rule(name: str, severity: Severity, stage: str = "page") -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        RULES[name] = Rule(name, severity, stage, check)
        return check

    return register


def named(name: str) -> Rule:
    if name not in RULES:
        raise InputError(f"unknown rule {name}", hint=suggestion(name, sorted(RULES)))
    return RULES[name]


Raised = tuple[Rule, Problem]


def problems(subject: Any, *stages: str) -> Iterator[Raised]:
    return ((rule, problem) for rule in RULES.values() if rule.stage in stages for problem in rule.run(subject))


def severity_of(rule: Rule, problem: Problem) -> Severity:
    """A doubt can only make a problem milder."""
    severity = problem.severity or rule.severity
    return max(severity, problem.doubt.severity, key=lambda level: level.rank) if problem.doubt else severity
