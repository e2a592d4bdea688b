"""The command line: the only code that prints or exits."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from ..errors import Error
from ..version import __version__
from . import console
from .browse import preview, verify
from .build import build
from .check import check, csp, explain


@click.group(
    commands=[build, check, csp, verify, preview, explain], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="mcpfold")
def command() -> None:
    """Fold a web app into one HTML file for an MCP App, and check it against the host's policy.

    Exit status: 0 passed, 1 the page has errors, 2 the job could not be done.
    """


def run(arguments: list[str] | None = None) -> int:
    """Anything unforeseen is exit 2, so that a crash can never be taken for a pass or a finding."""
    try:
        return int(command.main(arguments, "mcpfold", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
    except Error as error:
        console.failure(error)
    except (click.Abort, KeyboardInterrupt):
        console.say("interrupted")
    except SystemExit:
        # click raises this when the reader of our output has gone.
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
    status = run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)
