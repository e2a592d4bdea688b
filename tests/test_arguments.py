"""How the command line is read."""

import pytest

import mcpfold
from mcpfold.cli import COMMANDS
from support import ROOT, page


def test_files_and_options_come_in_any_order_and_may_start_with_a_dash(project):
    project.write({name: page("<p>hi</p>") for name in ("a.html", "b.html", "-c.html")} | {"-m.json": {}})
    result = project.run("check", "a.html", "--meta", "-m.json", "b.html", "--host=claude", "-v", "--", "-c.html")
    assert (result.returncode, result.stderr) == (0, "checked 3 pages: no findings\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("biuld", "Did you mean build?"),
        ("build a.html b.html", "b.html is one argument too many"),
        ("csp", "FILE is missing"),
        ("check --nothing", "no such option: --nothing"),
        ("check --meta", "--meta option requires 1 argument"),
        ("check --format jsno", "Did you mean json?"),
        ("check --max-size 1.5", "Give a whole number of at least 1."),
        ("check --timeout nan", "Give a number of at least 0.1."),
        ("preview --port 70000", "Give a whole number from 0 to 65535."),
        ("build --define X", "Write NAME=VALUE."),
        ("", "Commands:"),
    ],
)
def test_a_wrong_command_line_is_exit_2_with_its_cause(arguments, message, project):
    result = project.run(*arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_each_option_is_in_the_help_and_the_manual(name, project):
    result, manual = project.run(name, "--help"), (ROOT / "docs/commands.md").read_text("utf-8")
    assert (result.returncode, result.stdout.split()[:3]) == (0, ["Usage:", "mcpfold", name])
    for option in COMMANDS[name].options:
        spellings = option.names.split()
        assert spellings[-1] in result.stdout
        assert any(f"`{spelling}" in manual for spelling in spellings)


def test_version(project):
    assert project.run("--version").stdout == f"mcpfold, version {mcpfold.__version__}\n"
