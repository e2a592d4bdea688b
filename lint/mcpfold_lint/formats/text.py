"""The report for people."""

from ..findings import Report


def render(report: Report, verbose: bool = False, colour: bool = False) -> str:
    return report.text(verbose, colour)
