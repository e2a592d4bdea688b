"""Writes the apps that a build made, and says how it went."""

import time
from collections.abc import Sequence

from mcpfold_lint import files
from mcpfold_lint.findings import Report

from ..bundle import Bundle, write_together
from ..config.apps import App, hand_written_files
from ..config.file import Config
from . import console
from .console import Display


def _describe(app: App, bundle: Bundle, seconds: float, display: Display) -> None:
    for file in bundle.embedded if display.verbose else ():
        console.say(f"{console.size(file.size):>10}  {file.path}  ({file.reason})")
    outcome = display.summary(bundle.report) if app.options.check else "not checked"
    name = files.label(app.output or app.entry)
    console.say(f"built {name}: {console.size(len(bundle.data))} in {seconds:.2f} s, {outcome}")


def publish(config: Config, display: Display, built: Sequence[tuple[App, Bundle]], start: float) -> int:
    """Writes every app, or none. Gives the exit status."""
    report = Report.combine(bundle.report for _, bundle in built)
    to_files = [(app.output, bundle) for app, bundle in built if app.output]
    # A failure to write is reported in place of the findings, so that stdout holds one document.
    if report.ok and to_files:
        write_together(to_files, hand_written_files(config))
    console.show(report, display, on_stderr=not to_files)
    if not report.ok:
        console.say(f"nothing written: {display.summary(report)}")
        return 1
    if not to_files:
        console.write_out(built[0][1].data)
    for app, bundle in built:
        _describe(app, bundle, time.perf_counter() - start, display)
    return 0
