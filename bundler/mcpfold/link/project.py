"""Finds the project around a site, and reads its package.json and tsconfig files."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mcpfold_lint import files
from mcpfold_lint.source import Source

from ..site.files import Site
from ..site.inputs import Inputs

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_POSTCSS_CONFIGS = [
    *(f"postcss.config.{extension}" for extension in ("js", "cjs", "mjs", "ts")),
    *(f".postcssrc{extension}" for extension in ("", ".json", ".js", ".cjs", ".yml", ".yaml")),
]


def nearest(inputs: Inputs, folder: Path, name: str) -> Path | None:
    """The file of this name in a folder or the closest one above it."""
    paths = (parent / name for parent in (folder, *folder.parents))
    return next((path for path in paths if inputs.target(path)[0] == "file"), None)


def project_folders(site: Site) -> list[Path]:
    """The root, and those above it as far as the package.json."""
    manifest = nearest(site.inputs, site.root, "package.json")
    above = [folder for folder in site.root.parents if manifest and folder.is_relative_to(manifest.parent)]
    return [site.root, *above]


def find_config(site: Site, names: Sequence[str]) -> Source | None:
    """The text of the first file of these names in the project's folders."""
    for folder in project_folders(site):
        for name in names:
            if site.inputs.target(folder / name)[0] == "file":
                return files.decode(files.label(folder / name), site.inputs.read(folder / name))
    return None


def postcss_config(site: Site) -> Source | None:
    manifest = nearest(site.inputs, site.root, "package.json")
    if manifest and (settings := read_json(site.inputs, manifest).get("postcss")):
        return Source(files.label(manifest), json.dumps(settings).encode())
    return find_config(site, _POSTCSS_CONFIGS)


def read_json(inputs: Inputs, path: Path) -> dict[str, Any]:
    """An object that may have comments, as a tsconfig does. A broken one counts as empty."""
    text = files.decode(str(path), inputs.read(path)).data.decode()
    for patterns in ((), (_COMMENT, _TRAILING_COMMA)):
        for pattern in patterns:
            text = pattern.sub(lambda match: match[1] or "", text)
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            continue
        return value if isinstance(value, dict) else {}
    # esbuild may make more of it, and follow it to files that we do not know of.
    inputs.is_cacheable &= not text.strip()
    return {}


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def referenced_tsconfig(inputs: Inputs, module: Path) -> Path | None:
    """The project that a module's tsconfig hands it to. Vite follows such references, and esbuild does not."""
    own = nearest(inputs, module.parent, "tsconfig.json")
    if own is None:
        return None
    for reference in strings_in(read_json(inputs, own).get("references")):
        path = Path(os.path.normpath(own.parent / reference))
        path = path if path.suffix == ".json" else path / "tsconfig.json"
        if inputs.target(path)[0] == "file" and _includes(read_json(inputs, path), path.parent, module):
            return path
    return None


def _includes(config: dict[str, Any], folder: Path, module: Path) -> bool:
    listed = [*strings_in(config.get("files")), *strings_in(config.get("include"))]
    for pattern in listed if "files" in config or "include" in config else ["."]:
        fixed = pattern.partition("*")[0].rpartition("/")[0] if "*" in pattern else pattern
        ending = pattern.rpartition("*")[2] if "*" in pattern else ""
        is_deep_enough = "*" not in pattern or "**" in pattern or module.parent == folder / fixed
        if module.is_relative_to(os.path.normpath(folder / fixed)) and is_deep_enough and module.match(f"*{ending}"):
            return True
    return False
