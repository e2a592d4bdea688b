"""The command line: the only code that prints or exits."""

import gc
import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A run is short, and collecting its syntax trees, during it or at exit, takes a tenth of the time.
    gc.set_threshold(1_000_000)
    # esbuild waits on our answers while another thread works.
    sys.setswitchinterval(0.0005)
    try:
        # Imported here so that a Ctrl-C during start-up is caught too.
        from .commands import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr, flush=True)
        status = 2
    os._exit(status)
