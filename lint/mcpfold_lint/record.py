"""What a build knew that the built page no longer shows, kept in a comment at the page's end.

It lets a later check agree with the build. Standing last, it moves no line or column.
"""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .source import unify_newlines

_OPENER = b"\n<!--mcpfold "
_COMMENT = re.compile(re.escape(_OPENER) + rb"(\{[^<>]*\})-->\n?")
_VERSION = 1


@dataclass(frozen=True)
class Record:
    """Each site is named by its key; see `cases`."""

    ignored: Sequence[str] = ()
    """The sites that ignore comments silenced."""
    packages: Mapping[str, str] = field(default_factory=dict)
    """The package that each site of a dependency is in. It is empty for minified code of unknown source."""
    settled: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each host, the suspects that a run never reached."""


def _digest(body: bytes) -> str:
    """Git and servers change line endings and trim text, which changes nothing that runs."""
    return hashlib.sha256(unify_newlines(body).strip()).hexdigest()


def _find(page: bytes) -> re.Match[bytes] | None:
    start = page.rfind(_OPENER)
    return _COMMENT.match(page, start) if start >= 0 else None


def has_record(page: bytes) -> bool:
    return _find(page) is not None


def without_record(page: bytes) -> bytes:
    comment = _find(page)
    return page[: comment.start()] + page[comment.end() :] if comment else page


def with_record(body: bytes, record: Record) -> bytes:
    text = json.dumps({"version": _VERSION, "page": _digest(body), **vars(record)}, separators=(",", ":"))
    comment = _OPENER + text.replace("<", r"\u003c").replace(">", r"\u003e").encode() + b"-->\n"
    return body + comment


def read_record(page: bytes) -> Record:
    """A record that cannot be read counts for nothing. In an edited page, only what comments silenced still holds."""
    comment = _find(page)
    if comment is None:
        return Record()
    try:
        stored = json.loads(comment[1])
        if stored["version"] != _VERSION:
            return Record()
        ignored = list(map(str, stored["ignored"]))
        if stored["page"] != _digest(without_record(page)):
            return Record(ignored)
        packages = {site: str(package) for site, package in stored["packages"].items()}
        return Record(ignored, packages, {host: list(map(str, sites)) for host, sites in stored["settled"].items()})
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return Record()
