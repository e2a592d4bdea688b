"""Puts the wait for esbuild to use. The scanner's first run costs 100 ms more than its second: it has modules
to import and patterns to compile. So it first runs on a sample, for as long as nothing better is ready.
"""

import threading
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.source import Source

_first_job = threading.Lock()


def _steps(validates: bool) -> Iterator[object]:
    for name in ("mcpfold.fold.finish", "tree_sitter_javascript", "mcpfold.checking", *["jsonschema"] * validates):
        yield import_module(name)
    from mcpfold_lint.scan.js import sites

    # The helper script is at hand, and does most of what the scanner looks for.
    for part in sorted(Path(__file__).with_name("fold").glob("runtime/*.js")):
        script = Script(Source(part.name, part.read_bytes()))
        script.is_whole = False
        yield sites.scan([script], Document(Source("", b"<p>")), lambda source, runs_scripts: iter(()))


class Rehearsal:
    def __init__(self, validates: bool) -> None:
        self._steps = _steps(validates)
        self._is_over = False

    def start(self) -> None:
        if _first_job.acquire(blocking=False):
            threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        self._is_over = True

    def _run(self) -> None:
        for _ in self._steps:
            if self._is_over:
                return
