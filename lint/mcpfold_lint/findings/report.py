"""All that a check found."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..source import displayable
from .diagnostics import described
from .finding import Addition, Finding, Severity, in_order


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

    def with_run(self, run: "Report") -> "Report":
        """Adds what a run of the same page found, less what it saw blocked that is an error here already."""
        known = {(error.directive, error.blocked) for error in self.errors if error.blocked}
        new = [finding for finding in run.findings if (finding.directive, finding.blocked) not in known]
        return Report.combine([self, replace(run, findings=new, remedies=() if self.remedies else run.remedies)])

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
    def additions(self) -> list[Addition]:
        """The origins that the page needs declared, or probably does."""
        return [f.addition for f in self.findings if f.addition and f.severity is not Severity.NOTE]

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
        return self.text() + self.summary()

    def text(self, verbose: bool = False, colour: bool = False) -> str:
        blocks, declared = [], set()
        for finding in self.findings if verbose else self.errors + self.warnings:
            is_repeat = finding.addition and (finding.addition, finding.fix) in declared
            declared.add((finding.addition, finding.fix))
            blocks.append(described(replace(finding, fix="the same as above") if is_repeat else finding, colour))
        # A lone fix already shows all there is to add.
        if len({finding.addition for finding in self.findings if finding.addition}) > 1:
            for path, csp in self.remedies:
                whole = "\n".join(map(displayable, json.dumps({"ui": {"csp": csp}}, indent=2).splitlines()))
                blocks.append(f"With every origin declared, {displayable(path)} holds:\n{whole}\n")
        return "".join(block + "\n" for block in blocks)

    def summary(self, verbose: bool = False) -> str:
        counts = {"error": len(self.errors), "warning": len(self.warnings), "note": len(self.notes)}
        parts = [f"{count} {name}{'s' * (count != 1)}" for name, count in counts.items() if count]
        return (", ".join(parts) or "no findings") + " (--verbose lists notes)" * bool(self.notes and not verbose)
