"""The time from saving a source file to the rebuilt page being on disk, in each tool's watch mode."""

import statistics
import subprocess
import time
from contextlib import contextmanager, suppress

from measure import ratio_row, table
from workspace import APPS, MCPFOLD, VITE, WORK

WATCHERS = {
    "vite": ([*VITE, "--watch", "--config", WORK / "singlefile.config.js"], "singlefile/index.html"),
    "mcpfold": ([MCPFOLD, "build", ".", "-o", "out/watched.html", "--watch"], "out/watched.html"),
}
PATIENCE_SECONDS = 120
# Lets a watcher finish what it does after writing, as a person's next edit would.
PAUSE_SECONDS = 1


@contextmanager
def watching(command, folder):
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def time_when_written(output, marker):
    """By the file's own time, so that reading a large page to find the marker is not counted."""
    seen, deadline = None, time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.02)
        with suppress(FileNotFoundError):
            status = output.stat()
            if seen != (seen := (status.st_ctime_ns, status.st_size)) and marker.encode() in output.read_bytes():
                return output.stat().st_ctime
    raise SystemExit(f"{output} was not rebuilt")


def median_rebuild(tool, folder, rounds):
    """The first build, and the rebuild after it, are not counted."""
    command, output = WATCHERS[tool]
    source = next((folder / "src").glob("main.ts*"))
    original, seconds = source.read_text(), []
    try:
        with watching(command, folder):
            for _ in range(rounds + 2):
                marker = f"edit-{time.time_ns()}"
                source.write_text(f"{original}\ndocument.title = {marker!r};\n")
                saved = source.stat().st_ctime
                seconds.append(time_when_written(folder / output, marker) - saved)
                time.sleep(PAUSE_SECONDS)
    finally:
        source.write_text(original)
    return statistics.median(seconds[2:])


def edit_loop(rounds):
    figures = [{tool: median_rebuild(tool, WORK / app, rounds) for tool in WATCHERS} for app in APPS]
    ratios = ratio_row([app["vite"] / app["mcpfold"] for app in figures])
    title = "`build --watch`, against `vite build --watch` with the plugin"
    table("Peer's time / ours", [*APPS, "geometric mean"], {title: ratios})
    table("Milliseconds", APPS, {tool: [f"{app[tool] * 1000:.0f}" for app in figures] for tool in WATCHERS})
