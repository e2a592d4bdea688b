"""mcpfold verify and preview"""

from pathlib import Path
from typing import Any

import click

from mcpfold_lint import files

from .. import output
from . import console, shared

_tool_input = click.option("--tool-input", type=shared.PATH, metavar="FILE", help="JSON arguments to send to the page.")
_tool_result = click.option(
    "--tool-result", type=shared.PATH, metavar="FILE", help="A JSON tool result to send to the page."
)


@click.command()
@click.argument("file", type=shared.PATH)
@shared.meta_option
@_tool_input
@_tool_result
@click.option("--click", "clicks", multiple=True, metavar="SELECTOR", help="Click this once the page is up. Repeats.")
@click.option("--screenshot", type=shared.PATH, metavar="PNG", help="Save a picture of the view.")
@click.option("--offline", is_flag=True, help="Let no request out.")
@click.option(
    "--browser",
    envvar="MCPFOLD_BROWSER",
    metavar="PROGRAM",
    help="Chromium or Chrome. Default: $MCPFOLD_BROWSER, or PATH.",
)
@shared.server_options
@shared.timeout_option
@shared.judging_options
def verify(file: Path, screenshot: Path | None, format_name: str, verbose: bool, **flags: Any) -> int:
    """Run a finished page in Chromium, framed as the host frames it."""
    from ..browser.script import Script
    from ..browser.verify import verify_file

    script = Script.from_flags(flags)
    if screenshot:
        named = (file, flags["meta"], flags["tool_input"], flags["tool_result"])
        output.refuse_to_overwrite([screenshot], [str(path) for path in named if path])
    with console.progress("verifying"):
        report, picture = verify_file(file, shared.for_checking(flags), script)
    if screenshot and picture:
        output.write({screenshot: picture})
    return console.conclude(report, f"verified {files.label(file)}", format_name, verbose)


@click.command()
@click.argument("entry", required=False, type=shared.PATH)
@shared.meta_option
@shared.app_option
@_tool_input
@_tool_result
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free one.")
@shared.folding_options
@shared.server_options
@shared.timeout_option
@shared.judging_options
def preview(entry: Path | None, port: int, **flags: Any) -> int:
    """Show the app live in a sandbox, rebuilt on save."""
    from ..browser.preview import Preview
    from ..browser.script import Script

    apps = shared.chosen_apps(entry, flags)
    if len(apps) > 1:
        raise click.UsageError("several apps are configured; choose one with --app")
    with Preview(apps[0], Script.from_flags(flags), port) as running:
        print(running.url, flush=True)
        console.say("open that address in a browser; Ctrl-C stops the preview")
        try:
            running.watch()
        except KeyboardInterrupt:
            return 0
