"""mcpfold build"""

import os
import time
from dataclasses import replace
from pathlib import Path

import click

from mcpfold_lint import files
from mcpfold_lint.findings import Report

from .. import api, parallel
from ..bundle import Bundle, write_together
from ..config.apps import App, hand_written_files
from ..config.selection import Selection, chosen_apps
from ..errors import InputError
from . import console, flags
from .console import Display


def _with_outputs(apps: list[App], entry: Path | None, output: str | None) -> list[App]:
    if output and (output.endswith(("/", os.sep)) or os.path.isdir(output)):
        return [replace(app, output=Path(output, f"{app.name}.html")) for app in apps]
    if output and len(apps) > 1:
        raise InputError("-o names one file, but there are several apps", hint="Name a folder, or choose with --app.")
    if output or entry:
        return [replace(apps[0], output=Path(output) if output and output != "-" else None)]
    if len({app.output.resolve() for app in apps if app.output}) < len(apps):
        raise InputError(
            "each configured app needs an output of its own", hint="With a glob, put {name} in the output."
        )
    return apps


def _describe(app: App, bundle: Bundle, seconds: float, display: Display) -> None:
    for file in bundle.embedded if display.verbose else ():
        console.say(f"{console.size(file.size):>10}  {file.path}  ({file.reason})")
    outcome = display.summary(bundle.report) if app.options.check else "not checked"
    name = files.label(app.output or app.entry)
    console.say(f"built {name}: {console.size(len(bundle.data))} in {seconds:.2f} s, {outcome}")


def _publish(selection: Selection, display: Display, built: list[tuple[App, Bundle]], start: float) -> int:
    """Writes every app, or none."""
    report = Report.combine(bundle.report for _, bundle in built)
    to_files = [(app.output, bundle) for app, bundle in built if app.output]
    # A failure to write is reported in place of the findings, so that stdout holds one document.
    if report.ok and to_files:
        write_together(to_files, hand_written_files(selection.config))
    console.show(report, display, on_stderr=not to_files)
    if not report.ok:
        console.say(f"nothing written: {display.summary(report)}")
        return 1
    if not to_files:
        console.write_out(built[0][1].data)
    for app, bundle in built:
        _describe(app, bundle, time.perf_counter() - start, display)
    return 0


@flags.command(
    click.argument("entry", required=False, type=flags.FILE),
    flags.flag(
        "-o",
        "--output",
        type=click.Path(readable=False),
        metavar="OUT",
        help="A file, or a folder. Its .meta.json is written too. Default: stdout.",
    ),
    flags.META,
    *flags.CONFIGURED,
    *flags.FOLDING,
    flags.switch("--no-check", "check", value=False, help="Write the page without checking it."),
    flags.switch("--verify", help="Always run the page, and write it only if verify passes."),
    flags.NO_CACHE,
    *flags.SETTLING,
    *flags.JUDGING,
    *flags.REPORTING,
)
def build(selection: Selection, display: Display, entry: Path | None, output: str | None) -> int:
    """Fold an app into one file, check it, and write it only if it passes.

    ENTRY is an HTML file, a folder holding index.html, a script, or - for a page on stdin.
    Without it, the configured apps are built.
    """
    start = time.perf_counter()
    with console.progress("building"):
        apps = _with_outputs(chosen_apps(selection, entry), entry, output)
        bundles = parallel.each(lambda app: api.fold(app.entry, app.options), apps)
    return _publish(selection, display, list(zip(apps, bundles, strict=True)), start)
