"""The last step for every script that the fold writes."""

from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.source import Source

from . import escape


def shipped(script: Script) -> Source:
    """A script's code as it goes between its tags."""
    return escape.script(script)
