"""What CI is given: SARIF, annotations and the hooks' manifest."""

import json
import subprocess
import sys

import jsonschema
import pytest

from scripting import scripted
from support import ROOT, command, script

FETCHES = script("fetch('https://a.example/'); fetch('https://b.example/')")
BAD_INPUTS = {
    "a missing file": (["missing.html"], "missing.html does not exist"),
    "malformed metadata": (["app.html", "--meta", "bad, 100%.json"], "invalid JSON"),
    "an unknown host": (["app.html", "--host", "clod"], "unknown host"),
    "a server that cannot start": (["--stdio", "no-such-program"], "cannot start the server"),
}


@pytest.fixture
def sarif_run(project, packages):
    schema = json.loads((packages / ".published/sarif.schema.json").read_text("utf-8"))

    def run(*arguments):
        sarif = json.loads(project.run("check", *arguments, "--format", "sarif").stdout)
        jsonschema.validate(sarif, schema)
        return sarif["runs"][0]

    return run


def test_the_line_hash_is_left_to_the_upload_action_wherever_it_can_read_the_file(project, sarif_run):
    def fingerprints(*arguments):
        return [result["partialFingerprints"] for result in sarif_run(*arguments)["results"]]

    assert [len(each) for each in fingerprints("--stdio", command(*scripted(text=FETCHES)))] == [2, 2]
    project.write({"app.html": FETCHES})
    first, second = fingerprints("app.html")
    assert (list(first), first != second) == (["mcpfoldFinding/v1"], True)
    project.write({"app.html": FETCHES.replace("<body>", "\n\n<body>")})
    assert fingerprints("app.html") == [first, second]


@pytest.mark.parametrize("name", BAD_INPUTS)
def test_an_input_error_gives_a_failed_run_and_an_annotation(name, project, sarif_run):
    arguments, message = BAD_INPUTS[name]
    project.write({"app.html": FETCHES, "bad, 100%.json": "{\n,"})
    (invocation,) = sarif_run(*arguments)["invocations"]
    assert invocation["executionSuccessful"] is False
    assert message in invocation["toolExecutionNotifications"][0]["message"]["text"]
    annotated = project.run("check", *arguments, "--format", "github")
    (line,) = annotated.stdout.splitlines()
    assert (annotated.returncode, line.startswith("::error "), message in line) == (2, True, True)
    assert ("file=bad%2C 100%25.json,line=2," in line) == (name == "malformed metadata")


def test_pre_commit_accepts_the_hooks():
    subprocess.run(
        [sys.executable, "-m", "pre_commit", "validate-manifest", ROOT / ".pre-commit-hooks.yaml"], check=True
    )
