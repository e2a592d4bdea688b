"""Runs mcpfold beside its peers, and prints ratios. Needs Linux or macOS. Usage: run.py [ROUNDS]"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import mcpfold
from measure import medians, table

HERE = Path(__file__).parent.resolve()
WORK = HERE / "work"
APPS = ("vanilla", "react", "large", "ui5")
MCPFOLD = Path(sys.executable).with_name("mcpfold")
VITE = ("node", WORK / "node_modules/vite/bin/vite.js", "build")
ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 7
COMMANDS = {
    "singlefile": [*VITE, "--config", WORK / "singlefile.config.js"],
    "baseline": ["node", WORK / "baseline.mjs", "dist/index.html", "out/baseline.html"],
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
HOOK = {
    "id": "check",
    "name": "check",
    "entry": f"{MCPFOLD} check",
    "language": "system",
    "always_run": True,
    "pass_filenames": False,
}


def prepare():
    shutil.copytree(HERE.parent / "fixtures/apps", WORK, dirs_exist_ok=True)
    for name in ("package.json", "baseline.mjs", "singlefile.config.js"):
        shutil.copy(HERE / name, WORK)
    subprocess.run(["npm", "install", "--silent", "--no-package-lock"], cwd=WORK, check=True)
    for package in ("bundler", "lint"):
        compileall.compile_dir(HERE.parent / package, quiet=1)
    os.environ["MCPFOLD_CACHE_DIR"] = str(WORK / "cache")
    for folder in (WORK / app for app in APPS):
        subprocess.run([*VITE, "--logLevel=error"], cwd=folder, check=True)
        (folder / "out").mkdir(exist_ok=True)
        (folder / "none.json").write_text("{}")
        (folder / "mcpfold.toml").write_text('[apps.app]\nentry = "dist"\n')
        (folder / ".pre-commit-config.yaml").write_text(json.dumps({"repos": [{"repo": "local", "hooks": [HOOK]}]}))
        subprocess.run("git init -q && git add .pre-commit-config.yaml", shell=True, cwd=folder, check=True)


def compare_with_peers():
    figures = [medians(COMMANDS, WORK / app, ROUNDS) for app in APPS]
    ratios = {
        title: [f"{app[peer].seconds / app[ours].seconds:.2f}" for app in figures]
        for title, (ours, peer) in COMPARISONS.items()
    }
    table("Peer's time / ours", APPS, ratios)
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


def many_small_pages():
    (WORK / "pages").mkdir(exist_ok=True)
    pages = [f"pages/{number}.html" for number in range(100)]
    for name in pages:
        (WORK / name).write_text(f"<h1>{name}</h1><script>onclick = () => fetch(location.hash + '{name}')</script>")
    figures = medians({len(some): [MCPFOLD, "check", "--no-cache", *some] for some in (pages[:1], pages)}, WORK, ROUNDS)
    print(
        f"100 small pages in one `check` take {figures[100].seconds / figures[1].seconds:.1f} times as long as one.\n"
    )


def growth():
    """In-process, so that start-up does not hide a curve."""

    def copies_of_large(count):
        for index in range(count):
            shutil.copytree(WORK / "large/dist", WORK / f"copies/{index}", dirs_exist_ok=True)
        entry = next((WORK / "large/dist/assets").glob("index-*.js")).name
        (WORK / "copies/index.html").write_text(
            "".join(f"<script type=module src={n}/assets/{entry}></script>" for n in range(count))
        )
        shutil.copytree(WORK / "large/dist/assets", WORK / "copies/assets", dirs_exist_ok=True)
        return lambda: mcpfold.build(WORK / "copies", cache=False)

    def checking(code):
        return lambda: str(mcpfold.check_html(f"<script>{code}</script>"))

    shapes = {
        "1 and 10 copies of `large`": copies_of_large,
        "10,000 and 100,000 terms concatenated": lambda n: checking(
            "fetch('https://a.example/'" + "+'a'" * 10_000 * n + ")"
        ),
        "1,000 and 10,000 findings on one line": lambda n: checking(
            "".join(f"fetch('https://h{i}.example');" for i in range(1000 * n))
        ),
        "190 and 1,900 nested functions": lambda n: checking(
            "(()=>{" * 190 * n + "fetch('https://a.example')" + "})()" * 190 * n
        ),
    }

    def seconds(work):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    def best(work):
        return min(seconds(work) for _ in range(2))

    table(
        "Input",
        ["Time for ten times as much"],
        {name: [f"{best(make(10)) / best(make(1)):.1f} times"] for name, make in shapes.items()},
    )


if __name__ == "__main__":
    prepare()
    compare_with_peers()
    many_small_pages()
    growth()
