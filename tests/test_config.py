"""Configured apps and environments."""

import pytest

import mcpfold
from support import page, script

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
    assert configured.findings("check", "--env", "development", "--app", "one") == []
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


def test_a_toml_date_is_its_text(project):
    config = '[apps.a]\nentry = "a.html"\noutput = "out.html"\ndefine = { BUILT = 2027-01-04 }'
    result = project.write({"mcpfold.toml": config, "a.html": script("console.log(BUILT)")}).run("build")
    assert (result.returncode, '"2027-01-04"' in (project / "out.html").read_text()) == (0, True)


TWO_APPS = '[apps.a]\nentry = "a.html"\noutput = "{}"\n[apps.b]\nentry = "b.html"\noutput = "out/b.html"\n'


@pytest.mark.parametrize(
    ("output", "flags"),
    [("b.html", ()), ("frame.html", ()), ("b.html", ("--app", "a")), ("b.htm", ("--app", "a")), ("mcpfold.toml", ())],
)
def test_no_output_replaces_the_input_of_any_app(output, flags, project):
    files = {"a.html": page(), "b.html": page("<iframe src=frame.html></iframe>"), "frame.html": page(), "b.meta.json": "{}"}  # fmt: skip
    files["mcpfold.toml"] = TWO_APPS.format(output)
    result = project.write(files).run("build", *flags)
    assert (result.returncode, "would overwrite an input" in result.stderr) == (2, True), result.stderr
    assert {name: (project / name).read_text() for name in project.names()} == files


@pytest.mark.parametrize("obstacle", [{"out/b.html/x": ""}, {"out/b.meta.json": {"prefersBorder": True}}])
def test_several_apps_are_written_together_or_not_at_all(obstacle, project):
    project.write({"a.html": page(), "b.html": page(), "mcpfold.toml": TWO_APPS.format("out/a.html"), **obstacle})
    before = project.names()
    assert (project.run("build").returncode, project.names()) == (2, before)


def test_two_outputs_cannot_share_their_metadata(project):
    result = project.write({"a.html": page(), "b.html": page(), "mcpfold.toml": TWO_APPS.format("out/b.htm")}).run(
        "build"
    )
    assert (result.returncode, "output of its own" in result.stderr, (project / "out").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("widgets/*.html", ["card", "index"]),
        ("widgets/*/index.html", ["list", "map"]),
        ("widgets/*", ["card", "index", "list", "map"]),
        ("widgets/**/view.html", ["map/deep"]),
        ("widgets/{list,map}/index.*", ["list", "map"]),
    ],
)
def test_a_glob_is_an_app_for_each_match(pattern, names, project):
    paths = ("card.html", "index.html", "list/index.html", "map/index.html", "map/deep/view.html", "node_modules/view.html")  # fmt: skip
    project.write({f"widgets/{path}": page(f"widgets/{path}") for path in paths} | {"widgets/card.meta.json": {}})
    project.write({"mcpfold.toml": f'[apps.all]\nentry = "{pattern}"\noutput = "dist/{{name}}.html"'})
    assert project.run("build").returncode == 0
    assert [name for name in project.names() if name.startswith("dist/") and name.endswith(".html")] == [
        f"dist/{name}.html" for name in names
    ]
    assert all(f"widgets/{name}" in (project / f"dist/{name}.html").read_text() for name in names)


def test_one_match_of_a_glob_can_be_chosen_and_its_outputs_are_not_entries(project):
    config = '[apps.all]\nentry = "*.html"\noutput = "{name}.app.html"\nmeta = "meta/{name}.json"'
    project.write({"mcpfold.toml": config, "a.html": page(), "b.html": page(), "meta/a.json": {}, "meta/b.json": {"prefersBorder": True}})  # fmt: skip
    assert project.run("build", "--app", "b").returncode == 0
    assert (mcpfold.load("b.app.html").meta["ui"], (project / "a.app.html").exists()) == (
        {"prefersBorder": True},
        False,
    )
    assert project.run("build").stderr.count("built ") == 2
    assert "unknown app c" in project.run("build", "--app", "c").stderr


def test_a_glob_that_matches_nothing_is_not_a_success(project):
    result = project.write({"mcpfold.toml": '[apps.all]\nentry = "src/*.tsx"'}).run("check")
    assert (result.returncode, "src/*.tsx, matches no page or script" in result.stderr) == (2, True)


def test_the_api_builds_an_app_by_its_name_from_any_folder(configured, monkeypatch, tmp_path_factory):
    assert "https://a.example" in mcpfold.build(app="one").html
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert "localhost:8000" in mcpfold.build(app="one", env="development", config=configured / "one").html
    with pytest.raises(mcpfold.CheckFailed, match="blocked-eval"):
        mcpfold.build(app="two", config=configured / "mcpfold.toml", hosts="spec")
    with pytest.raises(mcpfold.InputError, match="unknown app one"):
        mcpfold.build(app="one")
    with pytest.raises(mcpfold.InputError, match="either an entry"):
        mcpfold.build("one", app="one")
