"""Finds and reads a page and its metadata."""

from collections.abc import Mapping
from pathlib import Path

from mcpfold_lint import files, limits
from mcpfold_lint.errors import InputError
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.scan.document import Document

from ..options import Options, metadata_beside
from .companions import kept_at
from .inputs import Inputs

_FOLD_THE_OUTPUT = "Run the project's own build with --run, and fold the output, such as dist/index.html."
_NOT_PAGES = (".js", ".mjs", ".ts", ".tsx", ".jsx", ".css", ".json", ".vue", ".svelte")


def metadata_of(options: Options, page: Path | None, inputs: Inputs) -> Metadata:
    meta = options.meta
    if isinstance(meta, Mapping):
        return Metadata.of(meta)
    path = Path(meta) if meta is not None else page and kept_at(metadata_beside(page), page, options, inputs)
    if path is None or (meta is None and not inputs.target(path)[0]):
        return Metadata.absent(files.label(path) if path else "the metadata")
    return Metadata(files.decode(files.label(path), inputs.read(path, limit=limits.METADATA_BYTES)))


def page_path(given: Path, inputs: Inputs) -> Path:
    """An HTML file, given itself or its folder."""
    if given.suffix.lower() in _NOT_PAGES:
        hint = _FOLD_THE_OUTPUT if given.suffix.lower() in (".vue", ".svelte") else "Give the page that loads it."
        raise InputError(f"{files.label(given)} is not an HTML page", hint=hint)
    return given / "index.html" if inputs.target(given)[0] == "folder" else given


def refuse_non_page(document: Document) -> Document:
    data = document.source.data
    is_empty = not data or data.isspace()
    if is_empty or b"\0" in data[:1024]:
        raise InputError(f"{document.source.path} is {'empty' if is_empty else 'not an HTML page'}")
    return document


def read_page(path: Path, inputs: Inputs) -> Document:
    return refuse_non_page(Document.decode(files.label(path), inputs.read(path)))
