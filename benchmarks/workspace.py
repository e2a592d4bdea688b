"""The folder in which the benchmarks run: the four apps, their packages and the peers."""

import compileall
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent.resolve()
WORK = HERE / "work"
APPS = ("vanilla", "react", "large", "ui5")
MCPFOLD = Path(sys.executable).with_name("mcpfold")
# The `node` on PATH may be a launcher, whose own start-up would count against the peers.
NODE = subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip()
VITE = (NODE, WORK / "node_modules/vite/bin/vite.js", "build")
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
