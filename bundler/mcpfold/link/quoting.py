"""Finds linked code in its source by its text. That spares a second link, for a source map, in most builds."""

import re
from collections.abc import Callable, Mapping
from itertools import islice

from mcpfold_lint import search
from mcpfold_lint.source import Source, Span

from .plugin import Module, is_minified, is_package_file

_URL = re.compile(rb"""(?:url\()?["'`]?(\w+://[^\s"'`$\\)]{12,})""")
# What a minifier leaves as it is: a name too long to be one of its own, properties, and the start of a string.
_PHRASE = re.compile(rb"""(?:new )?[A-Za-z_$][\w$]{3,}(?:\.[\w$]+)*(?:[(:](?:["'`][\w ./-]*)?)?|["'`][\w ./-]{4,}""")
_TOKEN = re.compile(rb"""[\w$.]+|"[^"\n]*"|'[^'\n]*'|`[^`\n]*`|.""", re.DOTALL)


def span_at(source: Source, at: int, marked: bytes, reach: int = 0) -> Span:
    """The marked text, if it stands within reach of an offset, or else the token there."""
    if (exact := source.data.find(marked, at, at + reach + len(marked))) >= 0:
        return source.span(exact, exact + len(marked))
    token = _TOKEN.match(source.data, at)
    return source.span(at, token.end() if token else at)


def _as_written(phrase: bytes) -> re.Pattern[bytes]:
    """Matches a phrase with any quotes and spacing."""
    parts = re.findall(rb"[\w$]+|.", phrase)
    loose = (rb"""["'`]""" if part in b"\"'`" else re.escape(part) for part in parts if part != b" ")
    return search.pattern(rb"\s*".join(loose))


class Quoting:
    def __init__(self, texts: Mapping[Module, bytes], source_of: Callable[[Module], Source | None]) -> None:
        self.texts = texts
        self.source_of = source_of

    def _holder(self, regex: re.Pattern[bytes]) -> tuple[Module, Source, list[int]] | None:
        """The one module that matches, and where it first does."""
        modules = list(islice((module for module, data in self.texts.items() if regex.search(data)), 2))
        source = self.source_of(modules[0]) if len(modules) == 1 else None
        return (modules[0], source, _first_starts(regex, source.data)) if source else None

    def trace(self, code: bytes, start: int, end: int) -> Span | None:
        if (url := _URL.match(code, start, end)) and (held := self._holder(search.pattern(re.escape(url[1])))):
            module, source, starts = held
            # The first of several serves for a library, which the user will not edit.
            if len(starts) == 1 or (starts and (is_minified(source.data) or is_package_file(module[1]))):
                return source.span(starts[0], starts[0] + len(url[1]))
        phrase = _PHRASE.match(code, start, start + 200)
        regex = phrase and _as_written(phrase[0])
        if regex and _first_starts(regex, code) == [start] and (held := self._holder(regex)) and len(held[2]) == 1:
            return span_at(held[1], held[2][0], code[start:end])
        return None


def _first_starts(regex: re.Pattern[bytes], data: bytes) -> list[int]:
    return [match.start() for match in islice(regex.finditer(data), 2)]
