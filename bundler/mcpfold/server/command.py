"""The words of a server's command, and the environment that it runs in."""

import os
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from ..errors import InputError

_PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
# pre-commit and uvx set these when they run a tool from an environment of its own.
_TOOL_RUNNERS = ("PRE_COMMIT", "UV")


def words_of(command: str | Sequence[str], platform: str = sys.platform) -> list[str]:
    """Splits as the platform's shell would, but expands nothing."""
    words = command
    if isinstance(command, str):
        lexer = shlex.shlex(command, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        if platform == "win32":
            lexer.escape, lexer.quotes = "", '"'
        try:
            words = list(lexer)
        except ValueError as error:
            raise InputError(f"cannot read the server's command: {str(error).lower()}") from None
    if not words:
        raise InputError("the server's command is empty")
    return [os.fspath(word) for word in words]


def _belongs_to_an_environment(programs: str) -> bool:
    prefix = Path(programs).parent
    return (prefix / "pyvenv.cfg").exists() or str(prefix) == os.environ.get("CONDA_PREFIX")


def _project_programs(folder: Path) -> list[str]:
    """The programs' folder of the nearest virtual environment, up to the root of the repository."""
    for parent in (folder, *folder.parents):
        for name in (".venv", "venv"):
            if (parent / name / "pyvenv.cfg").exists():
                return [str(parent / name / _PROGRAMS)]
        if (parent / ".git").exists():
            break
    return []


def environment_for(folder: Path) -> dict[str, str]:
    """Our own variables, changed so that `python` is the project's when mcpfold is installed apart from it.

    A hook puts mcpfold's environment first on PATH, and the server's packages are not in it. The server gets the
    environment that the user activated, or else the project's `.venv`.
    """
    variables = dict(os.environ)
    if find_spec("mcp"):
        return variables
    path = os.get_exec_path()
    ours = [sysconfig.get_path("scripts")] if any(name in variables for name in _TOOL_RUNNERS) else []
    path = [entry for entry in path if entry not in ours]
    if not any(map(_belongs_to_an_environment, path)):
        path = _project_programs(folder) + path
    if ours and variables.get("VIRTUAL_ENV") == sys.prefix:
        del variables["VIRTUAL_ENV"]
    return variables | {"PATH": os.pathsep.join(path + ours)}
