"""Folds a web app into one HTML file for an MCP App, and checks it against the host's policy."""

from importlib import import_module
from typing import TYPE_CHECKING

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
    "build_html",
    "check",
    "check_html",
    "check_server",
    "load",
    "register",
    "verify",
]
_HOMES = ("mcpfold_lint.findings", "mcpfold.errors", "mcpfold.bundle", "mcpfold.api")

if TYPE_CHECKING:
    from mcpfold_lint.findings import Finding, Report, Severity

    from .api import build, build_html, check, check_html, check_server, load, register, verify
    from .bundle import Bundle, EmbeddedFile
    from .errors import CheckFailed, Error, InputError, LimitError, OutputError, RemoteError, ToolError
else:

    def __getattr__(name: str) -> object:
        """The API loads on first use, so that the command can take charge of Ctrl-C before any slow import."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        homes = (import_module(home) for home in _HOMES)
        return next(getattr(home, name) for home in homes if hasattr(home, name))

    def __dir__() -> list[str]:
        return __all__
