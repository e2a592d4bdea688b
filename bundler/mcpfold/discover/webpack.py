"""The lazy chunks of a webpack build, whose names its loader puts together from tables."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from mcpfold_lint import search
from mcpfold_lint.folded import url_of
from mcpfold_lint.loads import Kind, Trait
from mcpfold_lint.media_types import likely_kind
from mcpfold_lint.scan.js import strings
from mcpfold_lint.scan.js.syntax import STRINGS
from mcpfold_lint.scan.js.tree import Script

from ..site.files import Site
from .wanted import Wanted, is_private

_REASON = "a chunk of this build"
_CHUNK_GLOBAL = rb"(?:webpack|rspack)(?:Chunk|Jsonp)[\w$]*"
# RE2 skips ahead only to a fixed start, so this is the quicker way to rule a script out.
_NAMES_CHUNKS = rb"pack(?:Chunk|Jsonp)"
_CHUNK_LOADER = rb"\.f\.(?:j|miniCss)\s*="
_CHUNK_HEAD = re.compile(
    _CHUNK_GLOBAL + rb".{0,200}?\)\.push\(\[|export (?:const|var) (?:__\w+_)?(?:esm_)?ids?", re.DOTALL
)
_WORD = re.compile(r"[A-Za-z0-9]+")


def chunks(site: Site, scripts: Sequence[Script]) -> Iterator[Wanted]:
    packed = [script.code.data for script in scripts if search.pattern(_NAMES_CHUNKS).search(script.code.data)]
    chunk_globals = tuple({name for code in packed for name in search.pattern(_CHUNK_GLOBAL).findall(code)})
    if not chunk_globals and not any(search.pattern(_CHUNK_LOADER).search(script.code.data) for script in scripts):
        return
    keys = [key for key in site.walk(site.address.path) if not is_private(key)]
    chunk_words: set[str] = set()
    for key in keys:
        file = likely_kind(url_of(key)) is Kind.SCRIPT and _is_spelled(site, key, scripts) and site.find(url_of(key))
        head = file and _CHUNK_HEAD.search(file.data[:1000])
        if head and head[0].startswith((b"export", *chunk_globals)):
            chunk_words.update(_words(key.rpartition("/")[2]))
            traits = {Trait.MODULE} if head[0].startswith(b"export") else set()
            yield Wanted(url_of(key), Kind.SCRIPT, _REASON, frozenset(traits))
    # A stylesheet has no mark of its own, so its name has to be one that the loader can put together.
    name_parts = [words for script in scripts for words in script.read(partial(_sheet_name_parts, script))]
    for key in keys:
        words = {word for word in _words(key.rpartition("/")[2]) if not word.isdecimal()} - chunk_words
        if (
            likely_kind(url_of(key)) is Kind.STYLE
            and any(map(words.issubset, name_parts))
            and _is_spelled(site, key, scripts)
        ):
            yield Wanted(url_of(key), Kind.STYLE, _REASON)


def _words(name: str) -> list[str]:
    return _WORD.findall(name.rpartition(".")[0])


def _is_spelled(site: Site, key: str, scripts: Sequence[Script]) -> bool:
    """Every part of a chunk's name is in the loader's tables, which leaves out the files of earlier builds."""
    return all(
        any(next(search.occurrences(script.data, word), None) is not None for script in scripts)
        for word in _words(key.removeprefix(site.address.path))
    )


def _sheet_name_parts(script: Script) -> list[set[str]]:
    """The words of each expression that computes the name of a stylesheet."""
    ends = search.pattern(rb"""\.css["'`?]""").finditer(script.data) if b"miniCss" in script.data else ()
    names = (strings.whole_string(script.node_at(end.start())) for end in ends)
    return [set(_WORD.findall(name.text)) for name in names if name and (name.type not in STRINGS or "${" in name.text)]
