"""Each format maps a report to a string."""

from importlib import import_module

from ..findings import Report

FORMATS = ("text", "json", "sarif", "github")


def render(report: Report, name: str, verbose: bool = False, colour: bool = False, version: str = "") -> str:
    options = {"text": (verbose, colour), "github": (verbose,), "sarif": (verbose, version)}.get(name, ())
    return str(import_module(f"{__name__}.{name}").render(report, *options))
