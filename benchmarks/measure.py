"""Times whole commands, interleaved, so that a busy moment slows them all alike."""

import os
import statistics
import subprocess
import time
from typing import NamedTuple


class Figure(NamedTuple):
    seconds: float
    megabytes: float


def run_once(command, folder):
    """Peak memory is that of the largest single process, as the kernel reports it."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"exit {process.returncode} in {folder}: {' '.join(map(str, command))}")
    return Figure(time.perf_counter() - start, usage.ru_maxrss / 1024)


def medians(commands, folder, rounds, outputs=()):
    """The first round warms caches and is not counted. Each round has to write the `outputs` anew."""

    def one_round():
        for output in outputs:
            (folder / output).unlink(missing_ok=True)
        return {name: run_once(command, folder) for name, command in commands.items()}

    runs = [one_round() for _ in range(rounds + 1)][1:]
    return {name: Figure(*map(statistics.median, zip(*(run[name] for run in runs), strict=True))) for name in commands}


def table(heading, columns, rows):
    lines = [[heading, *columns], ["---"] * (len(columns) + 1), *([name, *cells] for name, cells in rows.items())]
    print("".join(f"| {' | '.join(line)} |\n" for line in lines), flush=True)


def ratio_row(ratios):
    return [f"{ratio:.2f}" for ratio in (*ratios, statistics.geometric_mean(ratios))]
