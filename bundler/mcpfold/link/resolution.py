"""The files around a module that steer how its imports resolve: package.json, tsconfig.json, node_modules."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ..site.files import Site
from ..site.inputs import Inputs
from .plugin import is_package_file

_CONFIGS = ("package.json", "tsconfig.json", "jsconfig.json")
_PACKAGE_NAME = re.compile(r"(?:@[\w.-]+/)?\w[\w.-]*")


def _nearest(site: Site, name: str) -> tuple[Path, bytes]:
    for folder in (site.root, *site.root.parents):
        if site.inputs.target(folder / name)[0] == "file":
            return folder, site.inputs.read(folder / name)
    return site.root, b""


def flags(site: Site, entries: list[str]) -> Iterator[str]:
    folder, tsconfig = _nearest(site, "tsconfig.json")
    # Vite's templates keep the app's settings in a referenced project, which esbuild does not follow.
    if b"tsconfig.app.json" in tsconfig and site.inputs.target(folder / "tsconfig.app.json")[0] == "file":
        yield f"--tsconfig={folder / 'tsconfig.app.json'}"
    # A browser runs every import, whatever a package.json above the site says of side effects.
    if (
        not any(entry.endswith(("ts", "tsx", "jsx")) for entry in entries)
        and b'"sideEffects"' in _nearest(site, "package.json")[1]
    ):
        yield "--ignore-annotations"


def _record_tsconfig(inputs: Inputs, path: Path, depth: int = 0) -> None:
    text = inputs.read(path).decode(errors="replace")
    extended = re.search(r'"extends"\s*:\s*("[^"]*"|\[[^\]]*\])', text)
    names = re.findall(r'"([^"]+)"', extended[1]) if extended else []
    for name in [*names, *re.findall(r"\./tsconfig\.app\.json", text)]:
        folders = [path.parent] if name.startswith(".") else [parent / "node_modules" for parent in path.parents]
        tried = (Path(f"{folder / name}{tail}") for folder in folders for tail in ("", ".json", "/tsconfig.json"))
        found = next((file for file in tried if inputs.target(file)[0] == "file"), None)
        if found and depth < 8:
            _record_tsconfig(inputs, found, depth + 1)
        elif name in names:
            inputs.is_cacheable = False
    if '"baseUrl"' in text or '"paths"' in text:
        # An alias can lead to any folder below, and a new file in any of them may win.
        inputs.is_cacheable &= not re.search(r'"(\.\.|/)', text.replace(extended[0] if extended else "\0", ""))
        for folder, subfolders, _ in os.walk(path.parent):
            subfolders[:] = [name for name in subfolders if name != "node_modules" and name[0] != "."]
            inputs.observe("importable", folder)


def _record_ancestors(inputs: Inputs, folder: str, names: set[str], seen: dict[str, set[str]]) -> None:
    """Looks for each name in a folder and those above it."""
    while names := names - seen.setdefault(folder, set()):
        seen[folder] |= names
        for name in sorted(names):
            path = os.path.join(folder, name)
            if inputs.observe("target", path).startswith("file"):
                inputs.read(Path(path))
                if name.endswith("config.json") and not is_package_file(path):
                    _record_tsconfig(inputs, Path(path))
        folder = os.path.dirname(folder)


def record(site: Site, modules: Mapping[str, Any]) -> None:
    """Looks at all that esbuild's resolver could have, so that a change to any of it ends a cached result."""
    inputs, root = site.inputs, str(site.root)
    # Thousands of imports name the same few hundred files, and pathlib would take longer than the looks.
    joined = cache(lambda folder, name: os.path.normpath(os.path.join(folder, name)))
    sought: dict[str, set[str]] = {}
    listed = set()
    for name, module in modules.items():
        folder = root if name.startswith(("inline:", "remote:")) else os.path.dirname(joined(root, name))
        names = sought.setdefault(folder, set(_CONFIGS))
        for imported in module["imports"]:
            written, found = imported.get("original") or imported["path"], joined(root, imported["path"])
            if not written.startswith((".", "/")) and (package := _PACKAGE_NAME.match(written)):
                names.add(f"node_modules/{package[0]}")
                listed.add(os.path.dirname(found))
            elif "*" in written:
                inputs.is_cacheable = False
            elif written.startswith(".") and (wanted := joined(folder, written)) != found:
                listed.update((os.path.dirname(wanted), wanted))
    for folder in listed:
        inputs.observe("importable", folder)
    seen: dict[str, set[str]] = {}
    for folder, names in sought.items():
        _record_ancestors(inputs, folder, names, seen)
