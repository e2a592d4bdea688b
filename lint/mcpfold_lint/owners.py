"""Whose code a place is in: the app's, a package's, or nobody can tell."""

import re
from functools import lru_cache
from typing import NamedTuple

from .source import Span

_NAME = r"((?:@[^/@]+/)?[^/@]+)"
_INSTALLED = re.compile(rf"(?:.*/)?node_modules/{_NAME}/")
_ON_CDN = re.compile(
    rf"https?://(?:unpkg\.com|esm\.sh|esm\.run|cdn\.skypack\.dev|cdn\.jsdelivr\.net/npm|cdnjs\.cloudflare\.com/ajax/libs)"
    rf"/(?:v\d+/)?{_NAME}"
)
_ON_WEB = re.compile(r"https?://(?:[^/@]*@)?([^/:]+)")
# Operators and punctuation of JS and CSS, without and with the space that people leave.
_TIGHT = re.compile(rb"""[\w$)\]]=[^=\s"']|[\w)]\{|[;,]\S|:[\w"]|\}[\w$}]""")
_SPACED = re.compile(rb" =>? |\) \{|[;,:] \S")
_OPENS_A_TEMPLATE = re.compile(rb"[=(,:?+\[]`(?![;,.:+)\]}])")
_LONGEST_TEMPLATE = 50_000


class Owner(NamedTuple):
    is_app: bool
    package: str | None = None


APP = Owner(is_app=True)
UNKNOWN = Owner(is_app=False)
"""Of minified code that nothing traces to its source."""


def package_of(path: str) -> str | None:
    """The package that a file or a vendored URL belongs to. A URL that names none goes by its host."""
    match = _INSTALLED.match(path) or _ON_CDN.match(path) or _ON_WEB.match(path)
    return match[1] if match else None


def _is_tight(line: bytes, least: int) -> bool:
    """Whether at least so many operators have no space around them, and they are the majority."""
    return len(_TIGHT.findall(line)) >= max(least, len(_SPACED.findall(line)) + 1)


@lru_cache(maxsize=16)
def _has_minified_line(code: bytes) -> bool:
    return any(len(line) >= 500 and _is_tight(line, 30) for line in code.split(b"\n"))


def _is_minified_at(data: bytes, at: int) -> bool:
    """A minifier may break its lines, but there is always a long one near by."""
    own_line = data[max(0, at - 400) : at].rpartition(b"\n")[2] + data[at : at + 400].partition(b"\n")[0]
    # Sites that stand close together share one look at their surroundings.
    centre = at - at % 1000
    return _is_tight(own_line, 5) and _has_minified_line(data[max(0, centre - 4000) : centre + 5000])


def _is_minified(span: Span) -> bool:
    """A minifier leaves the lines of a template string as they are, so there the code that opens it decides."""
    data, at = span.source.data, span.start
    quote = data.rfind(b"`", max(0, at - _LONGEST_TEMPLATE), at)
    is_in_template = quote >= 0 and _OPENS_A_TEMPLATE.match(data, max(0, quote - 1)) is not None
    return _is_minified_at(data, at) or (is_in_template and _is_minified_at(data, quote))


def owner_of(span: Span, page_path: str) -> Owner:
    """A page may itself be part of an installed package, whose files are then the app's."""
    written = span.resolve()
    package = package_of(written.source.path)
    if package and package != package_of(page_path):
        return Owner(is_app=False, package=package)
    return UNKNOWN if _is_minified(written) else APP
