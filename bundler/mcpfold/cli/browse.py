"""mcpfold verify and preview"""

import os
from pathlib import Path

from mcpfold_lint import files

from .. import output
from ..errors import InputError
from . import console, shared
from .parsing import Command, Flags, Option, number, path_option


def verify(names: list[str], flags: Flags) -> int:
    """Run a finished page in Chromium, framed as the host frames it."""
    from ..browser.script import Script
    from ..browser.verify import verify_file

    file, screenshot = Path(names[0]), flags["screenshot"]
    script = Script.from_flags(flags | {"browser": flags["browser"] or os.environ.get("MCPFOLD_BROWSER")})
    if screenshot:
        named = (file, flags["meta"], flags["tool_input"], flags["tool_result"])
        output.refuse_to_overwrite([screenshot], [str(path) for path in named if path])
    with console.progress("verifying"):
        report, picture = verify_file(file, shared.for_checking(flags), script)
    if screenshot and picture:
        output.write({screenshot: picture})
    return console.conclude(report, f"verified {files.label(file)}", flags)


def preview(entry: list[str], flags: Flags) -> int:
    """Show the app live in a sandbox, rebuilt on save."""
    from ..browser.preview import Preview
    from ..browser.script import Script

    apps = shared.chosen_apps(entry, flags)
    if len(apps) > 1:
        raise InputError("several apps are configured; choose one with --app")
    with Preview(apps[0], Script.from_flags(flags), flags["port"]) as running:
        print(running.url, flush=True)
        console.say("open that address in a browser; Ctrl-C stops the preview")
        try:
            running.watch()
        except KeyboardInterrupt:
            return 0


_TOOL = (
    path_option("--tool-input", "JSON arguments to send to the page."),
    path_option("--tool-result", "A JSON tool result to send to the page."),
)
_VERIFYING = (
    Option("--click", "Click this once the page is up.", "SELECTOR", collects="clicks"),
    path_option("--screenshot", "Save a picture of the view.", "PNG"),
    Option("--offline", "Let no request out."),
    Option("--browser", "Chromium or Chrome. Default: $MCPFOLD_BROWSER, or PATH.", "PROGRAM"),
)
_PORT = Option("--port", "Default: any free one.", "N", number(int, 0, 65535), 0)
_COMMON = (shared.META, *_TOOL, *shared.SERVER, *shared.JUDGING)
COMMANDS = {
    "verify": Command(verify, "FILE", (*_VERIFYING, *_COMMON)),
    "preview": Command(preview, "[ENTRY]", (shared.APP, _PORT, *shared.FOLDING, *_COMMON)),
}
