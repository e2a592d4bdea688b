"""What a check reports."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import cached_property
from types import SimpleNamespace
from typing import NamedTuple

from .source import Place


class Locator:
    """A position that is worked out on first use, since that can take a source map."""

    def __init__(self, find: Callable[[], Place]) -> None:
        self._find = find

    @cached_property
    def place(self) -> Place:
        return self._find()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Locator) and self.place == other.place

    def __hash__(self) -> int:
        return hash(self.place)

    def __repr__(self) -> str:
        return str(self.place)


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


class Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str
    fix: str
    locators: tuple[Locator, ...]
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

    @property
    def place(self) -> Place:
        return self.locators[0].place

    @property
    def path(self) -> str:
        return self.place.path

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def column(self) -> int:
        return self.place.column


class Remedy(NamedTuple):
    """The complete `ui.csp` that would answer a page's undeclared origins, and where it belongs."""

    path: str
    csp: dict[str, list[str]]


class Report(SimpleNamespace):
    """Findings, worst first."""

    def __init__(self, findings: Iterable[Finding] = (), strict: bool = False, remedies: Iterable[Remedy] = ()) -> None:
        self.findings = list(findings)
        self.strict = strict
        self.remedies = tuple(remedies)

    @classmethod
    def combine(cls, reports: Iterable["Report"]) -> "Report":
        parts = list(reports)
        findings = sorted((f for part in parts for f in part.findings), key=lambda f: f.severity.rank)
        remedies = tuple(remedy for part in parts for remedy in part.remedies)
        return cls(findings, any(part.strict and part.warnings for part in parts), remedies)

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

    def __str__(self) -> str:
        from .formats import text

        return text.render(self) + text.summary(self)
