"""What packages.json knows about particular packages. None of it outranks a run, or applies to the app's own code."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .findings import Severity
from .loads import Doubt
from .rules.registry import Problem

_SHAPE_REACH = 1500


class PackageFacts(NamedTuple):
    packages: tuple[str, ...]
    """The first is the name for code that only its shape gives away."""
    about: tuple[str, ...]
    """The problems that it speaks of: each is a rule, a directive or what is blocked."""
    shape: str = ""
    """A pattern for text near the site that outlives minifying, and being bundled into another package."""
    cure: str = ""
    idle: str = ""
    """Why the site seldom runs. It counts only when no run can settle the site."""
    minor: Doubt | None = None
    """Why the site is not worth a run, and how it is reported without one."""
    if_page_has: str = ""
    """Text that the page must hold for `minor` to apply."""


def _entry(stored: dict[str, Any]) -> PackageFacts:
    minor = stored.get("minor", {})
    return PackageFacts(
        tuple(stored["packages"]),
        tuple(stored["about"]),
        stored.get("shape", ""),
        stored.get("cure", ""),
        stored.get("idle", ""),
        Doubt(minor["reason"], Severity(minor["severity"]), likely=False) if minor else None,
        minor.get("ifPageHas", ""),
    )


@cache
def entries() -> tuple[PackageFacts, ...]:
    return tuple(map(_entry, json.loads(Path(__file__).with_suffix(".json").read_bytes())))


def is_known(package: str) -> bool:
    return any(package in entry.packages for entry in entries())


def entry_for(rule_name: str, problem: Problem) -> PackageFacts | None:
    """For a problem that is not in the app's own code, and whose span is resolved."""
    source, start, _ = problem.span
    near = source.data[max(0, start - _SHAPE_REACH) : start + _SHAPE_REACH]
    relevant = [entry for entry in entries() if {rule_name, problem.directive, problem.blocked} & set(entry.about)]
    by_name = (entry for entry in relevant if problem.package in entry.packages)
    by_shape = (entry for entry in relevant if entry.shape and re.search(entry.shape.encode(), near, re.DOTALL))
    return next(by_name, None) or next(by_shape, None)
