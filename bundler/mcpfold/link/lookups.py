"""Records what esbuild's resolver may have looked at, which it does not tell us.

For each import, this lists every path that the resolver could try, in any order and under any conditions, and
records what is there. The file that esbuild chose has to be among those found. If it is not, esbuild looked
somewhere that we do not know of, and the result is not cached.
"""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mcpfold_lint import urls

from ..site.inputs import Inputs, Look
from .module_text import is_package_file
from .project import read_json, strings_in

EXTENSIONS = (".mjs", ".js", ".mts", ".ts", ".jsx", ".tsx", ".json", ".css")
"""In Vite's order."""
Lookup = tuple[str, str, str | None]
"""The importer's folder, the specifier if there is one, and the file that esbuild chose if it found one."""
_PACKAGE_NAME = re.compile(r"(?:@[^/]+/)?[^/]+")
_YARN_RESOLVERS = (".pnp.cjs", ".pnp.js", ".pnp.data.json")
_MAIN_FIELDS = ("browser", "module", "main", "style")


def _join(folder: str, name: str) -> str:
    return os.path.normpath(os.path.join(folder, name))


def _mapped(table: object, key: str) -> Iterator[str]:
    """What a table with `*` patterns, such as `exports` or `paths`, could give for a key."""
    for pattern, value in table.items() if isinstance(table, dict) else ():
        head, star, tail = pattern.partition("*")
        if pattern == key:
            yield from strings_in(value)
        elif star and key.startswith(head) and key.endswith(tail):
            yield from (target.replace("*", key[len(head) : len(key) - len(tail)]) for target in strings_in(value))
        elif pattern.endswith("/") and key.startswith(pattern):
            yield from (target + key.removeprefix(pattern) for target in strings_in(value))


class _Resolver:
    """Its answers are remembered, as thousands of imports name the same few hundred files."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.config = cache(self._config)
        self.configs_above = cache(self._configs_above)
        self.files_at = cache(self._files_at)
        self.in_packages = cache(self._in_packages)

    def _config(self, path: str) -> dict[str, Any] | None:
        kind, _, real = self.inputs.observe(Look.TARGET, path).partition(" ")
        return read_json(self.inputs, Path(real)) if kind == "file" else None

    def _configs_above(self, folder: str) -> tuple[tuple[str, dict[str, Any]], ...]:
        """The package.json and tsconfig files of a folder and of those above it, each with its path."""
        is_package = "node_modules" in folder.split(os.sep)
        paths = [_join(folder, "package.json")]
        for name in () if is_package else ("tsconfig.json", "jsconfig.json"):
            paths += self._related_tsconfigs(_join(folder, name), [])
        if not is_package and any(self.inputs.observe(Look.TARGET, _join(folder, name)) for name in _YARN_RESOLVERS):
            self.inputs.is_cacheable = False
        own = tuple((path, config) for path in paths if (config := self.config(path)) is not None)
        parent = os.path.dirname(folder)
        return own + self.configs_above(parent) if parent != folder else own

    def _related_tsconfigs(self, path: str, seen: list[str]) -> list[str]:
        """A tsconfig, those that it extends and those that it refers to."""
        config = self.config(path) if path not in seen else None
        if config is None:
            return seen
        seen.append(path)
        for name in strings_in([config.get("extends"), config.get("references")]):
            folders = dict.fromkeys(os.path.dirname(each) for each in (path, os.path.realpath(path)))
            places = [place for folder in folders for place in (_join(folder, name), *self.in_packages(folder, name))]
            spellings = (place + tail for place in places for tail in ("", ".json", f"{os.sep}tsconfig.json"))
            related = [each for each in spellings if self.config(each) is not None]
            self.inputs.is_cacheable &= bool(related) or name not in strings_in(config.get("extends"))
            for each in related:
                self._related_tsconfigs(each, seen)
        return seen

    def _files_at(self, path: str, depth: int = 0) -> frozenset[str]:
        """The files that a path may mean: with an extension added or changed, or as a folder."""
        found = set(self.inputs.spellings(path))
        if any(name.endswith(os.sep) for name in found):
            manifest = self.config(_join(path, "package.json")) or {}
            mains = strings_in([manifest.get(field) for field in _MAIN_FIELDS]) if depth < 2 else ()
            for name in ("index", *mains):
                found |= self.files_at(_join(path, name), depth + 1)
        return frozenset(found)

    def _in_packages(self, folder: str, specifier: str) -> tuple[str, ...]:
        """The paths that a bare specifier may stand for, in the node_modules of a folder and of those above it."""
        name, parent = _PACKAGE_NAME.match(specifier), os.path.dirname(folder)
        if name is None or specifier.startswith("."):
            return ()
        above = self.in_packages(parent, specifier) if parent != folder else ()
        packages = os.path.join(folder, "node_modules")
        if not self.inputs.observe(Look.TARGET, packages):
            return above
        package = _join(packages, name[0])
        manifest = self.config(_join(package, "package.json")) or {}
        return _join(packages, specifier), *self._exported(package, manifest, "." + specifier[name.end() :]), *above

    @staticmethod
    def _exported(package: str, manifest: dict[str, Any], subpath: str) -> Iterator[str]:
        exports = manifest.get("exports")
        has_subpaths = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        yield from (_join(package, target) for target in _mapped(exports if has_subpaths else {".": exports}, subpath))

    def places(self, folder: str, specifier: str, depth: int = 0) -> Iterator[str]:
        """The paths that a specifier may stand for. A stylesheet's bare specifier may be relative too."""
        yield _join(folder, specifier)
        if specifier.startswith("."):
            return
        yield from self.in_packages(folder, specifier)
        configs = self.configs_above(folder)
        options = [(path, config.get("compilerOptions")) for path, config in configs]
        settings = [(os.path.dirname(path), each) for path, each in options if isinstance(each, dict)]
        bases = [_join(base, url) for base, each in settings for url in strings_in(each.get("baseUrl"))]
        yield from (_join(base, specifier) for base in bases)
        for base, each in settings:
            for target in _mapped(each.get("paths"), specifier):
                is_inherited = target.startswith("${configDir}")
                starts = [os.path.dirname(path) for path, _ in configs] if is_inherited else [base, *bases]
                yield from (_join(start, target.replace("${configDir}", ".")) for start in starts)
        for path, config in configs if depth < 2 else ():
            package, name = os.path.dirname(path), str(config.get("name"))
            if f"{specifier}/".startswith(f"{name}/"):
                yield from self._exported(package, config, "." + specifier.removeprefix(name))
            for target in (*_mapped(config.get("imports"), specifier), *_mapped(config.get("browser"), specifier)):
                yield from self.places(package, target, depth + 1)

    def browser_files(self, folder: str) -> Iterator[str]:
        """What the packages around a folder put in the place of their own files, for a browser."""
        for path, config in self.configs_above(folder):
            for target in strings_in(config.get("browser")):
                for place in self.places(os.path.dirname(path), target):
                    yield from self.files_at(place)


def record(inputs: Inputs, lookups: Sequence[Lookup], started: int) -> None:
    """`started` is the time at which esbuild began."""
    resolver = _Resolver(inputs)
    with inputs.seen_by_another(since=started):
        for folder, specifier, chosen in set(lookups):
            resolver.configs_above(folder)
            # Our own plugin resolves URLs, and records its looks as it goes.
            if not specifier or specifier.startswith(("/", "<")) or urls.scheme_of(specifier):
                continue
            # A package's file that is named in full has no rival, and was recorded when it was read.
            if is_package_file(folder) and chosen == _join(folder, specifier):
                continue
            # esbuild turns a package's computed import into a pattern, and lists folders to match it.
            inputs.is_cacheable &= "*" not in specifier
            spellings = {specifier, urls.without_query(specifier) or specifier, unquote(urls.without_query(specifier))}
            places = {place for spelling in spellings for place in resolver.places(folder, spelling)}
            found = set().union(*map(resolver.files_at, places))
            if chosen and chosen not in found:
                replaced = (*resolver.browser_files(folder), *resolver.browser_files(os.path.dirname(chosen)))
                inputs.is_cacheable &= chosen in replaced
