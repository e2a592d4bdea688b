"""The official SDK passes with no browser run, and its zod excuses nothing else."""

import json

import pytest

import mcpfold
from support import blocked, module

HELLO = """import { App } from "@modelcontextprotocol/ext-apps";
const app = new App({ name: "hello", version: "1.0.0" });
app.ontoolresult = result => { document.body.textContent = result.content[0].text; };
await app.connect();
"""
LIKE_ZOD = """class Doc { content = ["return 1"]; compile() { const F = Function; return new F(...[], this.content.join("")); } }
window.compile = () => new Doc().compile();
"""


@pytest.fixture(params=["1.x", "2.x"])
def app(request, project, packages, npm):
    (project / "node_modules").symlink_to(npm("sdk-1") if request.param == "1.x" else packages, True)
    return project.write({"index.html": module(), "main.js": HELLO})


def test_built_and_then_checked(app):
    for command in (("build", "index.html", "-o", "out.html"), ("check", "out.html")):
        done = app.run(*command, "--strict", "--no-browser", "--format", "json")
        assert done.returncode == 0, done.stdout + done.stderr
        assert "blocked-eval" not in [finding["rule"] for finding in json.loads(done.stdout)["findings"]]


def test_the_apps_own_compiler_beside_zod_is_an_error(app):
    html = app.build({"main.js": HELLO + LIKE_ZOD}, check=False).html
    assert blocked(mcpfold.check_html(html, browser=False)) == {("script-src", "eval")}
