"""One thing that is wrong with a page."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from ..source import Place


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @property
    def rank(self) -> int:
        """0 for the worst."""
        return ("error", "warning", "note").index(self)


class Addition(NamedTuple):
    """An origin to add to one list of `ui.csp`."""

    key: str
    origin: str


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    message: str
    fix: str
    places: tuple[Place, ...]
    """Its own position, then those of its first repeats."""
    why: str = ""
    policy: str = ""
    """The directive that decides, as the host enforces it."""
    hosts: tuple[str, ...] = ()
    directive: str | None = None
    blocked: str | None = None
    addition: Addition | None = None
    repeats: int = 0
    """How many more places have the same problem."""
    package: str | None = None
    """The dependency whose code it is in, when that is known."""

    @property
    def place(self) -> Place:
        return self.places[0]

    @property
    def path(self) -> str:
        return self.place.path

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def column(self) -> int:
        return self.place.column

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Finding":
        typed: dict[str, Any] = {
            "severity": Severity(record["severity"]),
            "places": tuple(Place(*place) for place in record["places"]),
            "hosts": tuple(record["hosts"]),
            "addition": record["addition"] and Addition(*record["addition"]),
        }
        return cls(**(record | typed))


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Worst first, then by place, so that the order does not depend on how they were found."""
    return sorted(findings, key=lambda f: (f.severity.rank, f.path, f.line, f.column, f.rule, f.message, f.hosts))
