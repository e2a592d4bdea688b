"""A page's metadata and sample are kept where the project's own build does not discard them."""

import json
import subprocess
import sys

import pytest

import mcpfold
from support import command, script

ORIGIN, OTHER = "https://api.tides.example", "https://other.example"
PAGE = script(f"fetch('{ORIGIN}/x')")
# As Vite does: it empties the output, and copies a folder into it.
MAKE = """
import os, shutil, sys
shutil.rmtree("dist", ignore_errors=True)
shutil.copytree("src", "dist")
for folder in filter(os.path.isdir, sys.argv[1:]):
    shutil.copytree(folder, "dist", dirs_exist_ok=True)
"""
APP = '[apps.shop]\nentry = "dist/index.html"\noutput = "build/shop.html"\n'
SOURCES = {"make.py": MAKE, "src/index.html": PAGE}
IGNORING = {"package.json": {}, ".gitignore": "\ufeff/dist/\r\nlogs\r\n"}


def meta(*origins):
    return {"ui": {"csp": {"connectDomains": list(origins)}}}


def config(copied="public", rest=APP):
    return {"mcpfold.toml": f"run = {json.dumps(command(sys.executable, 'make.py', copied))}\n{rest}"}


def make():
    subprocess.run([sys.executable, "make.py", "public"], check=True)


def declared(project, name):
    return json.loads((project / name).read_text())["ui"]["csp"]["connectDomains"]


@pytest.mark.parametrize("copied", ["public", "nothing"])
@pytest.mark.parametrize("before", [[], [OTHER]])
def test_a_fix_outlives_the_projects_own_build(before, copied, project):
    project.write(SOURCES | config(copied) | ({"public/index.meta.json": meta(*before)} if before else {}))
    assert " public/index.meta.json" in project.findings("check")[0]["fix"]
    assert (project.run("check", "--fix").returncode, project.run("build").returncode) == (0, 0)
    assert declared(project, "public/index.meta.json") == declared(project, "build/shop.meta.json") == [*before, ORIGIN]


@pytest.mark.parametrize("before", [[], [OTHER]])
def test_without_run_the_gitignore_tells_what_is_output(before, project):
    project.write(SOURCES | IGNORING | {"mcpfold.toml": APP})
    project.write({"public/index.meta.json": meta(*before)} if before else {})
    make()
    assert (project.run("check", "--fix").returncode, project.run("build").returncode) == (0, 0)
    make()
    assert project.run("build").returncode == 0
    assert declared(project, "public/index.meta.json") == [*before, ORIGIN]


@pytest.mark.parametrize(
    "files",
    [
        config("static") | {"static/index.meta.json": meta()},
        config("public", APP + 'meta = "dist/index.meta.json"') | {"public/index.meta.json": meta()},
        IGNORING | {"mcpfold.toml": APP, "dist/index.html": PAGE, "dist/index.meta.json": meta()},
    ],
)
def test_a_fix_that_a_build_discards_is_no_success(files, project):
    result = project.write(SOURCES | files).run("check", "--fix")
    assert (result.returncode, declared(project, "dist/index.meta.json")) == (2, [])
    assert "discard" in result.stderr and "dist/index.meta.json" in result.stderr


def test_each_page_of_the_output_has_metadata_of_its_own(project):
    project.write(SOURCES | {"src/card/index.html": PAGE, "public/index.meta.json": meta(ORIGIN)})
    (finding,) = project.findings("check", "dist", "--run", command(sys.executable, "make.py", "public"))
    assert finding["fix"].startswith("create public/card/index.meta.json")


@pytest.mark.parametrize(
    ("entry", "kept"), [("src/index.html", "src/index.meta.json"), ("src/a.js", "src/a.meta.json")]
)
def test_sources_keep_their_metadata_beside_them_though_a_build_runs(entry, kept, project):
    files = {"src/a.js": f"fetch('{ORIGIN}')", "src/index.meta.json": meta(), "public/index.meta.json": meta(OTHER)}
    project.write(SOURCES | files | config(rest=f'[apps.a]\nentry = "{entry}"'))
    assert project.run("check", "--fix").returncode == 0
    assert (declared(project, kept), declared(project, "public/index.meta.json")) == ([ORIGIN], [OTHER])


def test_from_source_public_is_read_unless_there_is_a_file_beside_the_page(project):
    project.write({"index.html": PAGE})
    assert project.findings("check", "index.html")[0]["fix"].startswith("create index.meta.json")
    for name, origins in (("public/index.meta.json", [ORIGIN]), ("index.meta.json", [ORIGIN, OTHER])):
        assert project.build({name: meta(*origins)}, entry=".").meta["ui"] == meta(*origins)["ui"]


def test_a_page_that_is_not_output_does_not_get_the_metadata_of_another(project):
    project.write({"package.json": {}, "ui/index.html": PAGE, "public/index.meta.json": meta(ORIGIN)})
    assert not mcpfold.check("ui/index.html")
    project.write({".gitignore": "ui"})
    assert mcpfold.check("ui/index.html")


def test_the_sample_is_kept_in_the_same_place(project):
    project.write(SOURCES | config("nothing") | {"public/index.result.json": "[]"})
    assert "public/index.result.json" in project.run("build", "--verify").stderr
