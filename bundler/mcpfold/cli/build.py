"""mcpfold build"""

import sys
import time
from pathlib import Path
from typing import Any

import click

from mcpfold_lint import files
from mcpfold_lint.findings import Report
from mcpfold_lint.formats import text

from .. import api
from ..bundle import Bundle
from ..config import App
from . import console, shared


def _with_outputs(apps: list[App], entry: Path | None, output: Path | None) -> list[App]:
    if output and len(apps) > 1:
        raise click.UsageError("-o names one file, but several apps are configured; choose one with --app")
    if output or entry:
        return [apps[0]._replace(output=None if output == Path("-") else output)]
    outputs = [app.output.resolve() for app in apps if app.output]
    if len(set(outputs)) < len(apps):
        raise click.UsageError("each configured app needs an output of its own")
    return apps


def _publish(app: App, bundle: Bundle, seconds: float, verbose: bool) -> None:
    if app.output:
        bundle.write(app.output)
    else:
        sys.stdout.buffer.write(bundle.data)
        sys.stdout.buffer.flush()
    for file in bundle.embedded if verbose else ():
        console.say(f"{console.size(file.size):>10}  {file.path}  ({file.reason})")
    outcome = text.summary(bundle.report, verbose) if app.options.get("check") else "not checked"
    name = files.label(app.output or app.entry)
    console.say(f"built {name}: {console.size(len(bundle.data))} in {seconds:.2f} s, {outcome}")


@click.command()
@click.argument("entry", required=False, type=shared.PATH)
@click.option("--output", "-o", type=shared.PATH, metavar="OUT", help="Write OUT and its .meta.json. Default: stdout.")
@shared.meta_option
@shared.app_option
@shared.folding_options
@click.option("--no-check", is_flag=True, help="Write the page without checking it.")
@shared.cache_option
@shared.judging_options
def build(entry: Path | None, output: Path | None, format_name: str, verbose: bool, **flags: Any) -> int:
    """Fold an app into one file, check it, and write it only if it passes.

    ENTRY is an HTML file, or a folder holding index.html. Without it, the configured apps are built.
    """
    start = time.perf_counter()
    apps = _with_outputs(shared.chosen_apps(entry, flags), entry, output)
    with console.progress("folding"):
        bundles = shared.in_parallel(lambda app: api.fold(app.entry, app.options), apps)
    report = Report.combine(bundle.report for bundle in bundles)
    console.show(report, format_name, verbose, sys.stdout if apps[0].output else sys.stderr)
    if not report.ok:
        console.say(f"nothing written: {text.summary(report, verbose)}")
        return 1
    for app, bundle in zip(apps, bundles, strict=True):
        _publish(app, bundle, time.perf_counter() - start, verbose)
    return 0
