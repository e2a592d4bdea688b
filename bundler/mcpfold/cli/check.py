"""mcpfold check"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from mcpfold_lint.files import label
from mcpfold_lint.findings import Report

from .. import api, engine, own_build, parallel
from ..config.apps import App
from ..config.selection import Selection, configured_apps, configured_servers, nothing_to_do
from ..errors import InputError
from ..folders import pages_in
from ..link.service import Service
from ..options import Options
from ..own_build import OwnBuild
from . import console, flags
from .console import Display

_MOST_FIX_ROUNDS = 5
Checked = tuple[Report, str]
"""The findings, and what was checked, in words."""
Edits = list[tuple[Path, OwnBuild | None]]
"""The files that `--fix` changed, each with the build that must not undo that."""


def _fixed(run: Callable[[], Report], page: Path, options: Options, build: OwnBuild | None, edits: Edits) -> Report:
    """Declaring a base, or a hop, can bring more origins to light, so this repeats."""
    report = run()
    for _ in range(_MOST_FIX_ROUNDS):
        if not (needed := report.additions):
            break
        path, *copies = engine.fix.files_to_edit(page, options)
        for each in (path, *copies):
            engine.fix.add_origins(each, needed)
        edits.append((path, build))
        for key, origin in dict.fromkeys(needed):
            console.say(f"added {origin} to {key} in {label(path)}")
        report = run()
    return report


def _named(pages: list[Path]) -> str:
    return label(pages[0]) if len(pages) == 1 else f"{len(pages)} pages"


def _check_files(selection: Selection, given: tuple[Path, ...], edits: Edits | None) -> Checked:
    """A finished page is taken as it is, so the config's `run` does not apply to it."""
    if selection.names:
        raise InputError("name files or an --app, not both")
    own_build.run_each([selection.own_build])
    options, pages = selection.options, [page for path in given for page in pages_in(path)]

    def one(page: Path, esbuild: Service) -> Report:
        if page == flags.STANDARD_STREAM:
            if edits is not None and not options.meta:
                raise InputError("--fix needs --meta for a page on stdin")
            run = partial(api.check_text, console.read_page(), console.STDIN, options)
        else:
            run = partial(api.check_page, page, options, esbuild)
        return run() if edits is None else _fixed(run, page, options, selection.own_build, edits)

    with Service() as esbuild:
        return Report.combine(one(page, esbuild) for page in pages), _named(pages)


def _check_apps(apps: list[App], edits: Edits | None) -> Checked:
    def one(app: App) -> Report:
        def run() -> Report:
            return api.fold(app.entry, app.options, save_lock=False).report

        return run() if edits is None else _fixed(run, app.entry, app.options, app.own_build, edits)

    return Report.combine(parallel.each(one, apps)), _named([app.entry for app in apps])


def _check_servers(servers: list[Options]) -> Checked:
    audits = parallel.each(api.audit, servers)
    views = sum(count for _, count in audits)
    return Report.combine(report for report, _ in audits), console.counted(views, "UI resource")


def _check_configured(selection: Selection, edits: Edits | None) -> Checked:
    apps, servers = configured_apps(selection), configured_servers(selection)
    if not apps and not servers:
        raise nothing_to_do()
    parts = [_check_apps(apps, edits)] if apps else []
    parts += [_check_servers(servers)] if servers else []
    return Report.combine(report for report, _ in parts), " and ".join(what for _, what in parts)


@flags.command(
    click.argument("files", nargs=-1, type=flags.FILE),
    flags.META,
    *flags.CONFIGURED,
    flags.switch("--fix", help="Add missing origins to the metadata file."),
    flags.ONLINE,
    flags.NO_CACHE,
    *flags.SERVER,
    *flags.SETTLING,
    *flags.JUDGING,
    *flags.REPORTING,
)
def check(selection: Selection, display: Display, files: tuple[Path, ...], fix: bool) -> int:
    """Check finished pages, or what a server publishes.

    Each of FILES is a page, a folder of pages, or - for a page on stdin.
    With none, the configured apps and servers are checked.
    """
    options = selection.options
    edits: Edits | None = [] if fix else None
    with console.progress("checking"):
        if options.server is not None or options.stdio is not None:
            if files or fix or selection.names or "meta" in selection.overrides:
                raise InputError(
                    "a server supplies its own pages and metadata, so FILES, --app, --meta and --fix do not apply"
                )
            own_build.run_each([selection.own_build])
            report, what = _check_servers([replace(options, meta=None)])
        else:
            report, what = _check_files(selection, files, edits) if files else _check_configured(selection, edits)
        if edits:
            engine.fix.refuse_if_discarded(edits)
    return console.conclude(report, f"checked {what}", display)
