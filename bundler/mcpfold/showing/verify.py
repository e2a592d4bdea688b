"""`mcpfold verify`: runs a page, an app or a server's views on each chosen host."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mcpfold_lint.findings import Report

from ..browser import running
from ..browser.driver import Errand
from ..errors import InputError
from ..link.service import Service
from ..options import Options
from ..pipeline import build_entry
from ..server.session import Session
from ..site.entry import entry_of_file
from ..site.inputs import Inputs
from . import subjects
from .subjects import Subject


@dataclass(frozen=True)
class Screenshot:
    view: str
    host: str
    png: bytes


@dataclass(frozen=True)
class Verified:
    report: Report
    screenshots: tuple[Screenshot, ...]
    views: int
    sources: frozenset[str] = frozenset()
    """The files that were read, which no screenshot may replace."""

    @classmethod
    def combine(cls, parts: Sequence["Verified"]) -> "Verified":
        screenshots = tuple(screenshot for part in parts for screenshot in part.screenshots)
        report, sources = Report.combine(part.report for part in parts), (part.sources for part in parts)
        return cls(report, screenshots, sum(part.views for part in parts), frozenset().union(*sources))


def _run(
    views: Sequence[Subject], session: Session | None, options: Options, inputs: Inputs, screenshots: bool
) -> Verified:
    jobs = [
        (view.on(host), Errand(view.sample, options, session, takes_picture=screenshots))
        for view in views
        for host in view.settings.chosen
    ]
    all_visits, parts = iter(running.visit_all(jobs, options)), []
    for view in views:
        visits = list(islice(all_visits, len(view.settings.chosen)))
        pictures = tuple(Screenshot(view.name, visit.host.name, visit.picture) for visit in visits if visit.picture)
        parts.append(
            Verified(view.known.with_run(running.verdict(visits, view.settings)), pictures, 1, frozenset(inputs.paths))
        )
    return Verified.combine(parts)


def verify_file(file: Path, options: Options, *, screenshots: bool = False) -> Verified:
    with subjects.session_for(options) as session:
        inputs = Inputs()
        subject = subjects.of_file(file, options, subjects.call_of(options, session), inputs)
        return _run([subject], session, options, inputs, screenshots)


def verify_app(name: str, entry: Path, options: Options, *, screenshots: bool = False) -> Verified:
    """The findings of its build, and those of running what was built. Nothing is written."""
    with subjects.session_for(options) as session, Service() as esbuild:
        inputs, call = Inputs(), subjects.call_of(options, session)
        building = subjects.for_building(options, call)
        built = build_entry(entry_of_file(entry, building, inputs), building, inputs, save_lock=False, esbuild=esbuild)
        subject = subjects.of_app(name, entry, built, options, call, inputs)
        return _run([subject], session, options, inputs, screenshots)


def verify_server(options: Options, *, screenshots: bool = False) -> Verified:
    with subjects.session_for(options) as session:
        if session is None:
            raise InputError("there is nothing to verify", hint="Name a file, or pass --server or --stdio.")
        inputs = Inputs()
        views = subjects.of_server(session, options, subjects.call_of(options, session), inputs)
        return _run(views, session, options, inputs, screenshots)


def screenshot_paths(target: Path, screenshots: Iterable[Screenshot]) -> dict[Path, bytes]:
    """A lone picture goes to `target`. Several go beside it, or into it if it is a folder, named by view and host."""
    shots = list(screenshots)
    if len(shots) == 1 and not target.is_dir():
        return {target: shots[0].png}
    folder, prefix = (target, "") if target.is_dir() else (target.parent, f"{target.stem}.")
    paths: dict[Path, bytes] = {}
    for shot in shots:
        view = re.sub(r"[^\w-]+", "-", shot.view.removeprefix("ui://").removesuffix(".html"))
        while (path := folder / f"{prefix}{view}.{shot.host}.png") in paths:
            view += "_"
        paths[path] = shot.png
    return paths
