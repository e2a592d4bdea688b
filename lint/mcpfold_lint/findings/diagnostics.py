"""How a finding or an error is written for people."""

import unicodedata

from ..source import Place, displayable
from .finding import Finding, Severity

_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.NOTE: "1;36"}
_FRAME = "34"


def _paint(text: str, code: str, colour: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if colour else text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def diagnostic(
    severity: Severity, heading: str, place: Place | None, details: list[tuple[str, str]], colour: bool = False
) -> str:
    title, _, message = heading.partition(": ")
    lines = [f"{_paint(title, _COLOURS[severity], colour)}: {_paint(message, '1', colour)}"]
    margin = " " * len(str(place.line if place else 1))
    bar = _paint(f"{margin} |", _FRAME, colour)
    if place:
        lines.append(f"{margin}{_paint('-->', _FRAME, colour)} {displayable(str(place))}")
    if place and place.marked:
        carets = " " * _width(place.before) + _paint("^" * _width(place.marked), _COLOURS[severity], colour)
        lines += [bar, f"{_paint(f'{place.line} |', _FRAME, colour)} {place.excerpt}", f"{bar} {carets}"]
    for name, text in details:
        if text:
            lines.append(
                f"{margin} {_paint('=', _FRAME, colour)} {name + ':':5} " + text.replace("\n", f"\n{margin}         ")
            )
    return "\n".join(lines) + "\n"


def _repeats(finding: Finding) -> str:
    if not finding.repeats:
        return ""
    shown = [displayable(str(place).removeprefix(f"{finding.path}:")) for place in finding.places[1:]]
    return f"{finding.repeats} more like it, at {', '.join(shown)}{', ...' * (finding.repeats > len(shown))}"


def described(finding: Finding, colour: bool) -> str:
    others = f" (also {', '.join(finding.hosts[1:])})" if finding.policy and finding.hosts[1:] else ""
    details = [
        ("host", finding.policy + others),
        ("why", finding.why),
        ("also", _repeats(finding)),
        ("fix", finding.fix),
    ]
    heading = f"{finding.severity}[{finding.rule}]: {finding.message}"
    return diagnostic(finding.severity, heading, finding.place, details, colour)
