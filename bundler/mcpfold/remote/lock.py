"""mcpfold.lock: for each vendored URL, where it led and the hash of what was there."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from mcpfold_lint import files, json_text
from mcpfold_lint.errors import InputError

from .. import output

FORMAT_VERSION = 1


class Pin(NamedTuple):
    resolved: str
    sha256: str
    type: str


def read(path: Path) -> dict[str, Pin]:
    if not path.exists():
        return {}
    source = files.decode(files.label(path), files.read(path))
    lock = json_text.parse(source)
    version = lock.get("version") if isinstance(lock, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"this lock has format version {version}", json_text.locate(source, ["version"]), "Upgrade mcpfold."
        )
    if version != FORMAT_VERSION or not isinstance(lock.get("files"), dict):
        raise InputError(
            "this is not an mcpfold lock", source.span(0, 1), "Restore it, or delete it to fetch everything anew."
        )
    entries = {}
    for url, fields in lock["files"].items():
        values = [fields.get(name) for name in Pin._fields] if isinstance(fields, dict) else [None]
        if not all(isinstance(value, str) for value in values) or not re.fullmatch("[0-9a-f]{64}", fields["sha256"]):
            raise InputError("this entry of the lock is damaged", json_text.locate(source, ["files", url]))
        entries[url] = Pin(*map(str, values))
    return entries


def update(path: Path, entries: dict[str, Pin]) -> None:
    """Other apps may share the lock, so their entries stay."""
    with output.writing(path.resolve()):
        merged = {url: entry._asdict() for url, entry in sorted((read(path) | entries).items())}
        text = json.dumps({"version": FORMAT_VERSION, "files": merged}, indent=2) + "\n"
        output.replace({path.resolve(): text.encode()})
