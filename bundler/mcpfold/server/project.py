"""The texts in a server's project that a page, or a value in its metadata, may have been written in."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from mcpfold_lint import files, limits
from mcpfold_lint.errors import InputError
from mcpfold_lint.source import Source

from .python_strings import strings_in

_SUFFIXES = re.compile(r"\.(py|html?|jinja2?|j2|tmpl|tpl|mustache|css|[cm]?[jt]s)$")
_NOT_THE_USERS = re.compile(r"\..*|node_modules|site-packages|__pycache__|htmlcov")
_SIGNS_OF_A_PAGE = (b"</", b"<img", b"<link", b"=>", b"document.", b"window.", b"fetch(", b"@import", b"@font-face")
_MOST_FOLDERS = 2_000
_LARGEST_FILE = 16 * limits.MIB


def _walk(folder: Path) -> Iterator[list[Path]]:
    for parent, children, names in os.walk(folder):
        if "pyvenv.cfg" in names or "conda-meta" in children or parent.endswith(os.path.join("build", "lib")):
            children.clear()
            continue
        children[:] = sorted(child for child in children if not _NOT_THE_USERS.fullmatch(child))
        yield [Path(parent, name) for name in sorted(names) if _SUFFIXES.search(name)]


@dataclass(frozen=True)
class Project:
    """Nothing is read until a finding needs its place."""

    folder: Path
    named_files: tuple[Path, ...] = ()

    @cached_property
    def files(self) -> list[Source]:
        """The source files in the folder, and those that the server's command names."""
        walked = (path for paths in islice(_walk(self.folder), _MOST_FOLDERS) for path in paths)
        named = [path for path in self.named_files if _SUFFIXES.search(path.name)]
        sources: list[Source] = []
        room = limits.TOTAL_BYTES
        for path in dict.fromkeys(map(os.path.realpath, [*named, *islice(walked, limits.FILES)])):
            with suppress(InputError):
                sources.append(files.decode(files.label(path), files.read(path, limit=min(room, _LARGEST_FILE))))
                room -= len(sources[-1].data)
        return sources

    @cached_property
    def texts(self) -> list[Source]:
        """The values of the Python files' strings, and each other file as a whole."""
        others = [file for file in self.files if not file.path.endswith(".py")]
        return others + [text for file in self.python_files(*_SIGNS_OF_A_PAGE) for text in strings_in(file)]

    def python_files(self, *needles: bytes) -> list[Source]:
        """Those that hold one of the needles. A plain search spares reading most files closely."""
        return [
            file for file in self.files if file.path.endswith(".py") and any(needle in file.data for needle in needles)
        ]
