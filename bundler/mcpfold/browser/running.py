"""Runs finished pages in one browser. The gate and `verify` both start here."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from mcpfold_lint.findings import Report
from mcpfold_lint.policy.host import Host
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.rules.context import Settings
from mcpfold_lint.source import Source
from mcpfold_lint.visit import Visit

from ..errors import InputError, ToolError
from ..options import Options
from . import chromium, engine, program
from .driver import Errand, drive
from .mounting import Mount
from .sample import Sample

_MOST_TABS = 4


async def _visit_all(path: Path, jobs: Sequence[tuple[Mount, Errand]], offline: bool) -> list[Visit]:
    tabs = asyncio.Semaphore(min(_MOST_TABS, 1 + (os.cpu_count() or 1)))

    async def visit(mount: Mount, errand: Errand) -> Visit:
        async with tabs:
            record, picture = await drive(browser, mount, errand)
        return engine.visit_of(mount, record)._replace(picture=picture)

    async with chromium.launch(path, offline) as browser:
        try:
            return await asyncio.gather(*(visit(*job) for job in jobs))
        except (chromium.Gone, TimeoutError) as error:
            raise ToolError(f"the browser failed: {str(error) or 'it does not answer'}") from None


def visit_all(jobs: Sequence[tuple[Mount, Errand]], options: Options) -> list[Visit]:
    if options.browser is False:
        raise InputError("verifying runs the page in a browser, and --no-browser forbids that")
    path = program.find(options.browser)
    if path is None:
        raise ToolError("no browser was found to run the page in", hint=program.HOW_TO_PROVIDE)
    return chromium.wait_for(_visit_all(path, jobs, options.offline))


def run_offline(
    page: Source, metadata: Metadata, hosts: Iterable[Host], sample: Sample, options: Options
) -> tuple[Visit, ...]:
    """A settling run: one visit for each host, with no connection of any kind."""
    errand = Errand(sample, replace(options, offline=True), judges_looks=False)
    return tuple(visit_all([(Mount(page, metadata, host), errand) for host in hosts], errand.options))


def verdict(visits: Sequence[Visit], settings: Settings) -> Report:
    """The report on one page. A click that could not be made is the user's mistake, unless an error explains it."""
    report = engine.report_of(visits, settings)
    for visit in visits:
        if visit.missed_click and not any(visit.host.name in error.hosts for error in report.errors):
            hint = f"Under {visit.host.name}, it matches nothing that is visible, enabled and uncovered."
            raise InputError(f"cannot click {visit.missed_click}", hint=hint)
    return report


def verify_page(page: Source, metadata: Metadata, settings: Settings, sample: Sample, options: Options) -> Report:
    """What `verify` finds in a page that is held in memory."""
    errand = Errand(sample, options)
    return verdict(visit_all([(Mount(page, metadata, host), errand) for host in settings.chosen], options), settings)
