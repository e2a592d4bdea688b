"""What the tests of rules share. `make snapshots` refreshes the snapshots."""

import os
from pathlib import Path

from mcpfold import Report
from mcpfold_lint.formats import text
from mcpfold_lint.rules import RULES


def rules_of(*stages):
    """To parametrise a test with, so that a new rule with no case fails it."""
    return [rule.name for rule in RULES.values() if rule.stage in stages]


def assert_current(path, content):
    if os.environ.get("MCPFOLD_REFRESH_SNAPSHOTS"):
        path.parent.mkdir(exist_ok=True)
        path.write_text(content, "utf-8")
    assert path.read_text("utf-8") == content


def assert_rule(name, failing, near_miss):
    """The rule fires in the first report, with the message in snapshots/NAME.txt, and not in the second."""
    fired, missed = (
        [finding for finding in report.findings if finding.rule == name] for report in (failing, near_miss)
    )
    assert fired
    assert missed == []
    assert_current(Path(__file__).with_name("snapshots") / f"{name}.txt", text.render(Report(fired), verbose=True))
