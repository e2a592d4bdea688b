"""The options that several commands take, and how they combine with the config."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from mcpfold_lint.formats import FORMATS

from ..config import App, Config
from ..errors import InputError
from ..options import BuildKeywords, Options
from .parsing import Flags, Option, number, one_of, path_option

Item = TypeVar("Item")
Result = TypeVar("Result")


def _definition(written: str) -> tuple[str, object]:
    """A value that is JSON is taken as that; any other is a string."""
    name, has_value, value = written.partition("=")
    if not has_value:
        raise ValueError("Write NAME=VALUE.")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


META = path_option("--meta", "The metadata. Default: PAGE.meta.json beside the page.")
APP = Option("--app", "Only this configured app.", "NAME", collects="apps")
NO_CACHE = Option("--no-cache", "Neither use nor store an earlier result.")
ONLINE = Option("--online", "Follow redirects, and what remote files load.")
JUDGING = (
    Option(
        "--host", "spec (default), claude, chatgpt, vscode, goose, all, or a profile's path.", "NAME", collects="hosts"
    ),
    Option("--env", "An environment from the config.", "NAME"),
    Option("--strict", "Fail on warnings too."),
    Option("--ignore", "Silence a rule, or an origin.", "RULE", collects="ignore"),
    Option("--max-size", "The size budget.", "BYTES", number(int, 1)),
    Option("--format", f"How to print findings: {', '.join(FORMATS)}.", "NAME", one_of(FORMATS), "text"),
    Option("-v --verbose", "List notes, and what was embedded."),
)
FOLDING = (
    path_option("--root", "The folder that URLs may not leave. Default: the entry's.", "DIR"),
    Option("--include", "Embed these files too.", "GLOB", collects="include"),
    Option("--define", "Replace a name in scripts.", "NAME=VALUE", _definition, collects="define"),
    Option("--vendor", "Fold remote scripts, styles, fonts and images in."),
    Option("--vendor-origin", "Vendor only from here.", "ORIGIN", collects="vendor_origin"),
    path_option("--lock", "Default: mcpfold.lock beside the config, or the entry."),
    Option("--locked", "Fail on a remote file that the lock lacks."),
    Option("--update-lock", "Fetch remote files again, and accept changes."),
)
SERVER = (
    Option("--server", "A running MCP server, over Streamable HTTP.", "URL"),
    Option("--stdio", "An MCP server to start.", "COMMAND"),
    Option("--header", "For --server.", "'NAME: VALUE'", collects="headers"),
    Option("--timeout", "The time limit. Default: 20.", "SECONDS", number(float, 0.1), 20.0),
)


def combined(configured: Options, flags: Flags) -> Options:
    """Flags outrank the config. Ignores, includes and defines add to it."""
    options: dict[str, Any] = dict(vars(configured))
    added = ("ignore", "include", "define")
    options |= {
        name: value
        for name, value in flags.items()
        if value and name in BuildKeywords.__annotations__ and name not in added
    }
    for name in ("ignore", "include"):
        options[name] = [*options.get(name, ()), *flags.get(name, ())]
    options["define"] = options.get("define", {}) | dict(flags.get("define", ()))
    if flags.get("vendor_origin"):
        options["vendor"] = flags["vendor_origin"]
    if flags.get("locked") or flags.get("update_lock"):
        options["vendor"] = options.get("vendor") or True
    options |= {"cache": not flags.get("no_cache"), "check": not flags.get("no_check")}
    return Options(**options)


def for_checking(flags: Flags) -> Options:
    return combined(Config.find().defaults(flags["env"]), flags)


def chosen_apps(operands: list[str], flags: Flags) -> list[App]:
    config, entry = Config.find(), Path(operands[0]) if operands else None
    if entry and flags.get("apps"):
        raise InputError("name a file or an --app, not both")
    apps = (
        [App(entry, None, config.defaults(flags["env"]))] if entry else config.apps(flags.get("apps", ()), flags["env"])
    )
    return [app._replace(options=combined(app.options, flags)) for app in apps]


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Threads are enough: esbuild, the parsers and the searches all run outside the interpreter's lock."""
    if len(items) < 2:
        return list(map(work, items))
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
