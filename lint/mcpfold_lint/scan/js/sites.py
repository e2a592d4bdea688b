"""Finds the few places in a script that matter, and hands each to the code that knows it.

One pattern finds them all in the text. Only then is the code there parsed, so a match in a comment comes to nothing.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ...loads import HOLE, Found, Kind, Load, Trait
from ..document import Document
from ..import_map import ImportMap
from . import base_urls, bridge, clients, code_execution, elements, flow, navigation, requests, sandbox, strings, tiles
from .evaluate import Evaluator
from .evaluation import Call
from .site_patterns import matches
from .syntax import MEMBERS, NAMES, STRINGS, is_target, literal, member_name
from .tree import Misread, Node, Role, Script

Handler = Callable[[Evaluator, Node], Iterator[Found]]
# By the dotted name of the global that is called, under whatever alias.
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
_LAST_WORDS = {path.rpartition(".")[2] for path in (*_CALL_HANDLERS, *sandbox.STORES, "constructor")}
_VARIABLE_HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(clients.NAMES, clients.named_client),
    **dict.fromkeys(("io", "createClient"), base_urls.foreign_factory),
    "location": navigation.location_use,
    "openai": bridge.openai_global,
}
_MEMBER_HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(("src", "srcset", "href", "poster", "data", "ping", "baseVal"), elements.property_write),
    **dict.fromkeys(("setAttribute", "setAttributeNS", "attr", "prop"), elements.attribute_write),
    **dict.fromkeys(clients.METHODS, clients.method_with_a_url),
    **dict.fromkeys(base_urls.OPTIONS, base_urls.base_property),
    **dict.fromkeys(("callServerTool", "callTool"), bridge.tool_method),
    "assign": elements.assigned_properties,
    "open": requests.xhr,
    "addModule": requests.worklet,
    "import": requests.folded_import,
    "isAxiosError": clients.bundled_axios,
    "createClient": base_urls.foreign_factory,
    "location": navigation.location_use,
    "openai": bridge.openai_global,
}
_KEY_HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(base_urls.OPTIONS, base_urls.base_option),
    "uri": base_urls.endpoint_option,
}
_STRING_HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(strings.URL_TAGS.split("|"), elements.element_factory),
    "a": navigation.compiled_link,
    "src": elements.compiled_template,
    "_blank": sandbox.new_tab_link,
    "/socket.io": base_urls.bundled_socket_io,
    "tools/call": bridge.tool_message,
}
_LONGEST_HANDLED_STRING = 12
_STARTS_MARKUP_OR_CSS = re.compile(rb"(?i)<|url\(|@import|image-set\(|hx-|\w+-connect")


@dataclass
class _Scan:
    evaluator: Evaluator
    scan_markup: strings.MarkupScanner
    page_has_object: bool
    seen: set[tuple[Node, str]] = field(default_factory=set)
    last_string: Node | None = None

    def _is_new(self, node: Node, purpose: str) -> bool:
        known = (node, purpose) in self.seen
        self.seen.add((node, purpose))
        return not known

    def script(self, script: Script) -> Iterator[Found]:
        traits = {Trait.BY_SCRIPT, Trait.IN_WORKER} if script.role is Role.WORKER else {Trait.BY_SCRIPT}
        for offset, matched in matches(script, self.page_has_object):
            self.evaluator.start_site()
            node = script.node_at(offset)
            found = list(self._site(node, matched))
            if found and self._may_run(node, found):
                yield from (f._replace(traits=f.traits | traits) if isinstance(f, Load) else f for f in found)

    def _may_run(self, node: Node, found: list[Found]) -> bool:
        reachability = self.evaluator.reachability
        # Looking at a function's callers is not worth it for a load that is unknown anyway.
        is_vague = all(isinstance(item, Load) and item.url == HOLE for item in found)
        return not (reachability.is_dead(node) if is_vague else reachability.never_runs(node))

    def _site(self, node: Node, matched: bytes) -> Iterator[Found]:
        parent = node.parent
        if node.type in ("string_fragment", "escape_sequence") or node.type in STRINGS:
            yield from self._string(node if node.type in STRINGS else parent, matched)
        elif node.type in ("import", "import_statement", "export_statement"):
            if self._is_new(node, "import"):
                yield from requests.module_import(self.evaluator, node)
        elif node.type == "property_identifier" and parent.type == "member_expression":
            yield from self._member(parent)
        elif node.type == "arguments":
            yield from clients.call_with_a_url(self.evaluator, parent)
        elif node.type.endswith("property_identifier") and node.text in _KEY_HANDLERS:
            yield from _KEY_HANDLERS[node.text](self.evaluator, node)
        elif parent.type == "pair_pattern" and node.text in _LAST_WORDS and parent["value"].type in NAMES:
            for alias in self.evaluator.references(self.evaluator.scopes.binding(parent["value"])).nodes:
                yield from self._global(alias)
        elif node.type in NAMES and node.text in _LAST_WORDS:
            yield from self._global(node)
        elif node.type == "identifier" and node.text in _VARIABLE_HANDLERS:
            yield from _VARIABLE_HANDLERS[node.text](self.evaluator, node)

    def _string(self, node: Node, matched: bytes) -> Iterator[Found]:
        if matched.endswith(b"{z}"):
            if (whole := strings.whole_string(node)) and self._is_new(whole, "tiles"):
                yield from tiles.template_loads(self.evaluator, whole)
        elif _STARTS_MARKUP_OR_CSS.match(matched):
            # Climbing to the top of a long concatenation from each of its parts would be quadratic.
            inside_last = self.last_string and self.last_string.contains(node) and node.parent.operator == "+"
            whole = None if inside_last else strings.whole_string(node)
            if whole and self._is_new(whole, "string"):
                self.last_string = whole
                yield from strings.embedded_loads(self.evaluator, whole, self.scan_markup)
        elif node.parent.type == "subscript_expression" and node.parent["index"] is node:
            yield from self._member(node.parent)
        elif node.end - node.start <= _LONGEST_HANDLED_STRING and self._is_new(node, "name"):
            handler = _STRING_HANDLERS.get(literal(node) or "")
            yield from handler(self.evaluator, node) if handler else ()

    def _member(self, member: Node) -> Iterator[Found]:
        name = member_name(member) or ""
        if name in _MEMBER_HANDLERS:
            yield from _MEMBER_HANDLERS[name](self.evaluator, member)
        if name in _LAST_WORDS:
            yield from self._global(member)

    def _global(self, node: Node) -> Iterator[Found]:
        is_redefined = node.type in MEMBERS and is_target(node) and member_name(node) != "cookie"
        if is_redefined or member_name(node.parent) == "prototype":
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


def scan(
    scripts: list[Script], document: Document, scan_markup: strings.MarkupScanner, imports: ImportMap | None = None
) -> list[tuple[Script, Found]]:
    """What the scripts of one page load and use. They are read together, since they share globals."""
    has_object = bool(scripts) and any(element.tag == "object" for element in document.elements)
    while True:
        reader = _Scan(Evaluator(scripts, document, imports), scan_markup, has_object)
        try:
            return [(script, found) for script in scripts for found in dict.fromkeys(reader.script(script))]
        except Misread as misread:
            misread.script.parse_whole()
