"""The pages that a path stands for."""

import os
from pathlib import Path

from mcpfold_lint import files
from mcpfold_lint.errors import InputError


def _refuse(error: OSError) -> None:
    raise InputError(f"cannot read {files.label(error.filename)}: {error.strerror}")


def pages_in(path: Path) -> list[Path]:
    """A file itself, or every HTML file under a folder but those of packages and hidden folders."""
    if not os.path.isdir(path):
        return [path]
    pages = []
    for folder, subfolders, names in os.walk(path, onerror=_refuse):
        subfolders[:] = [name for name in subfolders if name != "node_modules" and not name.startswith(".")]
        pages += [Path(folder, name) for name in names if name.lower().endswith((".html", ".htm"))]
    if not pages:
        raise InputError(f"{files.label(path)} holds no HTML file")
    return sorted(pages)
