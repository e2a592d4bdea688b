"""mcpfold check, csp and explain"""

import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from mcpfold_lint.files import label
from mcpfold_lint.findings import Report

from .. import api
from ..errors import InputError
from ..options import Options, metadata_beside
from . import console, shared
from .parsing import Command, Flags, Option

_MOST_FIX_ROUNDS = 5


def _fixed(run: Callable[[], Report], page: Path, options: Options) -> Report:
    """Declaring a base, or a hop, can bring more origins to light, so this repeats."""
    from mcpfold_lint.gate import additions

    from ..fix import add_origins

    meta, report = options.meta, run()
    for _ in range(_MOST_FIX_ROUNDS):
        if not (needed := additions(report.findings)):
            break
        if isinstance(meta, Mapping):
            raise InputError("--fix needs a metadata file, but this app's is written in the config")
        path = Path(meta) if meta else metadata_beside(page / "index.html" if page.is_dir() else page)
        add_origins(path, needed)
        for key, origin in dict.fromkeys(needed):
            console.say(f"added {origin} to {key} in {label(path)}")
        report = run()
    return report


def check(names: list[str], flags: Flags) -> int:
    """Check finished pages, the configured apps, or what a server publishes."""
    files, fix = list(map(Path, names)), flags["fix"]
    if flags["server"] or flags["stdio"]:
        if files or fix or flags["meta"] or flags["apps"]:
            raise InputError(
                "a server supplies its own pages and metadata, so FILE, --app, --meta and --fix do not apply"
            )
        from ..server.audit import audit
        from ..server.connection import Endpoint

        with console.progress("asking the server"):
            report, count = audit(Endpoint.from_flags(flags), shared.for_checking(flags))
        return console.conclude(report, f"checked {count} UI resource{'s' * (count != 1)}", flags)

    def one(subject: tuple[Path, Any]) -> Report:
        page, options = subject

        def run() -> Report:
            return api.check_page(page, options) if files else api.fold(page, options, save_lock=False).report

        return _fixed(run, page, options) if fix else run()

    if files and flags["apps"]:
        raise InputError("name files or an --app, not both")
    for_files = shared.for_checking(flags) if files else Options()
    subjects = [(file, for_files) for file in files] or [
        (app.entry, app.options) for app in shared.chosen_apps([], flags)
    ]
    with console.progress("checking"):
        report = Report.combine(map(one, subjects) if files else shared.in_parallel(one, subjects))
    what = label(subjects[0][0]) if len(subjects) == 1 else f"{len(subjects)} pages"
    return console.conclude(report, f"checked {what}", flags)


def csp(file: list[str], flags: Flags) -> int:
    """Print the smallest metadata that lets a finished page work.

    What metadata cannot cure goes to stderr.
    """
    from ..judge import smallest_metadata

    meta, report = smallest_metadata(Path(file[0]), shared.for_checking(flags))
    print(json.dumps(meta, indent=2))
    console.show(report, flags, sys.stderr)
    if unknown := sum(finding.rule == "unknown-url" for finding in report.findings):
        console.say(f"{unknown} more known only at run time may need declaring (--verbose lists them)")
    return 0 if report.ok else 1


def explain(rule: list[str], flags: Flags) -> int:
    """Say what a rule finds, and how to fix it. Without RULE, list them all."""
    from mcpfold_lint import rules

    if rule:
        found = rules.named(rule[0])
        print(f"{found.name} ({found.severity})\n\n{found.text}")
    else:
        print("\n".join(f"{name:20} {each.severity:8} {each.summary}" for name, each in sorted(rules.RULES.items())))
    return 0


_FIX = Option("--fix", "Add missing origins to the metadata file.")
_OPTIONS = (shared.META, shared.APP, _FIX, shared.ONLINE, shared.NO_CACHE, *shared.SERVER, *shared.JUDGING)
COMMANDS = {
    "check": Command(check, "[FILE]...", _OPTIONS),
    "csp": Command(csp, "FILE", (shared.ONLINE, *shared.JUDGING)),
    "explain": Command(explain, "[RULE]"),
}
