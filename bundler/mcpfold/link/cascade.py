"""Orders the CSS that modules import as a browser would have applied it."""

import re
from pathlib import Path

from mcpfold_lint.source import Source, Span

from .plugin import REGISTRY, SHEET_END
from .run import Run

_MARKER = SHEET_END + rb""" ?("(?:[^"\\]|\\.)*"|'[^']*');?"""


def _loaded_at_start(run: Run, entry: str) -> set[str]:
    reached, pending = set(), [entry]
    while pending:
        if (name := pending.pop()) in run.graph and name not in reached:
            reached.add(name)
            imports = run.graph[name]["imports"]
            pending += [i["path"] for i in imports if i["kind"] != "dynamic-import" or name.endswith(REGISTRY)]
    return reached


def lazy_sheets_last(css: Source, run: Run, index: int) -> Source:
    """The plugin ends each sheet with a marker, so that esbuild's one output can be cut up again."""
    entry = next(output["entryPoint"] for output in run.outputs_of(index) if "entryPoint" in output)
    eager = _loaded_at_start(run, entry)
    imported = {i["path"] for module in run.graph.values() for i in module["imports"] if i["kind"] != "import-rule"}
    sheets = (name for name in imported | {entry} if name.lower().endswith(".css") and name in run.graph)
    by_key = {
        run.plugin.site.adopt(Path(run.module(name)[1])).key: name for name in sheets if run.module(name)[0] == "file"
    }
    first: list[Span] = []
    last: list[Span] = []
    section, position = [], 0
    for marker in re.finditer(_MARKER, css.data):
        section.append(css.span(position, marker.start()))
        position = marker.end()
        if sheet := by_key.get(marker[1][1:-1].decode()):
            (first if sheet in eager else last).extend(section)
            section = []
    return Source.join(css.path, [*first, *section, *last, css.span(position)])
