"""Chooses what `verify` runs: a finished page, a server's views, or what the config describes."""

from collections.abc import Iterator
from pathlib import Path

from .. import output, own_build
from ..config.apps import hand_written_files
from ..config.selection import Selection, configured_apps, configured_servers, named_server, nothing_to_do
from ..errors import InputError
from .verify import Verified, screenshot_paths, verify_app, verify_file, verify_server


def _runs(selection: Selection, file: Path | None, screenshots: bool) -> Iterator[Verified]:
    options = selection.options
    if file and selection.names:
        raise InputError("name a file or an --app, not both")
    if file:
        own_build.run_each([selection.own_build])
        yield verify_file(file, options, screenshots=screenshots)
        return
    if server := named_server(selection):
        yield verify_server(server, screenshots=screenshots)
        return
    servers = configured_servers(selection)
    # A tool's real result is for the view of the server that has the tool.
    for app in configured_apps(selection) if not (options.tool and servers) else ():
        yield verify_app(app.name, app.entry, app.options, screenshots=screenshots)
    for server in servers:
        yield verify_server(server, screenshots=screenshots)


def run(selection: Selection, file: Path | None, screenshot: Path | None) -> Verified:
    runs = list(_runs(selection, file, screenshot is not None))
    if not runs:
        raise nothing_to_do()
    verified = Verified.combine(runs)
    if screenshot:
        pictures = screenshot_paths(screenshot, verified.screenshots)
        output.refuse_to_overwrite(pictures, [*verified.sources, *map(str, hand_written_files(selection.config))])
        output.write(pictures)
    return verified
