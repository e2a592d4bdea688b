"""mcpfold verify"""

from pathlib import Path

import click

from mcpfold_lint import files

from .. import output
from ..browser.verify import screenshot_paths, verify_file
from ..config.selection import Selection
from . import console, flags
from .console import Display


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
        verified = verify_file(file, options, screenshots=screenshot is not None)
    if screenshot:
        output.write(screenshot_paths(screenshot, verified.screenshots))
    return console.conclude(verified.report, f"verified {files.label(file)}", display)
