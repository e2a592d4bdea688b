"""Whole commands, beside the tools that people use for the same job."""

import sys

from measure import medians, ratio_row, table
from workspace import APPS, MCPFOLD, NODE, VITE, WORK

COMMANDS = {
    "singlefile": [*VITE, "--config", WORK / "singlefile.config.js"],
    "baseline": [NODE, WORK / "baseline.mjs", "dist/index.html", "out/baseline.html"],
    "bun": [
        WORK / "node_modules/.bin/bun",
        "build",
        "--compile",
        "--target=browser",
        "--production",
        "index.html",
        "--outdir=out/bun",
    ],
    "source": [MCPFOLD, "build", ".", "-o", "out/source.html", "--no-cache"],
    "dist": [MCPFOLD, "build", "dist", "-o", "out/dist.html", "--no-cache"],
    "unchanged": [MCPFOLD, "build", "dist", "-o", "out/unchanged.html"],
    "check": [MCPFOLD, "check", "out/dist.html", "--meta", "none.json", "--no-cache"],
    "api": [sys.executable, "-c", "import mcpfold; mcpfold.build('dist', cache=False).write('out/api.html')"],
    "hook": [sys.executable, "-m", "pre_commit", "run"],
}
# mcpfold leaves a page alone that is already as it should be, which would spare a cold build the writing.
COLD_OUTPUTS = ("out/source.html", "out/dist.html", "out/api.html")
COMPARISONS = {
    "`build` from source, against vite-plugin-singlefile": ("source", "singlefile"),
    "`build` from source, against bun": ("source", "bun"),
    "`build` from dist, against baseline.mjs": ("dist", "baseline"),
    "`mcpfold.build()` from dist, against baseline.mjs": ("api", "baseline"),
    "`build` with nothing changed, against baseline.mjs": ("unchanged", "baseline"),
    "`build` with nothing changed, against bun": ("unchanged", "bun"),
    "`check` of the built file, against baseline.mjs": ("check", "baseline"),
    "`pre-commit run` with nothing changed, against baseline.mjs": ("hook", "baseline"),
}


def compare_with_peers(rounds):
    figures = [medians(COMMANDS, WORK / app, rounds, COLD_OUTPUTS) for app in APPS]
    ratios = {
        title: ratio_row([app[peer].seconds / app[ours].seconds for app in figures])
        for title, (ours, peer) in COMPARISONS.items()
    }
    table("Peer's time / ours", [*APPS, "geometric mean"], ratios)
    table("Milliseconds", APPS, {name: [f"{app[name].seconds * 1000:.0f}" for app in figures] for name in COMMANDS})
    table(
        "Peak MB",
        APPS,
        {name: [f"{app[name].megabytes:.0f}" for app in figures] for name in ("singlefile", "source", "dist")},
    )
    outputs = {"singlefile": "singlefile/index.html", "source": "out/source.html", "dist": "out/dist.html"}
    sizes = {
        name: [f"{(WORK / app / path).stat().st_size / 1000:.0f}" for app in APPS] for name, path in outputs.items()
    }
    table("Output kB", APPS, sizes)
