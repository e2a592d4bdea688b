"""Folds a web app into one HTML file for an MCP App, and checks it against the host's policy."""

from mcpfold_lint.findings import Finding, Report, Severity

from .api import build, check, check_html, load
from .bundle import Bundle, EmbeddedFile
from .errors import CheckFailed, Error, InputError, LimitError, OutputError, RemoteError, ToolError
from .version import __version__

__all__ = [
    "Bundle",
    "CheckFailed",
    "EmbeddedFile",
    "Error",
    "Finding",
    "InputError",
    "LimitError",
    "OutputError",
    "RemoteError",
    "Report",
    "Severity",
    "ToolError",
    "__version__",
    "build",
    "check",
    "check_html",
    "load",
]
