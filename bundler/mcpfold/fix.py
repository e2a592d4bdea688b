"""Chooses a page's metadata file and adds origins to it, leaving every other character as it is."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import webencodings

from mcpfold_lint import files, json_text
from mcpfold_lint.findings import Addition
from mcpfold_lint.policy.metadata import LEGACY_KEYS, Metadata
from mcpfold_lint.protocol import LEGACY

from . import output
from .errors import InputError
from .options import Options, metadata_beside
from .own_build import OwnBuild, run_each
from .site.companions import kept_at, project_that_made
from .site.inputs import Inputs

_EDIT_THE_SOURCE = "Declare the origins in the file that it is made from, or name that file with --meta."


def _append(text: str, path: list[str | int], origin: str) -> str:
    """Adds an item to the list at a path, making whatever is missing of the path."""
    member, depth = json_text.find(text, path)
    value: object = [origin] if depth < len(path) else origin
    for step in reversed(path[depth + 1 :]):
        value = {step: value}
    key = f"{json.dumps(path[depth])}: " if depth < len(path) else ""
    if text[member.start] not in "[{":
        whole = f"{{{key}{json.dumps(value)}}}" if key else json.dumps([origin])
        return text[: member.start] + whole + text[member.end :]
    siblings = [sibling for _, sibling in json_text.members(text, member.start)]
    if not siblings:
        return text[: member.start + 1] + key + json.dumps(value) + text[member.start + 1 :]
    before = text[member.start + 1 : siblings[-1].key]
    gap = before[len(before.rstrip()) :] or " "
    return f"{text[: siblings[-1].end]},{gap}{key}{json.dumps(value)}{text[siblings[-1].end :]}"


def files_to_edit(entry: Path, options: Options) -> list[Path]:
    """The metadata file, and then any copy that a build made of it, which would outrank it if the two differed."""
    if isinstance(options.meta, Mapping):
        raise InputError("--fix needs a metadata file, but this app's is written in the config")
    if options.meta:
        return [Path(options.meta)]
    page, inputs = entry / "index.html" if entry.is_dir() else entry, Inputs()
    beside = metadata_beside(page)
    kept = kept_at(beside, page, options, inputs)
    if kept != beside:
        return [kept, beside] if beside.exists() else [kept]
    # A build that mcpfold can run is put to the test instead, since its entry may be written by hand.
    if options.run_folder is None and project_that_made(page, options, inputs):
        message = f"{files.label(beside)} is in a build's output, so the next build would discard an edit"
        raise InputError(message, hint=_EDIT_THE_SOURCE)
    return [beside]


def refuse_if_discarded(edits: Iterable[tuple[Path, OwnBuild | None]]) -> None:
    """Runs the project's own build again, to see that it leaves each edited file alone."""
    builds = {path: build for path, build in edits if build}
    edited = {path: files.read(path) for path in builds}
    run_each(builds.values())
    for path, data in edited.items():
        if not path.is_file() or files.read(path) != data:
            message = f"the project's own build discarded the edit to {files.label(path)}"
            raise InputError(message, hint=_EDIT_THE_SOURCE)


def add_origins(path: Path, additions: Iterable[Addition]) -> None:
    with output.writing(path.resolve()):
        exists = path.exists()
        data = files.read(path) if exists else b'{"ui": {"csp": {}}}'
        text, encoding = webencodings.decode(data, "utf-8", errors="surrogateescape")
        metadata = Metadata(files.decode(files.label(path), data))
        for key, origin in dict.fromkeys(additions):
            if origin not in (metadata.csp or {}).get(key, ()):
                text = _append(text, metadata.file_path("ui", "csp", key), origin)
            legacy = metadata.meta.get(LEGACY)
            if legacy is not None and key in LEGACY_KEYS and origin not in legacy.get(LEGACY_KEYS[key], ()):
                text = _append(text, metadata.file_path(LEGACY, LEGACY_KEYS[key]), origin)
        text = text if exists else json.dumps(json.loads(text), indent=2) + "\n"
        mark = re.match(rb"\xef\xbb\xbf|\xff\xfe|\xfe\xff|", data)
        output.replace(
            {path.resolve(): (mark[0] if mark else b"") + text.encode(encoding.codec_info.name, "surrogateescape")}
        )
