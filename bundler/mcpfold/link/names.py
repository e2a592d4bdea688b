"""Decides how far a link may shorten the code, since a function's or a class's name is part of its meaning."""

from collections.abc import Iterator
from enum import Enum

from mcpfold_lint import search
from mcpfold_lint.source import Source

from ..site.files import File
from .build import Build
from .defines import PROCESS_ENV_FLAG
from .job import FILE, StandIn
from .module_text import is_minified, is_package_file
from .request import Form, LinkRequest

_COMPILED = (".ts", ".tsx", ".mts", ".cts", ".jsx")
_BARE_IMPORT = (
    rb"""(?m)^\s*(?:import|\}|export)\b[^"'\n]*["'](?:[@a-z][\w@./-]*|[^"']*\.css|[^"']*\.[jt]sx|[^"']*\.ts)["']"""
)
_HASHED_NAME = rb"""[.-][\w-]{8}\.js["'`]"""
_WRITTEN_CLASS = rb"(?m)(?:^|[;{}=])(?:export )?class [A-Z][a-z][\w$]{2,} ?(?:\{|extends )"
_WRITTEN_CODE = rb"\b(?:const|let|var) [\w$]+ = |\b(?:function|class) [\w$]{3,} ?[({]|\bclass [\w$]+ \{"
_WRAPPER_PATH = rb"""\b__(?:esm|commonJS)\(\{(?:async)? ?("(?:[^"\\]|\\.)*")\("""
_NAMES_A_FUNCTION = rb"\b(?:class|function)[\s*]+([\w$]+)|([\w$]+)\s*=\s*(?:async\b|function\b|class\b|\(|[\w$]+\s*=>)"


class Authorship(Enum):
    """Who last wrote the modules. The value is the flags that suit them."""

    SOURCE = ("--minify", PROCESS_ENV_FLAG, "--supported:decorators=false", "--supported:using=false")
    """Only a bundler can run them, so they get what Vite's production build would do, which shortens names."""
    MINIFIER = ("--minify-whitespace", "--minify-identifiers")
    """Their names are gone already, and there is no syntax left to shorten."""
    PERSON = ("--minify-whitespace",)
    """A browser runs them as they are, with every name as written."""


def expected(request: LinkRequest) -> Authorship:
    """Judges by the entry points alone. If that proves wrong, it costs a second link and nothing else."""
    codes: list[File | Source] = [entry.code for entry in request.entries]
    if any(isinstance(code, File) and code.key.lower().endswith(_COMPILED) for code in codes):
        return Authorship.SOURCE
    if any(is_minified(code.data) for code in codes):
        return Authorship.MINIFIER
    if not request.import_map and any(search.pattern(_BARE_IMPORT).search(code.data) for code in codes):
        return Authorship.SOURCE
    imports_a_chunk = any(search.pattern(_HASHED_NAME).search(code.data) for code in codes)
    return Authorship.MINIFIER if imports_a_chunk else Authorship.PERSON


def is_a_packages_worker(request: LinkRequest) -> bool:
    """Only a bundler would have found it in the package, so it gets what the package's other code does."""
    paths = (entry.code.path for entry in request.entries if isinstance(entry.code, File))
    return request.form is Form.WORKER and any(path and is_package_file(path) for path in paths)


def found(build: Build) -> Authorship:
    job = build.job
    for name, (module, loaded) in build.modules.items():
        if module.namespace == FILE and (module.path.lower().endswith(_COMPILED) or loaded.stands_for is StandIn.SHEET):
            return Authorship.SOURCE
        for each in build.imports_of(name) if not is_package_file(module.path) else ():
            if "node_modules/" in each.target and not job.import_map.resolve(each.specifier, job.url_of(module)):
                return Authorship.SOURCE
    scripts = _scripts(build)
    was_minified = any(loaded.literal for _, loaded in build.modules.values()) or any(map(is_minified, scripts))
    return Authorship.MINIFIER if was_minified and not any(map(_has_written_names, scripts)) else Authorship.PERSON


def _has_written_names(code: bytes) -> bool:
    """A chunk can be too short to look minified, and a minifier can be told to keep the names of classes."""
    patterns = [_WRITTEN_CLASS] if is_minified(code) else [_WRITTEN_CLASS, _WRITTEN_CODE]
    return any(search.pattern(pattern).search(code) for pattern in patterns)


def _scripts(build: Build) -> list[bytes]:
    return [loaded.source.data for _, loaded in build.modules.values() if loaded.loader == "js"]


def without_paths(code: bytes, build: Build) -> Iterator[tuple[int, int, bytes]]:
    """With names kept, esbuild labels each lazy module with its path, or with its URL, which may hold a token."""
    for match in search.pattern(_WRAPPER_PATH).finditer(code):
        if match[1][1:-1].decode(errors="replace") in build.modules:
            yield *match.span(1), b'""'


def renamed_a_function(build: Build) -> bool:
    """Whether a name that two modules share was changed, and code could tell.

    Asking esbuild to restore names adds calls to functions, which breaks one that is turned into text for a worker.
    So it is asked only then.
    """
    scripts = _scripts(build)
    if not any(search.pattern(rb"\bname\b").search(text) for text in scripts):
        return False
    renamed = {name.encode() for output in build.scripts for name in build.source_map(output).fields["names"]}
    written = (text for text in scripts if not is_minified(text) or _has_written_names(text))
    declared = (match[1] or match[2] for text in written for match in search.pattern(_NAMES_A_FUNCTION).finditer(text))
    return not renamed.isdisjoint(declared)
