"""The options that several commands take. One that sets a field of `Options` is named after that field."""

import json
import math
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from mcpfold_lint.formats import FORMATS

from ..config import file
from ..config.selection import Selection
from ..options import Options
from .console import Display, reporting_failures

FILE = click.Path(path_type=Path, readable=False)
FOLDER = click.Path(path_type=Path, readable=False, file_okay=False)
STANDARD_STREAM = Path("-")
Handler = Callable[..., int]
Flag = Callable[[Handler], Handler]


class _Option(click.Option):
    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        """A value may start with a dash, but `-o --strict` is a forgotten name, not a file called `--strict`."""
        taken = {name for other in ctx.command.get_params(ctx) for name in other.opts if name.startswith("-")}
        for each in value if isinstance(value, list | tuple) else [value]:
            if isinstance(each, str) and each.partition("=")[0] in taken:
                raise click.UsageError(f"{self.opts[0]} needs a value, and {each} is another option", ctx)
        return super().type_cast_value(ctx, value)


def flag(*names: str, help: str, **settings: Any) -> Flag:
    return click.option(*names, cls=_Option, help=help + " Repeats." * settings.get("multiple", False), **settings)


def switch(*names: str, help: str, value: bool = True) -> Flag:
    return click.option(*names, is_flag=True, flag_value=value, help=help)


def _definitions(ctx: click.Context, option: click.Parameter, written: tuple[str, ...]) -> dict[str, object]:
    """A value that is JSON is taken as that; any other is a string."""
    values: dict[str, object] = {}
    for name, has_value, value in (each.partition("=") for each in written):
        if not has_value:
            raise click.BadParameter("Write NAME=VALUE.")
        try:
            values[name] = json.loads(value)
        except ValueError:
            values[name] = value
    return values


def _seconds(ctx: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0.1 <= value < math.inf:
        raise click.BadParameter("Give a number of at least 0.1.")
    return value


META = flag("--meta", type=FILE, metavar="FILE", help="The metadata. Default: PAGE.meta.json beside the page.")
NO_CACHE = switch("--no-cache", "cache", value=False, help="Neither use nor store an earlier result.")
ONLINE = switch("--online", help="Follow redirects, and what remote files load.")
NO_BROWSER = switch("--no-browser", help="Never start a browser. What only a run can settle is then an error.")
BROWSER = flag(
    "--browser", metavar="PROGRAM", help="Chrome, Chromium or Edge. Default: $MCPFOLD_BROWSER, or any found."
)
TIMEOUT = flag("--timeout", type=float, callback=_seconds, metavar="SECONDS", help="The time limit. Default: 20.")
CLICK = flag("--click", multiple=True, metavar="SELECTOR", help="Click this once the page is up.")
CONFIGURED = (
    flag("--app", "names", multiple=True, metavar="NAME", help="Only this configured app or server."),
    flag("--run", metavar="COMMAND", help="The project's own build, to run first."),
)
JUDGING = (
    flag(
        "--host",
        "hosts",
        multiple=True,
        metavar="NAME",
        help="spec (default), claude, chatgpt, vscode, goose or all; "
        "inspector, qwen, librechat or openclaw; or the path of a profile.",
    ),
    flag("--env", "environment", metavar="NAME", help="An environment from the config."),
    switch("--strict", help="Fail on warnings too."),
    flag("--ignore", multiple=True, metavar="WHAT", help="Silence a rule, an origin or a package."),
    flag("--max-size", type=click.IntRange(min=1), metavar="BYTES", help="The size budget."),
)
REPORTING = (
    flag("--format", type=click.Choice(FORMATS), default="text", help="How to print findings."),
    switch("-v", "--verbose", help="List notes, and what was embedded."),
)
FOLDING = (
    flag("--root", type=FOLDER, metavar="DIR", help="The folder that URLs may not leave. Default: the entry's."),
    flag("--base", metavar="URL", help="The address that the build output was made for."),
    flag("--include", multiple=True, metavar="GLOB", help="Embed these files too."),
    flag("--define", multiple=True, callback=_definitions, metavar="NAME=VALUE", help="Replace a name in scripts."),
    switch("--vendor", help="Fold remote scripts, styles, fonts and images in."),
    flag("--vendor-origin", multiple=True, metavar="ORIGIN", help="Vendor only from here."),
    flag("--lock", type=FILE, metavar="FILE", help="Default: mcpfold.lock beside the config, or the entry."),
    switch("--locked", help="Fail on a remote file that the lock lacks."),
    switch("--update-lock", help="Fetch remote files again, and accept changes."),
)
SAMPLE = (
    flag("--tool-input", type=FILE, metavar="FILE", help="JSON arguments to send to the page."),
    flag("--tool-result", type=FILE, metavar="FILE", help="A JSON result to send. Default: PAGE.result.json."),
)
SERVER = (
    flag("--server", metavar="URL", help="A running MCP server, over Streamable HTTP."),
    flag("--stdio", metavar="COMMAND", help="An MCP server to start."),
    flag("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="For --server."),
)
VIEWING = (
    flag("--tool", metavar="NAME", help="Call this tool with --tool-input, and give its view the result."),
    flag("--theme", type=click.Choice(["light", "dark"]), help="The host's theme. Default: light."),
    flag("--width", type=click.IntRange(100, 10_000), metavar="PIXELS", help="The view's width. Default: 800."),
)
SETTLING = (*SAMPLE, CLICK, NO_BROWSER, BROWSER, TIMEOUT)
_OPTION_FIELDS = {field.name for field in fields(Options)}


def _selection(ctx: click.Context, values: dict[str, Any]) -> Selection:
    """Takes the shared options out of `values`. Only those on the command line outrank the config."""
    shared = {name: values.pop(name) for name in list(values) if name in _OPTION_FIELDS}
    overrides = {name: shared[name] for name in shared if ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE}
    if origins := values.pop("vendor_origin", ()):
        overrides["vendor"] = origins
    if values.pop("no_browser", False):
        overrides["browser"] = False
    names, run = values.pop("names", ()), values.pop("run", None)
    return Selection(file.find(), values.pop("environment"), names, run, overrides)


def command(*flags: Flag) -> Callable[[Handler], click.Command]:
    """Makes a command whose function gets a `Selection` and a `Display`, then its own arguments."""

    def decorate(handler: Handler) -> click.Command:
        @wraps(handler)
        def invoke(**values: Any) -> int:
            display = Display(values.pop("format", "text"), values.pop("verbose", False))
            with reporting_failures(display):
                return handler(_selection(click.get_current_context(), values), display, **values)

        decorated: Handler = invoke
        for add in reversed(flags):
            decorated = add(decorated)
        return click.command()(decorated)

    return decorate
