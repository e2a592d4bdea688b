"""mcpfold build"""

import sys
import time
from pathlib import Path

from mcpfold_lint import files
from mcpfold_lint.findings import Report
from mcpfold_lint.formats import text

from .. import api
from ..bundle import Bundle
from ..config import App
from ..errors import InputError
from . import console, shared
from .parsing import Command, Flags, Option, path_option


def _with_outputs(apps: list[App], is_named: bool, output: Path | None) -> list[App]:
    if output and len(apps) > 1:
        raise InputError("-o names one file, but several apps are configured; choose one with --app")
    if output or is_named:
        return [apps[0]._replace(output=None if output == Path("-") else output)]
    outputs = [app.output.resolve() for app in apps if app.output]
    if len(set(outputs)) < len(apps):
        raise InputError("each configured app needs an output of its own")
    return apps


def _publish(app: App, bundle: Bundle, seconds: float, verbose: bool) -> None:
    if app.output:
        bundle.write(app.output)
    else:
        sys.stdout.buffer.write(bundle.data)
        sys.stdout.buffer.flush()
    for file in bundle.embedded if verbose else ():
        console.say(f"{console.size(file.size):>10}  {file.path}  ({file.reason})")
    outcome = text.summary(bundle.report, verbose) if app.options.check else "not checked"
    name = files.label(app.output or app.entry)
    console.say(f"built {name}: {console.size(len(bundle.data))} in {seconds:.2f} s, {outcome}")


def build(entry: list[str], flags: Flags) -> int:
    """Fold an app into one file, check it, and write it only if it passes.

    ENTRY is an HTML file, or a folder holding index.html. Without it, the configured apps are built.
    """
    start, verbose = time.perf_counter(), flags["verbose"]
    apps = _with_outputs(shared.chosen_apps(entry, flags), bool(entry), flags["output"])
    with console.progress("folding"):
        bundles = shared.in_parallel(lambda app: api.fold(app.entry, app.options), apps)
    report = Report.combine(bundle.report for bundle in bundles)
    console.show(report, flags, sys.stdout if apps[0].output else sys.stderr)
    if not report.ok:
        console.say(f"nothing written: {text.summary(report, verbose)}")
        return 1
    for app, bundle in zip(apps, bundles, strict=True):
        _publish(app, bundle, time.perf_counter() - start, verbose)
    return 0


_OUTPUT = path_option("-o --output", "Write OUT and its .meta.json. Default: stdout.", "OUT")
_NO_CHECK = Option("--no-check", "Write the page without checking it.")
_OPTIONS = (_OUTPUT, shared.META, shared.APP, *shared.FOLDING, _NO_CHECK, shared.NO_CACHE, *shared.JUDGING)
COMMANDS = {"build": Command(build, "[ENTRY]", _OPTIONS)}
