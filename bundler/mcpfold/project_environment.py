"""The environment variables for a command of the user's: a server, or the project's own build."""

import os
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

_PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
# pre-commit and uvx set these when they run a tool from an environment of its own.
_TOOL_RUNNERS = ("PRE_COMMIT", "UV")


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

    A hook puts mcpfold's environment first on PATH, and the project's packages are not in it. The command gets the
    environment that the user activated, or else the project's `.venv`.
    """
    variables = dict(os.environ)
    # With the SDK beside it, mcpfold is in the project's environment already.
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
