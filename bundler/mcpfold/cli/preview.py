"""mcpfold preview"""

import time
from contextlib import suppress
from pathlib import Path

import click

from ..config.selection import Selection, configured_apps, configured_servers, named_app, named_server, nothing_to_do
from ..errors import InputError
from ..options import Options
from ..own_sources import OwnSources
from ..showing.preview import serve
from . import console, flags
from .console import Display
from .watching import sources_of


def _subject(selection: Selection, entry: Path | None) -> tuple[Path | None, Options, list[OwnSources]]:
    """An app's entry, or None for the views of the server that the options name."""
    if not entry and (server := named_server(selection)):
        return None, server, []
    started_ns = time.time_ns()
    apps = [named_app(selection, entry)] if entry else configured_apps(selection)
    servers = [] if apps else configured_servers(selection)
    if len(apps or servers) > 1:
        raise InputError("several are configured; choose one with --app")
    if apps:
        return apps[0].entry, apps[0].options, sources_of(apps, started_ns)
    if not servers:
        raise nothing_to_do()
    return None, servers[0], []


@flags.command(
    click.argument("entry", required=False, type=flags.FILE),
    flags.flag("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free one."),
    flags.META,
    *flags.CONFIGURED,
    *flags.FOLDING,
    *flags.SAMPLE,
    *flags.SERVER,
    *flags.VIEWING,
    flags.TIMEOUT,
    *flags.JUDGING,
    *flags.REPORTING,
)
def preview(selection: Selection, display: Display, entry: Path | None, port: int) -> int:
    """Show the app live in a sandbox, rebuilt on save.

    With --server or --stdio and no ENTRY, the server's own views are shown.
    """
    page, options, sources = _subject(selection, entry)
    with suppress(KeyboardInterrupt), serve(page, options, port, sources) as running:
        console.write_out(running.url + "\n")
        console.say("open that address in a browser; Ctrl-C stops the preview")
        running.watch()
    return 0
