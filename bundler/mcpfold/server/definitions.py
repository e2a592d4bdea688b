"""Finds where a server's Python code defines a tool or a resource, or spells a value. Two matches count as none."""

import re
from collections.abc import Callable

from mcpfold_lint.source import Source, Span

from .project import Project

_STRING = rb"""(["']%s["'])"""
_REGISTERS = rb"(?:[rR]esource|register)\(\s*(?:\w+,\s*|uri\s*=\s*)?"
_NAMES_A_TOOL = rb"[tT]ool\(\s*(?:name\s*=\s*)?"
_ASSIGNS = rb"\b(\w+)\s*(?::[^=\n]+)?=\s*"
# No other `def` may come between the decorator and its function.
_TOOL_FUNCTION = rb"(?s)@[\w.]*tool\b(?:(?!\bdef\b).)*def (%s)\("


def _only(project: Project, pattern: bytes, value: str) -> Span | None:
    """The first group of the one match. In the pattern, `%s` stands for the value."""
    needle = value.encode(errors="replace")
    found = [
        file.span(*match.span(1))
        for file in project.python_files(needle)
        for match in re.finditer(pattern % re.escape(needle), file.data)
    ]
    return found[0] if len(found) == 1 else None


def of_resource(uri: str, project: Project) -> Span | None:
    """Where it is registered, by its URI or by a constant that holds it."""
    if by_uri := _only(project, _REGISTERS + _STRING, uri):
        return by_uri
    constant = _only(project, _ASSIGNS + _STRING, uri)
    return constant and _only(project, _REGISTERS + rb"(%s)\b", constant.data.decode())


def of_tool(name: str, project: Project) -> Span | None:
    return _only(project, _NAMES_A_TOOL + _STRING, name) or _only(project, _TOOL_FUNCTION, name)


def traced_json(shown: Source, project: Project, definition: Callable[[], Span | None]) -> Source:
    """The same JSON. A URL in it leads to the one string that spells it, and the rest to the item's definition."""

    def trace(start: int, end: int) -> Span:
        url = re.search(rb'"([^"\\]*[.:][^"\\]*)"\Z', shown.data[start:end])
        return (url and _only(project, _STRING, url[1].decode())) or definition() or shown.span(start, end)

    return Source(shown.path, shown.data, trace)
