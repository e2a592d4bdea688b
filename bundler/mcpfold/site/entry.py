"""The page that a build starts from."""

from dataclasses import dataclass
from pathlib import Path

from mcpfold_lint import files
from mcpfold_lint.errors import InputError

from ..options import Options
from .files import File, Site
from .inputs import Inputs
from .pages import page_path


@dataclass(frozen=True)
class Entry:
    file: File
    root: Path
    """The real path of the folder that `/` means."""
    path: Path | None
    """The file that the user named, beside which its metadata and its sample lie."""

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else self.root


def entry_of_file(given: Path, options: Options, inputs: Inputs) -> Entry:
    path = page_path(given, inputs)
    data = inputs.read(path)
    folder = inputs.target(path.parent)[1]
    kind, root = inputs.target(Path(options.root or folder))
    if kind != "folder" or not folder.is_relative_to(root):
        raise InputError(f"--root {options.root} is not a folder that holds {files.label(path)}")
    return Entry(File("", Site(root, inputs).url_of(folder / path.name), data, "text/html", path), root, path)
