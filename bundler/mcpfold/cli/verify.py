"""mcpfold verify"""

from pathlib import Path

import click

from mcpfold_lint import files

from .. import output
from ..browser.script import Script
from ..browser.verify import verify_file
from ..config.selection import Selection
from ..options import Options
from . import console, flags
from .console import Display


def script_of(options: Options) -> Script:
    browser = options.browser if isinstance(options.browser, str) else None
    return Script.from_flags(vars(options) | {"clicks": options.click, "browser": browser})


@flags.command(
    click.argument("file", type=flags.FILE),
    flags.META,
    *flags.SAMPLE,
    flags.CLICK,
    *flags.SERVER,
    flags.flag("--screenshot", type=flags.FILE, metavar="PNG", help="Save a picture of the view."),
    flags.switch("--offline", help="Let no request out."),
    flags.BROWSER,
    flags.TIMEOUT,
    *flags.JUDGING,
    *flags.REPORTING,
)
def verify(selection: Selection, display: Display, file: Path, screenshot: Path | None) -> int:
    """Run a finished page in Chromium, framed as the host frames it."""
    options = selection.options
    if screenshot:
        named = (file, options.meta, options.tool_input, options.tool_result)
        output.refuse_to_overwrite([screenshot], [str(path) for path in named if isinstance(path, Path)])
    with console.progress("verifying"):
        report, picture = verify_file(file, options, script_of(options))
    if screenshot and picture:
        output.write({screenshot: picture})
    return console.conclude(report, f"verified {files.label(file)}", display)
