"""mcpfold build"""

import os
import time
from pathlib import Path

import click

from .. import api, parallel
from ..bundle import Bundle
from ..config.apps import App
from ..config.selection import Selection, chosen_apps
from ..errors import InputError
from ..site.inputs import Inputs
from . import console, flags
from .console import Display
from .outcome import publish


def _with_outputs(apps: list[App], entry: Path | None, output: str | None) -> list[App]:
    if output and (output.endswith(("/", os.sep)) or os.path.isdir(output)):
        return [app._replace(output=Path(output, f"{app.name}.html")) for app in apps]
    if output and len(apps) > 1:
        raise InputError("-o names one file, but there are several apps", hint="Name a folder, or choose with --app.")
    if output or entry:
        return [apps[0]._replace(output=Path(output) if output and output != "-" else None)]
    if len({app.output.resolve() for app in apps if app.output}) < len(apps):
        raise InputError(
            "each configured app needs an output of its own", hint="With a glob, put {name} in the output."
        )
    return apps


def _fold(app: App) -> Bundle:
    if app.entry == flags.STANDARD_STREAM:
        return api.fold_afresh(console.read_page(), app.options, Inputs())
    return api.fold(app.entry, app.options)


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
    flags.switch("--watch", help="Build again whenever an input changes."),
    flags.NO_CACHE,
    *flags.SETTLING,
    *flags.JUDGING,
    *flags.REPORTING,
)
def build(selection: Selection, display: Display, entry: Path | None, output: str | None, watch: bool) -> int:
    """Fold an app into one file, and write it if it passes the check.

    ENTRY is an HTML file, a folder holding index.html, a script, or - for a page on stdin.
    Without it, the configured apps are built.
    """
    start = time.perf_counter()
    if watch:
        from .watching import keep_building

        started_ns = time.time_ns()
        return keep_building(
            selection.config, display, _with_outputs(chosen_apps(selection, entry), entry, output), started_ns
        )
    with console.progress("building"):
        apps = _with_outputs(chosen_apps(selection, entry), entry, output)
        bundles = parallel.each(_fold, apps)
    return publish(selection.config, display, list(zip(apps, bundles, strict=True)), start)
