"""GitHub names files from the root of the repository, wherever the command ran."""

from functools import lru_cache
from pathlib import Path


@lru_cache(maxsize=1024)
def _from_root(path: str, folder: Path) -> str:
    root = next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), folder)
    file = (folder / path).resolve()
    return file.relative_to(root).as_posix() if file.is_relative_to(root) else path


def repository_path(path: str) -> str:
    return path if "://" in path else _from_root(path, Path.cwd().resolve())
