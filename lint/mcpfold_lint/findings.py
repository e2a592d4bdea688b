"""What a check reports. These are plain values: they can be compared, pickled and stored as JSON."""

from collections.abc import Iterable
from dataclasses import InitVar, dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from .source import Place


class Locator:
    """Only until the cache stores reports with `as_record`."""

    def __init__(self, find: Any) -> None:
        self.place = find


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
    locators: InitVar[Any] = ()

    def __post_init__(self, locators: Any) -> None:
        object.__setattr__(self, "places", tuple(Place(*place) for place in self.places))

    def _asdict(self) -> dict[str, Any]:
        return dict(vars(self))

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
        typed = {
            "severity": Severity(record["severity"]),
            "places": tuple(Place(*place) for place in record["places"]),
            "hosts": tuple(record["hosts"]),
            "addition": record["addition"] and Addition(*record["addition"]),
        }
        return cls(**(record | typed))


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Worst first, then by place, so that the order does not depend on how they were found."""
    return sorted(findings, key=lambda f: (f.severity.rank, f.path, f.line, f.column, f.rule, f.message, f.hosts))


class Remedy(NamedTuple):
    """The complete `ui.csp` that would answer a page's undeclared origins, and where it belongs."""

    path: str
    csp: dict[str, list[str]]


@dataclass(frozen=True, repr=False)
class Report:
    """Findings, worst first. A report is true when the page passes."""

    findings: list[Finding] = field(default_factory=list)
    strict: bool = False
    remedies: tuple[Remedy, ...] = ()

    @classmethod
    def combine(cls, reports: Iterable["Report"]) -> "Report":
        parts = list(reports)
        findings = in_order(finding for part in parts for finding in part.findings)
        remedies = tuple(remedy for part in parts for remedy in part.remedies)
        return cls(findings, any(part.strict and part.warnings for part in parts), remedies)

    def as_record(self) -> dict[str, Any]:
        """Everything in the report, in a form that `json.dumps` takes and `from_record` reads back."""
        findings = [dict(vars(finding)) for finding in self.findings]
        return {"findings": findings, "strict": self.strict, "remedies": self.remedies}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Report":
        findings = list(map(Finding.from_record, record["findings"]))
        return cls(findings, record["strict"], tuple(Remedy(*remedy) for remedy in record["remedies"]))

    def _of(self, severity: Severity) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity is severity]

    @property
    def errors(self) -> list[Finding]:
        return self._of(Severity.ERROR)

    @property
    def warnings(self) -> list[Finding]:
        return self._of(Severity.WARNING)

    @property
    def notes(self) -> list[Finding]:
        return self._of(Severity.NOTE)

    @property
    def ok(self) -> bool:
        return not self.errors and not (self.strict and self.warnings)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        """A failed `assert` shows this, so it lists what is wrong."""
        listed = [f"{f.place}: {f.severity}[{f.rule}]: {f.message}" for f in self.errors + self.warnings]
        return f"<Report that {'passes' if self.ok else 'fails'}{''.join('; ' + line for line in listed)}>"

    def __str__(self) -> str:
        from .formats import text

        return text.render(self) + text.summary(self)
