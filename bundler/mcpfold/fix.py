"""Adds origins to a metadata file, leaving every other character of it as it is."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import webencodings

from mcpfold_lint import files, json_text
from mcpfold_lint.findings import Addition, Report
from mcpfold_lint.gate import additions
from mcpfold_lint.policy.metadata import LEGACY, LEGACY_KEYS, Metadata

from . import output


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


def missing_origins(report: Report) -> list[Addition]:
    return additions(report.findings)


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
