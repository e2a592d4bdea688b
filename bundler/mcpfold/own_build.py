"""Runs the project's own build, which `--run` or the config names."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mcpfold_lint.source import displayable

from .errors import OwnBuildFailed
from .project_environment import environment_for

_INSIDE_OWN_BUILD = "MCPFOLD_IN_OWN_BUILD"
_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_LINES_SHOWN = 200


class OwnBuild(NamedTuple):
    command: str
    """A line for the system's shell."""
    folder: Path


def _environment(folder: Path) -> dict[str, str]:
    """As in a package.json script, the programs of the project's packages come first."""
    programs = [parent / "node_modules/.bin" for parent in (folder, *folder.parents)]
    variables = environment_for(folder)
    path = [*(str(each) for each in programs if each.is_dir()), *os.get_exec_path(variables)]
    return {**variables, "PATH": os.pathsep.join(path), _INSIDE_OWN_BUILD: str(folder)}


def run(build: OwnBuild) -> None:
    # The command may itself call mcpfold, as a package.json script does, which must not start it again.
    if os.environ.get(_INSIDE_OWN_BUILD) == str(build.folder):
        return
    done = subprocess.run(
        build.command,
        shell=True,
        cwd=build.folder,
        env=_environment(build.folder),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode:
        lines = _COLOUR.sub("", done.stdout.decode(errors="replace")).expandtabs().splitlines()[-_LINES_SHOWN:]
        message = f"the project's own build failed with exit status {done.returncode}: {build.command}"
        raise OwnBuildFailed(message, "\n".join(map(displayable, lines)))


def run_each(builds: Iterable[OwnBuild | None]) -> None:
    """A build that several apps share runs once."""
    for build in dict.fromkeys(filter(None, builds)):
        run(build)
