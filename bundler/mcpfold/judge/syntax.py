"""Finds the scripts that a browser cannot parse. esbuild is the judge, since it reads all of a script at any size."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from mcpfold_lint import search
from mcpfold_lint.remarks import Remark, Topic
from mcpfold_lint.scan.attributes import script_type
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.js.tree import Role, Script
from mcpfold_lint.source import Source, Span

from ..link import literals
from ..link.service import Message, Service
from ..link.source_map import JS_ONLY_LINE_BREAK

# The `break` of each ending fails after every real error is found, so that esbuild prints no code.
_AS_MODULE = b"\nexport{};break mcpfold"
# esbuild refuses this `return` if the code has module syntax, and says where that is.
_AS_CLASSIC = b"\nconst mcpfoldEnd=0;return;break mcpfold"
# Below this size, esbuild is done before the scan is.
_LIKELY_TO_HOLD_DATA = 3_000_000
_PLUS_BETWEEN_STRINGS = rb"""["']\s*\+\s*["']"""
_OUR_BREAK = 'There is no containing label named "mcpfold"'
# A link's code is often a mere placeholder, such as `void()`, which does no harm by failing.
_NOT_PLAIN_CODE = (Role.BABEL, Role.LINK)
_RETURN_IN_MODULE = "Top-level return cannot be used"
_REDECLARED = "has already been declared"
_NOTHING_RUNS = "the browser runs none of a script that it cannot parse"
_NEWLINE_FIX = r'close it on the same line. In a Python string, "\n" becomes a line break: write \\n, or use r"""..."""'
_BRACES_FIX = "render the template first; in a Python string, only an f-string or .format() turns {{ into {"
_COMPILE_FIX = "put the code in a .ts, .jsx or .tsx file and run mcpfold build, which compiles it"


class _Fault(NamedTuple):
    text: str
    span: Span
    note: Span | None
    """The other place that the message speaks of."""
    is_at_end: bool


def _span(where: Message, code: Source) -> Span:
    end = len(code.data)
    start = end if where["line"] > len(code.line_starts) else min(code.offset(where["line"], where["column"]), end)
    return code.span(start, min(start + max(where["length"], 1), end))


def _for_esbuild(code: bytes) -> bytes:
    """Code with the same syntax and the same offsets."""
    # esbuild counts these two as line breaks, and nothing else that names lines does.
    code = search.pattern(JS_ONLY_LINE_BREAK).sub(b"   ", code)
    # It joins strings that are added to each other, which for a long chain takes quadratic time.
    return search.pattern(_PLUS_BETWEEN_STRINGS).sub(lambda match: match[0].replace(b"+", b"%"), code)


def _start_parsing(service: Service, code: Source, ending: bytes) -> Callable[[], list[_Fault]]:
    ticket = service.transform(_for_esbuild(code.data) + ending)

    def fault(error: Message) -> _Fault:
        span = _span(error["location"], code)
        notes = [_span(note["location"], code) for note in error["notes"] if note["location"]]
        return _Fault(error["text"], span, notes[0] if notes else None, span.start == len(code.data))

    return lambda: [fault(error) for error in service.wait(ticket)["errors"] if error["text"] != _OUR_BREAK]


def _fix(fault: _Fault) -> str:
    data, at = fault.span.source.data, fault.span.start
    if fault.text.startswith(("Unterminated string", "Unterminated regular")) and not fault.is_at_end:
        return _NEWLINE_FIX
    if _REDECLARED in fault.text:
        return "rename one of the two, or assign to the first"
    if re.search(rb"\{[{%]", data[max(0, at - 1) : at + 2]):
        return _BRACES_FIX
    if "JSX" in fault.text or fault.text.endswith('found ":"'):
        return f"correct the syntax here; if it is TypeScript or JSX, {_COMPILE_FIX}"
    if fault.is_at_end:
        return "close each bracket, template and comment that the script opens"
    return "correct the syntax here"


def _remark(fault: _Fault) -> Remark:
    cause, span, fix, why = fault.text, fault.span, _fix(fault), _NOTHING_RUNS
    if cause.startswith(_RETURN_IN_MODULE) and fault.is_at_end and fault.note:
        word = fault.note.data.decode(errors="replace")
        cause, span, fix = f"{word} needs a module", fault.note, 'add type="module" to the <script> tag'
        if word == "await":
            fix += ", or await inside an async function"
    elif fault.is_at_end:
        cause = "Unexpected end of script"
    elif cause.startswith(_RETURN_IN_MODULE):
        cause = "return outside a function"
    elif _REDECLARED in cause and fault.note:
        why = f"the first is at {fault.note.place()}"
    return Remark(Topic.SYNTAX, f"this script does not parse: {cause}", span, fix, why)


def _start_checking(service: Service, script: Script) -> Callable[[], list[_Fault]]:
    code = literals.without_data(script) if len(script.data) > _LIKELY_TO_HOLD_DATA else script.source
    if script.is_module:
        return _start_parsing(service, code, _AS_MODULE)
    as_classic = _start_parsing(service, code, _AS_CLASSIC)
    if script.role is Role.HANDLER or b"return" not in script.data:
        return as_classic
    # esbuild allows a `return` outside a function except in a module. Browsers never do.
    as_module = _start_parsing(service, code, _AS_MODULE)
    return lambda: as_classic() or [fault for fault in as_module() if fault.text.startswith(_RETURN_IN_MODULE)]


def _sharing_globals(document: Document) -> list[Source]:
    """The classic scripts that surely all run."""
    scripts = (element for element in document.elements if element.tag == "script" and not element.template)
    return [e.text for e in scripts if script_type(e.attributes) == "classic" and "src" not in e.attributes]


def _joined(scripts: Sequence[Source]) -> Source:
    gap = Source("", b"\n;\n").span()
    return Source.join("", (span for script in scripts for span in (gap, script.span())))


def start_check(
    service: Service, scripts: Iterable[Script], document: Document | None = None
) -> Callable[[], list[Remark]]:
    """esbuild works while the caller goes on. Calling the result waits for it.

    Given the document, it also finds a name that two of its scripts declare.
    """
    checks = [_start_checking(service, script) for script in scripts if script.role not in _NOT_PLAIN_CODE]
    sharing = _sharing_globals(document) if document else []
    together = _start_parsing(service, _joined(sharing), _AS_CLASSIC) if len(sharing) > 1 else None

    def remarks() -> list[Remark]:
        faults = [fault for check in checks for fault in check()[:1]]
        if together and not faults:
            faults = [fault for fault in together() if _REDECLARED in fault.text]
        return list(map(_remark, faults))

    return remarks
