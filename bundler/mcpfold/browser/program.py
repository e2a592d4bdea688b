"""Finds the machine's browser. This runs on a cache hit too, so it starts nothing and imports no driver."""

import os
import shutil
from pathlib import Path

from ..errors import ToolError

HOW_TO_PROVIDE = "Install Chrome, Chromium or Edge, or name one with --browser or MCPFOLD_BROWSER."
_USUAL = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    *("microsoft-edge", "microsoft-edge-stable", "msedge"),
    *(
        f"{folder}/{name}.app/Contents/MacOS/{name}"
        for name in ("Google Chrome", "Chromium", "Microsoft Edge")
        for folder in ("/Applications", os.path.expanduser("~/Applications"))
    ),
    *(
        rf"{os.environ[folder]}\{maker}\Application\{name}.exe"
        for maker, name in ((r"Google\Chrome", "chrome"), ("Chromium", "chrome"), (r"Microsoft\Edge", "msedge"))
        for folder in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
        if folder in os.environ
    ),
)


def find(choice: bool | str) -> Path | None:
    """The program that `Options.browser` stands for: None if that is False, or if none is installed."""
    if choice is False:
        return None
    named = choice if isinstance(choice, str) else os.environ.get("MCPFOLD_BROWSER")
    found = next(filter(None, map(shutil.which, [named] if named else _USUAL)), None)
    if named and not found:
        raise ToolError(f"cannot find the browser {named}", hint=HOW_TO_PROVIDE)
    return Path(found).absolute() if found else None
