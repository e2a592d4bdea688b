"""The page that a build starts from: an HTML file, a script that is given a page, or a string."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from mcpfold_lint import files
from mcpfold_lint.errors import InputError

from ..options import Options
from .address import Address, parse_address
from .companions import SCRIPT_SUFFIXES
from .files import File, Site
from .inputs import Inputs
from .pages import page_path

_PAGE_OF_A_SCRIPT = """<!doctype html>
<html>
<head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"></head>
<body><div id="root"></div><script type="module" src="./{}"></script></body>
</html>
"""


class Entry(NamedTuple):
    file: File
    root: Path
    """The real path of the folder that is served."""
    address: Address
    path: Path | None = None
    """The file that the user named, beside which its metadata and its sample lie."""

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else self.root


def entry_of_file(given: Path, options: Options, inputs: Inputs) -> Entry:
    is_script = given.suffix.lower() in SCRIPT_SUFFIXES and inputs.target(given)[0] != "folder"
    path = given if is_script else page_path(given, inputs)
    if not inputs.target(path)[0] and (hint := files.case_hint(path) or _why_not_made(path, options, inputs)):
        raise InputError(f"{files.label(path)} does not exist", hint=hint)
    data, folder = inputs.read(path), inputs.target(path.parent)[1]
    kind, root = inputs.target(Path(options.root or (_project_of(folder, inputs) if is_script else folder)))
    if kind != "folder" or not folder.is_relative_to(root):
        raise InputError(f"--root {options.root} is not a folder that holds {files.label(path)}")
    address = parse_address(options.base)
    if is_script:
        html = _PAGE_OF_A_SCRIPT.format(quote((folder / path.name).relative_to(root).as_posix()))
        return Entry(_index_page(f"the page of {files.label(path)}", html, address), root, address, path)
    url = Site(root, inputs, address=address).url_of(folder / path.name)
    return Entry(File("", url, data, "text/html", path), root, address, path)


def entry_of_text(text: str, options: Options, inputs: Inputs) -> Entry:
    kind, root = inputs.target(Path(options.root or "."))
    if kind != "folder":
        raise InputError(f"the root, {options.root}, is not a folder")
    inputs.count(len(text))
    address = parse_address(options.base)
    return Entry(_index_page("<html>", text, address), root, address)


def _project_of(folder: Path, inputs: Inputs) -> Path:
    """A script's page stands where Vite's would: beside package.json, `public/` and `.env`."""
    return next((each for each in (folder, *folder.parents) if inputs.target(each / "package.json")[0]), folder)


def _why_not_made(page: Path, options: Options, inputs: Inputs) -> str:
    manifest = _project_of(page.absolute().parent, inputs) / "package.json"
    if inputs.target(manifest)[0] == "file" and re.search(rb'"next"\s*:', inputs.read(manifest)):
        return 'next build writes its pages to out/ only if next.config has output: "export".'
    return "The project's own build ran, but did not write it. Name the page that it writes." * bool(options.run_folder)


def _index_page(name: str, html: str, address: Address) -> File:
    """The text is decoded already. A byte order mark says so, since it outranks any label in the page."""
    data = codecs.BOM_UTF8 + html.removeprefix("\ufeff").encode(errors="replace")
    return File(name, address.root_url + "index.html", data, "text/html")
