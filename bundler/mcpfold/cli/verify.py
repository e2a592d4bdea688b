"""mcpfold verify"""

from pathlib import Path

import click

from mcpfold_lint import files

from ..config.selection import Selection
from ..showing import verification
from . import console, flags
from .console import Display


@flags.command(
    click.argument("file", required=False, type=flags.FILE),
    flags.META,
    *flags.CONFIGURED,
    *flags.SAMPLE,
    flags.CLICK,
    *flags.SERVER,
    *flags.VIEWING,
    flags.flag("--screenshot", type=flags.FILE, metavar="PNG", help="Save a picture of each view in each host."),
    flags.switch("--offline", help="Let no request out."),
    flags.BROWSER,
    flags.TIMEOUT,
    *flags.JUDGING,
    *flags.REPORTING,
)
def verify(selection: Selection, display: Display, file: Path | None, screenshot: Path | None) -> int:
    """Run a page in a browser, framed as the host frames it.

    FILE is a finished page. Without it, each view of --server or --stdio is run, or else what the config describes.
    """
    with console.progress("verifying"):
        verified = verification.run(selection, file, screenshot)
    what = files.label(file) if file else console.counted(verified.views, "view")
    return console.conclude(verified.report, f"verified {what}", display)
