"""mcpfold preview"""

from pathlib import Path

import click

from ..browser.preview import serve
from ..config.selection import Selection, chosen_apps
from ..errors import InputError
from . import console, flags
from .console import Display


@flags.command(
    click.argument("entry", required=False, type=flags.FILE),
    flags.flag("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free one."),
    flags.META,
    *flags.CONFIGURED,
    *flags.FOLDING,
    *flags.SAMPLE,
    *flags.SERVER,
    flags.TIMEOUT,
    *flags.JUDGING,
    *flags.REPORTING,
)
def preview(selection: Selection, display: Display, entry: Path | None, port: int) -> int:
    """Show the app live in a sandbox, rebuilt on save."""
    apps = chosen_apps(selection, entry)
    if len(apps) > 1:
        raise InputError("several apps are configured; choose one with --app")
    with serve(apps[0].entry, apps[0].options, port) as running:
        console.write_out(running.url + "\n")
        console.say("open that address in a browser; Ctrl-C stops the preview")
        try:
            running.watch()
        except KeyboardInterrupt:
            return 0
