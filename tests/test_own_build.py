"""The project's own build, which `--run` and the config's `run` start."""

import json
import sys

import pytest

from support import command, page, posix_only

MAKE = f"""
import pathlib
with open("runs", "a") as runs:
    runs.write("x")
pathlib.Path("made").mkdir(exist_ok=True)
for name in "ab":
    pathlib.Path(f"made/{{name}}.html").write_text({page("made")!r})
print("chatter")
"""
RUN = command(sys.executable, "make.py")
CONFIG = f'run = {json.dumps(RUN)}\n[apps.all]\nentry = "made/*.html"\noutput = "dist/{{name}}.html"\n[apps.one]\nentry = "made/a.html"\noutput = "dist/one.html"\n'


@pytest.mark.parametrize("name", ["build", "check"])
def test_it_runs_first_and_once_for_all_apps_in_the_configs_folder(name, project):
    result = project.write({"make.py": MAKE, "mcpfold.toml": CONFIG, "sub/x": ""}).run(name, cwd=project / "sub")
    assert (result.returncode, result.stdout, "chatter" in result.stderr) == (0, "", False), result.stderr
    assert ((project / "runs").read_text(), (project / "dist/b.html").exists()) == ("x", name == "build")


def test_a_failure_shows_its_output_as_text_and_is_exit_2(project):
    project.write({"make.py": "print('\\x1b[31mno such\\x1b[0m module\\x07'); exit(3)", "a.html": page()})
    result = project.run("build", "a.html", "-o", "out.html", "--run", RUN)
    assert (result.returncode, (project / "out.html").exists()) == (2, False)
    assert "no such module\\x07\n" in result.stderr and "exit status 3" in result.stderr


def test_a_finished_page_is_checked_without_the_configured_build(project):
    project.write({"make.py": MAKE, "mcpfold.toml": CONFIG, "a.html": page()})
    assert (project.run("check", "a.html").returncode, (project / "runs").exists()) == (0, False)
    assert project.run("check", "made", "--run", RUN).returncode == 0


def test_a_build_that_calls_mcpfold_is_not_started_again(project):
    line = f"{RUN} && mcpfold build made/a.html -o inner.html"
    project.write({"make.py": MAKE, "mcpfold.toml": CONFIG.replace(json.dumps(RUN), json.dumps(line))})
    assert project.run("build").returncode == 0
    assert ((project / "runs").read_text(), (project / "inner.html").exists()) == ("x", True)


@posix_only
def test_the_programs_of_the_projects_packages_are_found(project):
    project.write({"make.py": MAKE, "node_modules/.bin/maker": f"#!/bin/sh\n{RUN}"})
    (project / "node_modules/.bin/maker").chmod(0o755)
    assert "made" in project.run("build", "made/a.html", "--run", "maker").stdout


@pytest.mark.parametrize("entry", ["out/index.html", "out"])
@pytest.mark.parametrize(("packages", "hint"), [({"next": "16"}, 'output: "export"'), ({}, "did not write it")])
def test_an_entry_that_the_build_did_not_make_gets_a_hint(entry, packages, hint, project):
    project.write({"make.py": MAKE, "package.json": {"dependencies": packages}})
    result = project.run("build", entry, "--run", RUN)
    assert (result.returncode, f"{entry} does not exist" in result.stderr, hint in result.stderr) == (2, True, True)
