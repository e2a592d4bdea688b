"""Each format maps a report to a string."""

from importlib import import_module

from ..errors import Error
from ..findings import Report

FORMATS = ("text", "json", "sarif", "github")


def render(report: Report, name: str, verbose: bool = False, colour: bool = False, version: str = "") -> str:
    options = {"text": (verbose, colour), "github": (verbose,), "sarif": (verbose, version)}.get(name, ())
    return str(import_module(f"{__name__}.{name}").render(report, *options))


def render_error(error: Error, name: str, version: str = "") -> str:
    """For `sarif` and `github`, which CI expects even when the job could not be done."""
    options = (version,) if name == "sarif" else ()
    return str(import_module(f"{__name__}.{name}").render_error(error, *options))
