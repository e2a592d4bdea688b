"""How the command line is read, and how its streams are used."""

import json
import os
import signal
import subprocess
import sys

import click
import pytest

import mcpfold
from mcpfold.cli import commands
from support import MCPFOLD, ROOT, page, posix_only, script

NAMES = ("build", "check", "verify", "preview", "csp", "explain")
LEAKY = script("fetch('https://a.example/')")


def test_files_and_options_come_in_any_order_and_may_start_with_a_dash(project):
    project.write({name: page("<p>hi</p>") for name in ("a.html", "b.html", "-c.html")} | {"-m.json": {}})
    result = project.run("check", "a.html", "--meta", "-m.json", "b.html", "--host=vscode", "-v", "--", "-c.html")
    assert (result.returncode, result.stderr) == (0, "checked 3 pages: no findings\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("biuld", "Did you mean build?"),
        ("build a.html b.html", "extra argument (b.html)"),
        ("csp", "Missing argument 'FILE'"),
        ("check --nothing", "No such option"),
        ("check --meta", "requires an argument"),
        ("build a.html -o --strict", "-o needs a value, and --strict is another option"),
        ("check a.html --ignore --host=claude", "--ignore needs a value"),
        ("check --format jsno", "is not one of 'text', 'json'"),
        ("check --max-size 1.5", "not a valid integer"),
        ("check --timeout nan", "Give a number of at least 0.1."),
        ("preview --port 70000", "0<=x<=65535"),
        ("build --define X", "Write NAME=VALUE."),
        ("", "Commands:"),
    ],
)
def test_a_wrong_command_line_is_exit_2_with_its_cause(arguments, message, project):
    result = project.write({"a.html": page()}).run(*arguments.split())
    assert (result.returncode, result.stdout, project.names()) == (2, "", ["a.html"])
    assert message in result.stderr


@pytest.mark.parametrize("name", NAMES)
def test_each_option_is_in_the_help_and_the_manual(name, project):
    result, manual = project.run("help", name), (ROOT / "docs/commands.md").read_text("utf-8")
    assert (result.returncode, result.stdout.split()[:3]) == (0, ["Usage:", "mcpfold", name])
    assert project.run(name, "-h").stdout == result.stdout
    for option in commands.mcpfold.get_command(None, name).params:
        if isinstance(option, click.Option):
            assert option.opts[-1] in result.stdout
            assert any(f"`{spelling}" in manual for spelling in option.opts), option.opts


@pytest.mark.parametrize("spelling", ["--version", "-V"])
def test_version(spelling, project):
    assert project.run(spelling).stdout == f"mcpfold, version {mcpfold.__version__}\n"


@pytest.mark.parametrize(
    ("line", "offered"), [("mcpfold bu", "build"), ("mcpfold check --str", "--strict"), ("mcpfold explain blocked-ev", "blocked-eval")]
)  # fmt: skip
def test_the_shell_can_complete_a_line(line, offered, project):
    asking = {"_MCPFOLD_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    result = project.run(env=os.environ | asking)
    assert (result.returncode, result.stdout) == (0, f"plain,{offered}\n")


@pytest.mark.parametrize("folder", ["new/", "existing"])
def test_an_output_folder_gets_a_page_named_after_the_entry(folder, project):
    project.write({"card.html": page("card"), "shop/index.html": page("shop"), "existing/other.txt": ""})
    assert [project.run("build", entry, "-o", folder).returncode for entry in ("card.html", "shop")] == [0, 0]
    assert "card" in mcpfold.load(project / folder / "card.html").html
    assert "shop" in mcpfold.load(project / folder / "shop.html").html


def test_a_page_on_stdin_is_checked(project):
    result = project.run("check", "-", input=LEAKY)
    assert (result.returncode, "--> <stdin>:4:" in result.stdout) == (1, True)
    project.write({"meta.json": project.run("csp", "-", input=LEAKY).stdout})
    assert project.run("check", "-", "--meta", "meta.json", input=LEAKY).returncode == 0


def test_a_folder_is_checked_whole_and_each_page_by_its_own_metadata(project):
    declared = {"site/a.html": LEAKY, "site/a.meta.json": {"connectDomains": ["https://a.example"]}}
    project.write({**declared, "site/deep/B.HTM": LEAKY, "site/node_modules/c.html": LEAKY, "empty/a.txt": ""})
    assert [finding["path"] for finding in project.findings("check", "site")] == ["site/deep/B.HTM"]
    assert [finding.path for finding in mcpfold.check("site").errors] == ["site/deep/B.HTM"]
    assert (project.run("check", "empty").returncode, project.run("check", "site").returncode) == (2, 1)


@posix_only
@pytest.mark.parametrize("line", ["build a.html >&-", "csp a.html >/dev/full", "check a.html --format json >&-", "build a.html | true", "explain >/dev/full"])  # fmt: skip
def test_output_that_cannot_be_delivered_is_exit_2(line, project):
    project.write({"a.html": page("x" * 300_000)})
    result = subprocess.run(["bash", "-o", "pipefail", "-c", f"mcpfold {line}"], capture_output=True, text=True)
    assert (result.returncode, result.stderr.startswith("error: cannot write to stdout")) == (2, True), result.stderr


@posix_only
def test_a_short_write_to_unbuffered_stdout_is_exit_2(project):
    project.write({"a.html": page("x" * 300_000)})
    line = "ulimit -f 100; PYTHONUNBUFFERED=1 mcpfold build a.html --no-cache >out.html"
    assert subprocess.run(["sh", "-c", line], capture_output=True).returncode == 2


@posix_only
def test_a_closed_stdout_that_is_not_needed_changes_nothing(project):
    project.write({"a.html": page()})
    assert subprocess.run(["sh", "-c", "mcpfold build a.html -o out.html >&- 2>&-"]).returncode == 0
    assert mcpfold.load("out.html").html


@posix_only
@pytest.mark.parametrize("module", ["click", "mcpfold.api"])
def test_ctrl_c_during_start_up_gives_no_traceback(module):
    interrupt = f"lambda event, given: event == 'import' and given[0].endswith({module.rpartition('.')[2]!r}) and os.kill(os.getpid(), {int(signal.SIGINT)})"
    code = f"import os, runpy, sys; sys.addaudithook({interrupt}); sys.argv[1:] = ['check', 'a.html']; runpy.run_module({MCPFOLD[-1]!r})"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr.strip()) == (2, "interrupted")


@pytest.mark.parametrize("line", ["check missing.html", "build a.html -o a.html"])
def test_a_job_that_cannot_be_done_still_gives_sarif_and_an_annotation(line, project):
    project.write({"a.html": page()})
    sarif, annotation = (project.run(*line.split(), "--format", name) for name in ("sarif", "github"))
    assert (sarif.returncode, json.loads(sarif.stdout)["runs"][0]["invocations"][0]["executionSuccessful"]) == (
        2,
        False,
    )
    assert (annotation.returncode, annotation.stdout.startswith("::error ")) == (2, True)


def test_a_page_on_stdin_is_folded_as_a_string_is(project):
    html = page("<script src=a.js></script>")
    result = project.write({"static/a.js": "window.seven = 7"}).run("build", "-", "--root", "static", input=html)
    assert "window.seven = 7" in result.stdout
    assert result.stdout == mcpfold.build_html(html, root="static").html
