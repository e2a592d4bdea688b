"""The rule for a suspect that is not held against the page."""

from collections.abc import Iterator
from typing import NamedTuple

from ..findings import Severity
from .registry import Problem, rule


class Unreached(NamedTuple):
    problem: Problem
    why: str
    """The ground for believing that it does not run."""


@rule("dormant-code", Severity.WARNING, "settling")
def dormant_code(suspect: Unreached) -> Iterator[Problem]:
    """A dependency holds code that the host would block, and the page does not seem to reach it.

    Either a run of the page never came to it, or no run could settle it and the code is known to be seldom used.
    Another tool result or a click may still reach it. There is one warning for each package, and
    `--ignore PACKAGE` hides it.
    """
    problem = suspect.problem
    message = f"{problem.load.via if problem.load else 'a load'} would be blocked if it ran"
    fix = f"nothing, if the app never uses it: --ignore {problem.package or 'dormant-code'} hides this"
    fix += "\nto let the run reach more, give it --tool-result or --click"
    plain = problem._replace(severity=None, doubt=None, addition=None, group="")
    yield plain._replace(message=message, why=suspect.why, fix=fix)
