"""The options that several commands take, and how they combine with the config."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import click

from mcpfold_lint.formats import FORMATS

from ..config import App, Config
from ..options import BuildOptions, CheckOptions

Command = TypeVar("Command", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")
PATH = click.Path(path_type=Path, readable=False)


def _group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


meta_option = click.option(
    "--meta", type=PATH, metavar="FILE", help="The metadata. Default: PAGE.meta.json beside the page."
)
app_option = click.option("--app", "apps", multiple=True, metavar="NAME", help="Only this configured app. Repeats.")
cache_option = click.option("--no-cache", is_flag=True, help="Neither use nor store an earlier result.")
online_option = click.option("--online", is_flag=True, help="Follow redirects, and what remote files load.")
judging_options = _group(
    click.option(
        "--host",
        "hosts",
        multiple=True,
        metavar="NAME",
        help="spec (default), claude, chatgpt, vscode, goose, all, or a profile's path. Repeats.",
    ),
    click.option("--env", metavar="NAME", help="An environment from the config."),
    click.option("--strict", is_flag=True, help="Fail on warnings too."),
    click.option("--ignore", multiple=True, metavar="RULE", help="Silence a rule, or an origin. Repeats."),
    click.option("--max-size", type=click.IntRange(min=1), metavar="BYTES", help="The size budget."),
    click.option("--format", "format_name", type=click.Choice(FORMATS), default="text", help="How to print findings."),
    click.option("--verbose", "-v", is_flag=True, help="List notes, and what was embedded."),
)
folding_options = _group(
    click.option("--root", type=PATH, metavar="DIR", help="The folder that URLs may not leave. Default: the entry's."),
    click.option("--include", multiple=True, metavar="GLOB", help="Embed these files too. Repeats."),
    click.option("--define", multiple=True, metavar="NAME=VALUE", help="Replace a name in scripts. Repeats."),
    click.option("--vendor", is_flag=True, help="Fold remote scripts, styles, fonts and images in."),
    click.option("--vendor-origin", multiple=True, metavar="ORIGIN", help="Vendor only from here. Repeats."),
    click.option("--lock", type=PATH, metavar="FILE", help="Default: mcpfold.lock beside the config, or the entry."),
    click.option("--locked", is_flag=True, help="Fail on a remote file that the lock lacks."),
    click.option("--update-lock", is_flag=True, help="Fetch remote files again, and accept changes."),
)
server_options = _group(
    click.option("--server", metavar="URL", help="A running MCP server, over Streamable HTTP."),
    click.option("--stdio", metavar="COMMAND", help="An MCP server to start."),
    click.option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="For --server. Repeats."),
)
timeout_option = click.option(
    "--timeout", type=click.FloatRange(min=0.1), default=20, metavar="SECONDS", help="The time limit. Default: 20."
)


def _definition(written: str) -> tuple[str, object]:
    """A value that is JSON is taken as that; any other is a string."""
    name, has_value, value = written.partition("=")
    if not has_value:
        raise click.BadParameter("write NAME=VALUE", param_hint="--define")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def combined(configured: BuildOptions, flags: dict[str, Any]) -> BuildOptions:
    """Flags outrank the config. Ignores, includes and defines add to it."""
    options: dict[str, Any] = dict(configured)
    added = ("ignore", "include", "define")
    options |= {
        name: value
        for name, value in flags.items()
        if value and name in BuildOptions.__annotations__ and name not in added
    }
    for name in ("ignore", "include"):
        options[name] = [*options.get(name, ()), *flags.get(name, ())]
    options["define"] = options.get("define", {}) | dict(map(_definition, flags.get("define", ())))
    if flags.get("vendor_origin"):
        options["vendor"] = flags["vendor_origin"]
    if flags.get("locked") or flags.get("update_lock"):
        options["vendor"] = options.get("vendor") or True
    return cast(BuildOptions, options | {"cache": not flags.get("no_cache"), "check": not flags.get("no_check")})


def for_checking(flags: dict[str, Any]) -> CheckOptions:
    options = combined(Config.find().defaults(flags["env"]), flags)
    return cast(CheckOptions, {name: value for name, value in options.items() if name in CheckOptions.__annotations__})


def chosen_apps(entry: Path | None, flags: dict[str, Any]) -> list[App]:
    config = Config.find()
    if entry and flags.get("apps"):
        raise click.UsageError("name a file or an --app, not both")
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
