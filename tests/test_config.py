"""Configured apps and environments."""

import pytest

from support import script

CONFIG = """
[PREFIXapps.one]
entry = "one"
output = "dist/one.html"
meta = { connectDomains = ["https://a.example"] }
define = { API = "https://a.example" }

[PREFIXapps.two]
entry = "two/page.html"
output = "dist/two.html"
hosts = ["claude"]

[PREFIXapps.one.environments.development]
meta = "one/local.json"
define = { API = "http://localhost:8000" }

[PREFIXenvironments.development]
loopback = "allow"

[PREFIXenvironments.production]
loopback = "deny"
"""
FILES = {"one/index.html": script("fetch(API)"), "one/local.json": {"connectDomains": ["http://localhost:8000"]}, "two/page.html": script("eval(x)")}  # fmt: skip


@pytest.fixture
def configured(project):
    return project.write({**FILES, "mcpfold.toml": CONFIG.replace("PREFIX", "")})


@pytest.mark.parametrize(("name", "prefix"), [("mcpfold.toml", ""), ("pyproject.toml", "tool.mcpfold.")])
def test_apps_are_found_from_any_subfolder(name, prefix, project):
    project.write(
        {**FILES, name: CONFIG.replace("PREFIX", prefix), "two/pyproject.toml": '[project]\ndependencies = ["mcpfold"]'}
    )
    assert project.run("check", cwd=project / "two").returncode == 0
    assert not (project / "dist").exists()
    assert project.run("build", cwd=project / "two").returncode == 0
    assert sorted(path.name for path in (project / "dist").iterdir()) == [
        "one.html",
        "one.meta.json",
        "two.html",
        "two.meta.json",
    ]


def test_development_allows_loopback_and_production_does_not(configured):
    assert configured.findings("check", "--env", "development") == []
    findings = configured.findings(
        "build",
        "--env",
        "production",
        "--app",
        "one",
        "--meta",
        "one/local.json",
        "--define",
        "API=http://localhost:8000",
    )
    assert [(finding["rule"], finding["severity"]) for finding in findings] == [
        ("development-origin", "error"),
        ("other-host", "warning"),
    ]


def test_one_failing_app_stops_them_all(configured):
    assert configured.run("build", "--host", "spec").returncode == 1
    assert not (configured / "dist").exists()


@pytest.mark.parametrize(
    ("old", "new", "flags", "message"),
    [
        ("hosts =", "host =", (), "Did you mean hosts?"),
        ("hosts =", "host =", (), "mcpfold.toml:11:1"),
        ('["claude"]', '"claude"', (), "apps.two.hosts must be a list"),
        ('"deny"', "deny", (), "invalid TOML"),
        ("", "", ("--env", "prod"), "unknown environment"),
        ("", "", ("--app", "onee"), "Did you mean one?"),
        ("dist/two.html", "dist/one.html", (), "an output of its own"),
    ],
)
def test_a_mistake_is_named(old, new, flags, message, configured):
    result = configured.write({"mcpfold.toml": CONFIG.replace("PREFIX", "").replace(old, new)}).run("build", *flags)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("name", ["build", "check"])
def test_no_input_is_not_a_success(name, project):
    assert project.run(name).returncode == 2
