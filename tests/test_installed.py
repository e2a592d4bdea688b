"""mcpfold as people install it: a wheel, a pre-commit hook, an action. These fetch its dependencies."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
import tomllib

import pytest

from installing import SERVER, environment, recipe, uv, wheel
from support import FIXTURES, ROOT, module, needs, posix_only, script


@pytest.mark.large
@posix_only
def test_a_wheel_runs_the_main_job_with_no_node(repository, project):
    built = wheel(repository)
    environment("env")
    subprocess.run([sys.executable, "-m", "pip", "--python", "env", "install", "-q", f"{built}[browser]"], check=True)
    project.write({"lint.py": "raise SystemExit('shadowed')"})
    subprocess.run(
        ["env/bin/mcpfold", "build", FIXTURES / "dashboard", "-o", "app.html"],
        env={"PATH": "", "XDG_CACHE_HOME": str(project.root)},
        check=True,
    )
    assert "data:image/svg" in (project / "app.html").read_text()
    assert "any" not in built.stem.split("-")
    assert list(project.root.glob("env/lib/*/site-packages/mcpfold/link/bin/LICENSE.md"))
    assert list(project.root.glob("env/lib/*/site-packages/mcpfold/server/__pycache__/over_http.*.pyc"))


def lowest(requirements):
    return [wanted.replace(">=", "==", 1) for wanted in requirements if re.match(r"[\w-]+>=", wanted)]


@pytest.mark.large
@posix_only
def test_the_lowest_declared_versions_work(repository, project, chromium_path):
    """Every dependency is pinned to its lower bound, and the tests of what uses them are run on that."""
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())
    pins = lowest(declared["project"]["dependencies"])
    project.write({"build.txt": "\n".join(lowest(declared["build-system"]["requires"]))})
    tools = ["pytest", "hypothesis", "playwright", "mcp>=2", "uv"]
    uv("build", "--wheel", "--build-constraints", "build.txt", "--out-dir", "wheels", repository)
    python = environment("env", *project.root.glob("wheels/*.whl"), *pins, *tools)
    topics = [ROOT / f"tests/test_{topic}.py" for topic in ("build", "check", "config", "remote", "server_sessions", "watch")]  # fmt: skip
    assert subprocess.run([python, "-m", "pytest", "-q", "-m", "not large", *topics], cwd=ROOT).returncode == 0


@pytest.fixture
def hooked(repository, project, monkeypatch):
    """Installs these hooks in the project, from the recipe."""
    monkeypatch.setenv("PRE_COMMIT_HOME", str(repository.with_name("hooks")))
    revision = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=repository, text=True).strip()

    def install(more_hooks=""):
        config = recipe(".pre-commit-config.yaml").replace("https://github.com/OWNER/mcpfold", repository.as_uri())
        project.write({".pre-commit-config.yaml": config.replace("REVISION", revision) + more_hooks}).commit_all()
        subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True)

    return install


@pytest.mark.large
@posix_only
@pytest.mark.parametrize("name", [".venv", "activated"])
def test_pre_commit_checks_a_server_in_the_projects_own_environment(name, hooked, project, monkeypatch):
    python = environment(name, "mcp==1.26.0")
    project.write({"mcpfold.toml": '[servers.tides]\nstdio = "python server.py"', ".gitignore": name})
    hooked()
    path = [str(python.parent)] * (name == "activated") + [os.path.dirname(shutil.which("git")), "/bin"]
    monkeypatch.setenv("PATH", os.pathsep.join(path))
    code = SERVER.replace("IMPORT", "from mcp.server.fastmcp import FastMCP as Server")
    refused = project.write({"server.py": code}).commit_all()
    assert (refused.returncode, "server.py:5:" in refused.stderr) == (1, True), refused.stderr
    assert project.write({"server.py": code.replace("fetch(", "String(")}).commit_all().returncode == 0


@pytest.mark.large
@posix_only
def test_pre_commit_stops_an_undeclared_fetch(hooked, project):
    apps = '[apps.app]\nentry = "ui"\noutput = "dist/app.html"'
    project.write({"mcpfold.toml": apps, "ui/index.html": module(), "ui/main.js": "1"}).run("build")
    hooked("      - {id: mcpfold-check-html, files: ^dist/}\n      - id: mcpfold-build\n")
    refused = project.write({"ui/main.js": "fetch('https://a.example/')"}).commit_all()
    assert (refused.returncode, "ui/main.js:1:7" in refused.stderr) == (1, True), refused.stderr
    refreshed = project.write({"ui/index.meta.json": {"connectDomains": ["https://a.example"]}}).commit_all()
    assert (refreshed.returncode, "files were modified by this hook" in refreshed.stderr) == (1, True)
    assert project.commit_all().returncode == 0


def test_actionlint_accepts_the_workflows(project):
    program = shutil.which("actionlint") or needs("actionlint")
    workflow = recipe(".github/workflows/app.yml").replace("OWNER/mcpfold@REVISION", "./")
    project.write({".github/workflows/recipe.yml": workflow, "action.yml": (ROOT / "action.yml").read_text()})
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
