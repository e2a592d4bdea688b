"""mcpfold as people install it: a wheel, a pre-commit hook, an action. These fetch its dependencies."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
import venv

import pytest

from support import FIXTURES, ROOT, module, needs, posix_only, script


@posix_only
def test_a_wheel_runs_the_main_job_with_no_node(repository, project):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", "wheels", repository], check=True)
    (wheel,) = (project / "wheels").iterdir()
    venv.create("env")
    subprocess.run([sys.executable, "-m", "pip", "--python", "env", "install", "-q", wheel], check=True)
    project.write({"lint.py": "raise SystemExit('shadowed')"})
    subprocess.run(
        ["env/bin/mcpfold", "build", FIXTURES / "dashboard", "-o", "app.html"],
        env={"PATH": "", "XDG_CACHE_HOME": str(project.root)},
        check=True,
    )
    assert "data:image/svg" in (project / "app.html").read_text()
    assert "any" not in wheel.stem.split("-")
    assert list(project.root.glob("env/lib/*/site-packages/mcpfold/link/bin/LICENSE.md"))


@posix_only
def test_pre_commit_stops_an_undeclared_fetch(repository, project, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("hooks")))
    revision = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=repository, text=True).strip()
    hooks = [{"id": "mcpfold-check"}, {"id": "mcpfold-check-html", "files": "^dist/"}, {"id": "mcpfold-build"}]
    config = {"repos": [{"repo": repository.as_uri(), "rev": revision, "hooks": hooks}]}
    apps = '[apps.app]\nentry = "ui"\noutput = "dist/app.html"'
    project.write(
        {".pre-commit-config.yaml": config, "mcpfold.toml": apps, "ui/index.html": module(), "ui/main.js": "1"}
    )
    project.run("build")
    project.commit_all()
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True)
    refused = project.write({"ui/main.js": "fetch('https://a.example/')"}).commit_all()
    assert (refused.returncode, "ui/main.js:1:7" in refused.stderr) == (1, True), refused.stderr
    refreshed = project.write({"ui/index.meta.json": {"connectDomains": ["https://a.example"]}}).commit_all()
    assert (refreshed.returncode, "files were modified by this hook" in refreshed.stderr) == (1, True)
    assert project.commit_all().returncode == 0


def test_actionlint_accepts_the_workflows(project):
    program = shutil.which("actionlint") or needs("actionlint")
    recipe = re.search(r"```yaml\n(name: .*?)```", (ROOT / "docs/recipes.md").read_text("utf-8"), re.DOTALL)[1]
    project.write(
        {
            ".github/workflows/recipe.yml": recipe.replace("OWNER/mcpfold@REVISION", "./"),
            "action.yml": (ROOT / "action.yml").read_text(),
        }
    )
    project.git("init")
    subprocess.run([program, ".github/workflows/recipe.yml", ROOT / ".github/workflows/ci.yml"], check=True)
    subprocess.run(
        [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.github-actions", "action.yml"],
        check=True,
    )


@posix_only
def test_the_actions_step_takes_its_inputs_as_text(project):
    step = textwrap.dedent((ROOT / "action.yml").read_text().rpartition("run: |\n")[2])
    project.write({"a $(touch x).html": script("alert(1)"), "b.html": script("1")})
    inputs = {
        "MCPFOLD_PROGRAM": "mcpfold",
        "COMMAND": "check",
        "FILES": "a $(touch x).html\nb.html\n",
        "ARGS": "--strict --host claude",
        "SARIF_FILE": "",
    }
    result = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", step], env=os.environ | inputs, capture_output=True, text=True
    )
    assert (
        result.returncode,
        result.stdout.startswith("::warning file=a $(touch x).html"),
        (project / "x").exists(),
    ) == (1, True, False)


EXAMPLES = [
    pytest.param(code, id=f"{path.name}-{number}")
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", path.read_text("utf-8"), re.DOTALL))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_the_docs_python_examples_run(code, project):
    shutil.copytree(FIXTURES / "dashboard", project / "ui")
    project.write({"example.py": code}).run("build", "ui", "-o", "dist/app.html")
    if ".run()" in code:
        assert project.run("check", "--stdio", f'"{sys.executable}" example.py').returncode == 0
    else:
        assert subprocess.run([sys.executable, "example.py"]).returncode == 0
