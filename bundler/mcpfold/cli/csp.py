"""mcpfold csp"""

import json
from pathlib import Path

import click

from mcpfold_lint.source import Source

from ..config.selection import Selection
from ..judge import smallest_metadata
from . import console, flags
from .console import Display


@flags.command(click.argument("file", type=flags.FILE), flags.ONLINE, *flags.SETTLING, *flags.JUDGING, *flags.REPORTING)
def csp(selection: Selection, display: Display, file: Path) -> int:
    """Print the smallest metadata that lets a finished page work.

    FILE may be - for a page on stdin. What metadata cannot cure goes to stderr.
    """
    is_piped = file == flags.STANDARD_STREAM
    page = Source(console.STDIN, console.read_page().encode()) if is_piped else file
    meta, report = smallest_metadata(page, selection.options)
    console.write_out(json.dumps(meta, indent=2) + "\n")
    console.show(report, display, on_stderr=True)
    if unknown := sum(finding.rule == "unknown-url" for finding in report.findings):
        console.say(f"{unknown} more known only at run time may need declaring (--verbose lists them)")
    return 0 if report.ok else 1
