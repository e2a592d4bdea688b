"""Finds the few places in a script that can load something, and hands each to the code that knows it."""

import re
from collections.abc import Callable, Iterator

from ... import search
from ...loads import HOLE, Found, Kind, Load, Trait
from ..document import Document
from . import code_execution, elements, flow, requests, sandbox, strings
from .evaluate import Evaluator
from .evaluation import Call
from .syntax import MEMBERS, NAMES, STRINGS, literal, member_name
from .tree import Misread, Node, Role, Script

_CALL_HANDLERS: dict[str, Callable[[Evaluator, Call, str], Iterator[Found]]] = {
    **dict.fromkeys(requests.LOADERS, requests.request),
    **dict.fromkeys(("eval", "Function"), code_execution.evaluation),
    **dict.fromkeys(("setTimeout", "setInterval"), code_execution.timer),
    **{
        f"WebAssembly.{name}": code_execution.webassembly
        for name in ("compile", "compileStreaming", "instantiate", "instantiateStreaming", "Module")
    },
    **dict.fromkeys(("alert", "confirm", "prompt"), sandbox.dialog),
    **dict.fromkeys(sandbox.PERMISSIONS, sandbox.permission),
    "open": sandbox.popup,
    "navigator.mediaDevices.getUserMedia": sandbox.user_media,
}
_MEMBER_HANDLERS: dict[str, Callable[[Evaluator, Node], Iterator[Found]]] = {
    **dict.fromkeys(("src", "srcset", "href", "poster", "data", "ping", "baseVal"), elements.property_write),
    **dict.fromkeys(("setAttribute", "setAttributeNS", "attr", "prop"), elements.attribute_write),
    **dict.fromkeys(requests.CLIENT_METHODS, requests.client_call),
    "assign": elements.assigned_properties,
    "open": requests.xhr,
    "addModule": requests.worklet,
    "import": requests.folded_import,
}
_LAST_WORDS = {path.rpartition(".")[2] for path in (*_CALL_HANDLERS, *sandbox.STORES, "constructor")}

_QUOTE = "[\"'`]"
_GAP = search.GAP.decode()
_DOT = rf"{_GAP}\??\.{_GAP}"
_ASSIGNED = rf"{_GAP}(\|\||&&|\?\?)?=[^=]"
_CLIENT_METHOD = f"({'|'.join(requests.CLIENT_METHODS)})"
# `_FOCUS` skips from the start of a match to the word that matters.
_CODE_SITES = (
    r"\b(fetch|WebSocket|EventSource|WebTransport|Worker|SharedWorker|importScripts|sendBeacon|eval|Function)\b",
    r"\b(localStorage|sessionStorage|indexedDB|getUserMedia|getCurrentPosition|watchPosition|addModule)\b",
    rf"\b(Audio|alert|confirm|prompt|open|setTimeout|setInterval|import){_GAP}(\?\.)?\(",
    rf"\b(WebAssembly{_DOT}\w+|serviceWorker{_DOT}register|clipboard{_DOT}write(Text)?|document{_DOT}cookie)",
    rf"(\.{_GAP}|\[{_QUOTE})(src|srcset|href|poster|ping|baseVal)({_QUOTE}\])?{_ASSIGNED}",
    rf"\b(setAttribute|attr|prop){_GAP}\({_GAP}{_QUOTE}(?i:src|srcset|href|xlink:href|poster|data|ping){_QUOTE}",
    rf"\.setAttributeNS\([^()]+href{_QUOTE}",
    rf"(\baxios|\$|\bjQuery|\bd3|\bky){_DOT}{_CLIENT_METHOD}{_GAP}\(",
    rf"\.{_CLIENT_METHOD}\({_GAP}{_QUOTE}https?://",
    r"\}\)?\)\.constructor\b",
    rf"\b(import|from){_GAP}{_QUOTE}",
    rf"{_QUOTE}({strings.URL_TAGS}){_QUOTE}{_GAP},{_GAP}\{{",
    rf"{_QUOTE}src{_QUOTE}\s*,\s*{_QUOTE}|{_QUOTE}_blank{_QUOTE}",
    rf"(?i:url\(|@import|image-set\(|<({strings.URL_TAGS})\s|<script>)",
    r"\.assign\(",
)
_SITE = "|".join(_CODE_SITES).encode()
_MAY_HAVE_AN_OBJECT = rf"\({_QUOTE}object{_QUOTE}\)|<object\b".encode()
_FOCUS = re.compile(
    rf"""(?:(?:WebAssembly|serviceWorker|clipboard|document|axios|\$|jQuery|d3|ky){_DOT}|[.\["'`}})]+{_GAP})?""".encode()
)
# What follows a name when it plainly is not called, or is called with nothing that loads.
_HARMLESS = re.compile(
    rb"(?:Function|Worker|WebSocket|fetch)(?:\.(?!bind|call|apply)| [a-z])|Function\]"
    rb"|set[TI]\w+\(\s*(?:\(*function\b|\(*async\b|\(*\([^()]*\)\s*=>|[\w$]+\s*=>)|url\((?:\\?[\"']?#|\)|\w\)\{)"
    rb"|\.assign\((?![^;]{0,400}?\b(?:src|href|srcset|poster)[\"']?\s*[:,}])"
)


def _offsets(script: Script, page_has_object: bool) -> Iterator[tuple[int, bytes]]:
    """Each place worth a look, with the text that matched there."""
    data = script.data
    # `.data =` is everywhere, and loads only on an <object>.
    has_object = page_has_object or search.pattern(_MAY_HAVE_AN_OBJECT).search(script.code.data)
    regex, position = search.pattern(_SITE + rb"|\.data\s*=[^=]" * bool(has_object), captures=False), 0
    while match := regex.search(data, position):
        start, matched = match.start(), match[0]
        focus = _FOCUS.match(matched)
        position = start + (focus.end() if focus else 0)
        if not _HARMLESS.match(data, start) and not data.endswith((b"instanceof ", b"typeof ", b"location"), 0, start):
            yield position, matched
        position += 1


class _Scan:
    def __init__(self, evaluator: Evaluator, scan_markup: strings.MarkupScanner, has_object: bool) -> None:
        self.evaluator = evaluator
        self.scan_markup = scan_markup
        self.has_object = has_object
        self.seen: set[tuple[Node, str]] = set()
        self.last_string: Node | None = None

    def _is_new(self, node: Node, purpose: str) -> bool:
        known = (node, purpose) in self.seen
        self.seen.add((node, purpose))
        return not known

    def script(self, script: Script) -> Iterator[Found]:
        for offset, matched in _offsets(script, self.has_object):
            self.evaluator.start_site()
            node = script.node_at(offset)
            found = list(self._site(node, matched))
            reachability = self.evaluator.reachability
            # Looking at a function's callers is not worth it for a load that is unknown anyway.
            is_vague = all(isinstance(item, Load) and item.url == HOLE for item in found)
            if found and not (reachability.is_dead(node) if is_vague else reachability.never_runs(node)):
                traits = {Trait.BY_SCRIPT, *[Trait.IN_WORKER] * (script.role is Role.WORKER)}
                yield from (f._replace(traits=f.traits | traits) if isinstance(f, Load) else f for f in found)

    def _site(self, node: Node, matched: bytes) -> Iterator[Found]:
        if node.type in ("string_fragment", "escape_sequence") or node.type in STRINGS:
            yield from self._string(node if node.type in STRINGS else node.parent, matched)
        elif node.type in ("import", "import_statement", "export_statement"):
            if self._is_new(node, "import"):
                yield from requests.module_import(self.evaluator, node)
        elif node.type == "property_identifier" and node.parent.type == "member_expression":
            yield from self._member(node.parent)
        elif node.parent.type == "pair_pattern" and node.text in _LAST_WORDS and node.parent["value"].type in NAMES:
            for alias in self.evaluator.references(self.evaluator.scopes.binding(node.parent["value"])).nodes:
                yield from self._global(alias)
        elif node.type in NAMES and node.text in _LAST_WORDS:
            yield from self._global(node)

    def _string(self, node: Node, matched: bytes) -> Iterator[Found]:
        if matched.lower().startswith((b"<", b"url(", b"@import", b"image-set(")):
            inside_last = self.last_string and self.last_string.contains(node) and node.parent.operator == "+"
            whole = None if inside_last else strings.whole_string(node)
            if whole and self._is_new(whole, "string"):
                self.last_string = whole
                yield from strings.embedded_loads(self.evaluator, whole, self.scan_markup)
        elif node.parent.type == "subscript_expression" and node.parent["index"] is node:
            yield from self._member(node.parent)
        elif node.end - node.start < 12 and self._is_new(node, "name"):
            yield from elements.element_factory(self.evaluator, node)
            if literal(node) == "src":
                yield from elements.compiled_template(self.evaluator, node)
            elif literal(node) == "_blank":
                yield from sandbox.new_tab_link(node)

    def _member(self, member: Node) -> Iterator[Found]:
        name = member_name(member) or ""
        if name in _MEMBER_HANDLERS:
            yield from _MEMBER_HANDLERS[name](self.evaluator, member)
        if name in _LAST_WORDS:
            yield from self._global(member)

    def _global(self, node: Node) -> Iterator[Found]:
        if node.parent.type in MEMBERS and member_name(node.parent) == "prototype":
            return
        for path in sorted(self.evaluator.globals_of(node)):
            if path in sandbox.STORES:
                yield from sandbox.storage(node, path)
            elif path in _CALL_HANDLERS:
                calls, complete = flow.calls_of(self.evaluator, node)
                for call in calls:
                    if self._is_new(call.node, path):
                        self.evaluator.start_site()
                        yield from _CALL_HANDLERS[path](self.evaluator, call, path)
                if path == "fetch" and not complete and node.parent.type in ("arguments", "pair", "object"):
                    yield Load(Kind.CONNECT, HOLE, "fetch, passed on as a value,", node.span)


def scan(scripts: list[Script], document: Document, scan_markup: strings.MarkupScanner) -> list[tuple[Script, Found]]:
    """What the scripts of one page load and use. They are read together, since they share globals."""
    has_object = any(element.tag == "object" for element in document.elements)
    while True:
        reader = _Scan(Evaluator(scripts, document), scan_markup, has_object)
        try:
            return [(script, found) for script in scripts for found in reader.script(script)]
        except Misread as misread:
            misread.script.parse_whole()
