"""Real apps on the usual frameworks, built by their own tools, work in the sandbox as they do on a web server."""

import os
import shutil
import subprocess

import pytest

import mcpfold
from support import FIXTURES, blocked, posix_only
from witness import MOUNTS

APPS = sorted(folder.name for folder in (FIXTURES / "frameworks").iterdir() if folder.is_dir())
QUIET = {"CI": "1", "DO_NOT_TRACK": "1", "NUXT_TELEMETRY_DISABLED": "1"}


@posix_only
@pytest.mark.large
@pytest.mark.parametrize("name", APPS)
def test_app(name, npm, tmp_path, witness):
    # The frameworks need a newer Node, which the package `node` puts in place with its install script.
    modules = npm("frameworks", "--ignore-scripts=false")
    folder = shutil.copytree(FIXTURES / "frameworks", tmp_path / "apps") / name
    (folder.parent / "node_modules").symlink_to(modules)
    environment = {**os.environ, **QUIET, "PATH": f"{modules / '.bin'}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([shutil.which("npm"), "run", "build"], cwd=folder, env=environment, check=True)

    bundle = mcpfold.build(folder / "dist")
    expected = witness.served(folder / "dist", wait=30_000).result
    assert expected["light"][0] == "Ada Voe"
    for mount in MOUNTS:
        got = witness.sandboxed(bundle.html, mount=mount, wait=30_000)
        assert (got.result, got.blocked) == (expected, set()), (mount, got.errors)
    assert blocked(mcpfold.check_html(bundle.html, meta=bundle.meta)) == set()
