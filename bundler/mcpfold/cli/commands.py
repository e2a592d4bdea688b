"""The `mcpfold` command, and the exit status that each outcome gets."""

import os
import traceback
from importlib import import_module

import click

from mcpfold_lint.errors import suggestion

from ..errors import Error, InputError
from ..version import __version__
from . import console

# Each is a function in the module of the same name.
_NAMES = ("build", "check", "verify", "preview", "csp", "explain")


class _Commands(click.Group):
    """Loads only the command that is run, so that a cached build waits for no other's imports."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_NAMES, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _NAMES:
            return super().get_command(ctx, cmd_name)
        command: click.Command = getattr(import_module(f".{cmd_name}", __package__), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.list_commands(ctx) and not ctx.resilient_parsing:
            raise InputError(f"unknown command {args[0]}", hint=suggestion(args[0], self.list_commands(ctx)))
        return super().resolve_command(ctx, args)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit status: 0 passed, 1 the page has errors, 2 the job could not be done.",
)
@click.version_option(__version__, "-V", "--version")
def mcpfold() -> None:
    """Fold a web app into one HTML file for an MCP App, and check it against the host's policy."""


@mcpfold.command("help")
@click.argument("command", required=False, type=click.Choice(_NAMES), metavar="[COMMAND]")
def show_help(command: str | None) -> int:
    """Show the options of a command."""
    return int(mcpfold.main([command, "--help"] if command else ["--help"], "mcpfold", standalone_mode=False))


def _status(arguments: list[str]) -> int:
    try:
        return int(mcpfold.main(arguments, "mcpfold", standalone_mode=False, windows_expand_args=False))
    except click.exceptions.NoArgsIsHelpError as usage:
        click.echo(usage.format_message(), err=True)
        return 2
    except click.UsageError as mistake:
        command = mistake.ctx.command_path if mistake.ctx else "mcpfold"
        raise InputError(mistake.format_message(), hint=f"See {command} --help.") from None
    except click.Abort:
        raise KeyboardInterrupt from None
    except SystemExit as stop:
        # click exits by itself after shell completion, and with 1 when the reader of its help has gone.
        return 2 if stop.code else 0


def run(arguments: list[str]) -> int:
    """Anything unforeseen is exit 2, so that a crash can never be taken for a pass or a finding."""
    console.prepare()
    try:
        return _status(arguments)
    except Error as error:
        console.failure(error)
    except Exception as error:
        if os.environ.get("MCPFOLD_DEBUG"):
            traceback.print_exc()
        hint = "Nothing was checked. Please report this; MCPFOLD_DEBUG=1 shows where it happened."
        console.failure(Error(f"internal error: {type(error).__name__}: {error}", hint=hint))
    return 2
