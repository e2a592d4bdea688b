"""The one way from what was seen in the browser to findings. A settling run, `verify` and `preview` all take it.

A sighting is a JSON object with a `kind`. Most come from witness.js, inside the page, so any field may be missing or
of the wrong type.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mcpfold_lint import gate, urls
from mcpfold_lint.findings import Report
from mcpfold_lint.rules.context import Settings
from mcpfold_lint.source import Span
from mcpfold_lint.visit import (
    Appearance,
    Blocked,
    CallFailure,
    Ending,
    FailedCall,
    FailedLoad,
    Handshake,
    Incident,
    RefusedMessage,
    Visit,
)

from .mounting import Mount
from .sample import Json

_SAMPLE_LENGTH = 40
_FUNCTION_START = re.compile(r"\(?function anonymous\(\s*\) \{")
# These are the ways in which libraries ask whether eval works, and look for the global object or `require`.
_PROBE = re.compile(r"\s*(?:return\b)?\s*\(?(?:this|globalThis|true|!0|[01]|require)?\)?;?\s*")
_SYNTAX_TEST = re.compile(r"\(?(?:async )?function ?\*? ?\(\) ?\{ ?\}\)?;?")
_STACK_FRAME = re.compile(r"([a-z]+:[^\s()]*):(\d+):(\d+)\)?$", re.MULTILINE)
_PINNED_ORIGIN = re.compile(rb"""\bpostMessage\([^;\n]{0,300}?,\s*["'`](https?://[^"'`\s]+)["'`]\s*\)""")


@dataclass(frozen=True)
class Recording:
    """All that was seen of one mounted page."""

    sightings: Sequence[Json]
    sandbox_origin: str
    ending: Ending = Ending.FINISHED
    was_offline: bool = False


def _text(sighting: Json, key: str) -> str:
    value = sighting.get(key)
    return value if isinstance(value, str) else ""


def _number(sighting: Json, key: str) -> int:
    value = sighting.get(key)
    return value if isinstance(value, int) else 0


def _is_probe(sample: str) -> bool:
    """The browser gives only the start of the code that it refused, so code that it cut short counts as real."""
    start = _FUNCTION_START.match(sample)
    code = sample[start.end() :] if start else sample
    is_whole = code.endswith("\n})") if start else len(sample) < _SAMPLE_LENGTH
    code = code.removesuffix("\n})")
    return code == "\nreturn globalTh" or (is_whole and bool(_PROBE.fullmatch(code) or _SYNTAX_TEST.fullmatch(code)))


def from_policy_report(body: Any) -> Json:
    """The browser posts a report of each violation. It is the only word of those in workers and nested frames."""
    report = body["csp-report"]
    directive, url, sample = (report.get(key) for key in ("effective-directive", "blocked-uri", "script-sample"))
    return {"kind": "reported", "directive": directive, "url": url, "sample": sample}


class _Reader(NamedTuple):
    """Reads the sightings of one visit."""

    mount: Mount
    record: Recording
    by_kind: dict[str, list[Json]]

    def own(self, url: str) -> str:
        return url.replace(self.record.sandbox_origin, urls.OWN_ORIGIN)

    def word(self, url: str) -> str:
        target = urls.target(self.own(url)) if "://" in url else None
        return target.word if target else url or "data"

    def caller(self, sighting: Json) -> Span | None:
        """The innermost call that stands in the page itself, rather than in a remote script."""
        frames = [(_text(sighting, "file"), _number(sighting, "line"), _number(sighting, "column"))]
        frames += [
            (file, int(row), int(column)) for file, row, column in _STACK_FRAME.findall(_text(sighting, "stack"))
        ]
        in_page = (frame for frame in frames if frame[0].startswith(("about", self.record.sandbox_origin)))
        return next(filter(None, (self.mount.at(line, column) for _, line, column in in_page)), None)

    def place(self, sighting: Json, *texts: str) -> Span:
        """Where the page spells one of the texts, or else where it made the call."""
        spelt = next(filter(None, map(self.mount.find, texts)), None)
        return spelt or self.caller(sighting) or self.mount.page.span(0, 0)

    def quoted(self, name: str) -> Span:
        return self.place({}, f'"{name}"', f"'{name}'", f"`{name}`")

    def incidents(self, kind: str) -> tuple[Incident, ...]:
        return tuple(Incident(_text(seen, "detail"), self.place(seen)) for seen in self.by_kind[kind])

    def blocked(self) -> Iterator[Blocked]:
        def identity(seen: Json) -> tuple[str, ...]:
            return _text(seen, "directive"), self.word(_text(seen, "url")), _text(seen, "sample")

        witnessed = set(map(identity, self.by_kind["blocked"]))
        elsewhere = [seen for seen in self.by_kind["reported"] if identity(seen) not in witnessed]
        for seen in self.by_kind["blocked"] + elsewhere:
            directive, word, sample = identity(seen)
            url = self.own(_text(seen, "url")) if "://" in _text(seen, "url") else ""
            # The sandbox's own frame-src is what stops a view from leaving, and declaring the origin is no cure.
            if directive == "frame-src" and seen["kind"] == "reported" and self.by_kind["left"]:
                continue
            is_probe = _is_probe(sample) if word == "eval" else bool(seen.get("isProbe"))
            directive = directive.removesuffix("-elem").removesuffix("-attr")
            url = url.removeprefix(urls.OWN_ORIGIN)
            yield Blocked(directive, word, url, self.place(seen, *_spellings(url)), self.caller(seen), is_probe)

    def failed(self) -> Iterator[FailedLoad]:
        """An element's error event gives no reason, and also follows a violation. The driver's sighting is better."""
        blocked = {self.word(_text(seen, "url")) for seen in self.by_kind["blocked"]}
        by_url: dict[str, Json] = {}
        for seen in sorted(self.by_kind["failed"], key=lambda seen: bool(_text(seen, "reason"))):
            if _text(seen, "reason") or self.word(_text(seen, "url")) not in blocked:
                by_url[self.own(_text(seen, "url")).partition("#")[0].removeprefix(urls.OWN_ORIGIN)] = seen
        for url, seen in by_url.items():
            was_stopped = self.record.was_offline and not url.startswith("/") and not seen.get("isMixed")
            span = self.place(seen, *_spellings(url))
            yield FailedLoad(url, _text(seen, "directive"), span, _text(seen, "reason"), was_stopped)

    def failed_calls(self) -> Iterator[FailedCall]:
        for seen in self.by_kind["call"]:
            name = _text(seen, "name")
            yield FailedCall(name, CallFailure(seen["failure"]), _text(seen, "reason"), self.quoted(name))

    def pinned_origin(self, handshake: Handshake) -> Incident | None:
        """The driver reads it on the console. The preview cannot, so the page's text is searched as well."""
        for seen in self.by_kind["pinned"]:
            return Incident(_text(seen, "detail"), self.place(seen, _text(seen, "detail")))
        match = _PINNED_ORIGIN.search(self.mount.page.data) if handshake is Handshake.NONE else None
        if match and b"ui/initialize" in self.mount.page.data:
            return Incident(match[1].decode(errors="replace"), self.mount.page.span(*match.span(1)))
        return None

    def look(self, seen: Json) -> Appearance:
        faint = _text(seen, "faintText")
        return Appearance(
            is_blank=bool(seen.get("isBlank")),
            ignored_result=bool(seen.get("ignoredResult")),
            height=_number(seen, "height") if "height" in seen else None,
            is_collapsed=bool(seen.get("isCollapsed")),
            grows_forever=bool(seen.get("growsForever")),
            is_opaque=bool(seen.get("isOpaque")),
            faint_text=Incident(faint, self.place({}, faint)) if faint else None,
        )


def _spellings(url: str) -> tuple[str, ...]:
    """How the page may have written a URL. A bare name is too common a text, so it is sought in quotes."""
    path = url.removeprefix("/")
    return (url,) if path == url else (f'"{path}"', f"'{path}'", f"={path}", *([url] if path else []))


def visit_of(mount: Mount, record: Recording) -> Visit:
    by_kind: dict[str, list[Json]] = defaultdict(list)
    for sighting in record.sightings:
        by_kind[_text(sighting, "kind")].append(sighting)
    reader = _Reader(mount, record, by_kind)
    handshake = Handshake.DONE if by_kind["connected"] else Handshake.BEGUN if by_kind["begun"] else Handshake.NONE
    refusals = [(_text(seen, "method"), _text(seen, "reason")) for seen in by_kind["refused"]]
    return Visit(
        mount.page,
        mount.metadata,
        mount.host,
        ending=Ending.LEFT if by_kind["left"] and record.ending is Ending.FINISHED else record.ending,
        handshake=handshake,
        had_sample=bool(by_kind["fed"]),
        read_openai=bool(by_kind["read-openai"]),
        blocked=tuple(dict.fromkeys(reader.blocked())),
        thrown=reader.incidents("thrown"),
        failed=tuple(reader.failed()),
        refused=tuple(RefusedMessage(method, reason, reader.quoted(method)) for method, reason in refusals),
        failed_calls=tuple(reader.failed_calls()),
        downloads=reader.incidents("download"),
        navigations=reader.incidents("stopped") + reader.incidents("left"),
        pinned_origin=reader.pinned_origin(handshake),
        checks_origin=bool(by_kind["read-origin"]),
        missed_click=next((_text(seen, "detail") for seen in by_kind["missed-click"]), ""),
        look=reader.look(by_kind["look"][-1]) if by_kind["look"] else None,
    )


def report_of(visits: Sequence[Visit], settings: Settings) -> Report:
    """The findings of one page on several hosts. Each is reported once, with the hosts where it was seen."""

    raised = (
        (rule, problem._replace(hosts=(visit.host.name,)))
        for visit in visits
        for rule, problem in gate.problems(visit, "browser")
    )
    return gate.report(raised, settings, visits[0].metadata)
