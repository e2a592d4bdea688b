"""The exceptions of the public API."""

from mcpfold_lint.errors import Error, InputError, LimitError
from mcpfold_lint.findings import Report

__all__ = ["CheckFailed", "Error", "InputError", "LimitError", "OutputError", "RemoteError", "ToolError"]


class OutputError(Error):
    """The result could not be written. What was there before is untouched."""


class RemoteError(Error):
    """A URL or an MCP server could not be read."""


class ToolError(Error):
    """A program that mcpfold runs is missing, or stopped."""


class OwnBuildFailed(ToolError):
    """The command that `run` names failed. `output` is the end of what it printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output

    def __str__(self) -> str:
        return f"{self.message}\n\n{self.output}".rstrip()


class CheckFailed(Error):
    """The folded page would not work in the host. `report` says why."""

    def __init__(self, report: Report) -> None:
        super().__init__("the page failed its check")
        self.report = report

    def __str__(self) -> str:
        return f"{self.message}\n\n{self.report}"

    def __reduce__(self) -> tuple[type, tuple[Report]]:
        return type(self), (self.report,)
