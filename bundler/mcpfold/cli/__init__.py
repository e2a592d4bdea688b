"""The command line: the only code that prints or exits."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from mcpfold_lint.errors import suggestion

from ..errors import Error, InputError
from ..version import __version__
from . import browse, build, check, console
from .parsing import parse

COMMANDS = build.COMMANDS | check.COMMANDS | browse.COMMANDS
_HELP = """Usage: mcpfold COMMAND [OPTIONS]

Fold a web app into one HTML file for an MCP App, and check it against the host's policy.

Commands:
{}

COMMAND --help lists its options, and --version prints the version.
Exit status: 0 passed, 1 the page has errors, 2 the job could not be done."""


def _dispatch(name: str = "", *arguments: str) -> int:
    if command := COMMANDS.get(name):
        return command.run(*parse(name, command, list(arguments)))
    if name == "--version":
        print(f"mcpfold, version {__version__}")
        return 0
    if name not in ("", "-h", "--help"):
        raise InputError(f"unknown command {name}", hint=suggestion(name, COMMANDS))
    listing = "\n".join(f"  {each:9}{command.paragraphs[0]}" for each, command in COMMANDS.items())
    print(_HELP.format(listing), file=sys.stdout if name else sys.stderr)
    return 0 if name else 2


def run(arguments: list[str]) -> int:
    """Anything unforeseen is exit 2, so that a crash can never be taken for a pass or a finding."""
    try:
        return _dispatch(*arguments)
    except Error as error:
        console.failure(error)
    except KeyboardInterrupt:
        console.say("interrupted")
    except BrokenPipeError:
        pass
    except Exception as error:
        if os.environ.get("MCPFOLD_DEBUG"):
            import traceback

            traceback.print_exc()
        hint = "Nothing was checked. Please report this; MCPFOLD_DEBUG=1 shows where it happened."
        console.failure(Error(f"internal error: {type(error).__name__}: {error}", hint=hint))
    return 2


def main() -> NoReturn:
    # A run is short, and collecting its syntax trees, during it or at exit, takes a tenth of the time.
    gc.set_threshold(1_000_000)
    # esbuild waits on our answers while a background thread imports.
    sys.setswitchinterval(0.0005)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    console.use_utf8()
    status = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)
