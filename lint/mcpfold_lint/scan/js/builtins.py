"""What the browser's own functions and objects give, as far as that bears on a URL."""

import re
from urllib.parse import quote

from ... import search, urls
from ...loads import HOLE
from ...source import Source
from . import dom
from .evaluation import Evaluation
from .syntax import MEMBERS, WINDOW_NAMES, arguments, literal, member_name, unwrap
from .tree import Node, Script
from .values import UNKNOWN, Frame, Is, Value, Values, as_text, concatenate, text, union

_WINDOW_NAMES = (*WINDOW_NAMES, "global")
GLOBAL_NAMES = frozenset(
    {*_WINDOW_NAMES, "document", "navigator", "location", "history", "console", "undefined", "Math", "JSON", "Date"}
    | {"Object", "Array", "String", "Number", "Promise", "Symbol", "Error", "Map", "Set", "WeakMap", "Reflect"}
    | {"URL", "Request", "Blob", "Image", "Audio", "FontFace", "XMLHttpRequest", "WebSocket", "EventSource"}
    | {"fetch", "Worker", "SharedWorker", "WebTransport", "WebAssembly", "Function", "eval", "importScripts"}
    | {"setTimeout", "setInterval", "alert", "confirm", "prompt", "open", "encodeURI", "encodeURIComponent"}
    | {"localStorage", "sessionStorage", "indexedDB"}
)
_PAGE = f"{urls.OWN_ORIGIN}/"
_KNOWN_TEXTS = {
    "location.origin": urls.OWN_ORIGIN,
    "location.host": urls.OWN_HOST,
    "location.hostname": urls.OWN_HOST,
    "location.protocol": "https:",
    "location.href": _PAGE + HOLE,
    "document.baseURI": _PAGE + HOLE,
}
_PASSES_ITS_ARGUMENT = (
    *("Object.freeze", "Object.seal", "Object.defineProperty", "Object.getPrototypeOf", "Object.values"),
    *("Array.from", "Promise.resolve", "Request", "Set"),
)
_LONGEST_JSON = 50_000
_SAME_TEXT = ("toString", "trim", "trimStart", "trimEnd", "valueOf", "normalize", "toLowerCase")
_LISTS = (Is.ARRAY, Is.MAPPED, Is.ELEMENTS, Is.ENTRIES)
_PICKS_AN_ITEM = ("find", "at", "item", "namedItem")
_SAME_ITEMS = ("filter", "slice", "sort", "reverse", "flat", "toSorted")


def global_value(path: str) -> Values:
    if path in _KNOWN_TEXTS:
        return text(_KNOWN_TEXTS[path])
    return (Value(Is.GLOBAL, "" if path in _WINDOW_NAMES else path),)


def member(owner: Value, name: str) -> Values:
    if element := dom.member(owner, name):
        return (element,)
    if url := dom.first_url(owner, name):
        return union([text(url), UNKNOWN])
    if owner.kind is Is.GLOBAL:
        if owner.text == "import.meta" and name == "url" and owner.node:
            return text(owner.node.script.url or _PAGE)
        if owner.text == "document" and name in ("location", "defaultView"):
            return global_value("location" if name == "location" else "window")
        return global_value(f"{owner.text}.{name}")
    if owner.kind is Is.URL and name in ("href", "origin", "pathname"):
        target = urls.target(owner.text)
        origin = target and (urls.OWN_ORIGIN if target.is_own else target.word.replace("*", HOLE))
        parts = {"href": owner.text, "origin": origin, "pathname": target and target.path}
        return text(parts[name] or HOLE, owner.node)
    return UNKNOWN


def result(evaluator: Evaluation, path: str, call: Node, frame: Frame | None) -> Values:
    """What calling or constructing a global gives."""
    given = arguments(call)
    if path in ("Image", "Audio"):
        return (Value(Is.ELEMENT, "img" if path == "Image" else "audio", call),)
    if path == "URL.createObjectURL":
        return text(f"blob:{HOLE}", call)
    if given and path in ("URL", "URL.parse"):
        return _new_url(evaluator, given, frame)
    if given and path in _PASSES_ITS_ARGUMENT:
        return evaluator.value(given[0], frame)
    if given and path in ("String", "encodeURI"):
        return evaluator.texts(given[0], frame)
    if given and path == "encodeURIComponent":
        return union(
            text(HOLE.join(quote(part, safe="", errors="replace") for part in value.text.split(HOLE)))
            for value in evaluator.texts(given[0], frame)
        )
    if given and path == "JSON.parse":
        return union(_parsed_json(evaluator, value, call) for value in evaluator.value(given[0], frame))
    if given and path == "Object.entries":
        objects = evaluator.value(given[0], frame)
        return tuple(value._replace(kind=Is.ENTRIES) if value.kind is Is.OBJECT else UNKNOWN[0] for value in objects)
    if given and path == "Object.assign":
        return union(evaluator.value(argument, frame) for argument in given)
    if given and path == "import.meta.resolve":
        return union(_resolved_specifier(evaluator, value, call) for value in evaluator.texts(given[0], frame))
    return (Value(Is.NATIVE, path, call),) if call.type == "new_expression" else UNKNOWN


def _parsed_json(evaluator: Evaluation, written: Value, call: Node) -> Values:
    """JSON is JavaScript, so it is read as a script of its own. All of it is reported at the call."""
    if written.kind is not Is.TEXT or HOLE in written.text or len(written.text) > _LONGEST_JSON:
        return UNKNOWN
    if written.text not in evaluator.parsed_json:
        source = Source.standing_for(f"({written.text})".encode(errors="replace"), call.span)
        evaluator.parsed_json[written.text] = Script(source)
        evaluator.parsed_json[written.text].parse_whole()
    script = evaluator.parsed_json[written.text]
    return UNKNOWN if script.syntax_error() else evaluator.value(script.node_at(0))


def _resolved_specifier(evaluator: Evaluation, specifier: Value, call: Node) -> Values:
    base = call.script.url or _PAGE
    url = evaluator.imports.resolve(specifier.text, base)
    return text((url and urls.join(url, base)) or HOLE, specifier.node)


def _new_url(evaluator: Evaluation, given: list[Node], frame: Frame | None) -> Values:
    bases = evaluator.value(given[1], frame) if len(given) > 1 else text(HOLE)
    if any(base.kind is Is.GLOBAL and base.text == "location" for base in bases):
        bases = text(_PAGE)
    joined = []
    for url in evaluator.texts(given[0], frame):
        for base in as_text(bases):
            known_base = urls.scheme_of(base.text) and urls.target(base.text)
            absolute = urls.join(url.text, base.text if known_base else _PAGE)
            resolved = absolute and (known_base or urls.scheme_of(url.text))
            joined.append((Value(Is.URL, absolute, url.node or base.node),) if absolute and resolved else UNKNOWN)
    return union(joined)


def method_result(evaluator: Evaluation, call: Node, target: Node, frame: Frame | None) -> Values | None:
    """What a built-in method gives; None when the call is not to one."""
    name = member_name(target) if target.type in MEMBERS else None
    if name is None:
        return None
    given = arguments(call)
    if name in ("createElement", "createElementNS") and len(given) == 1 + name.endswith("NS"):
        return union(
            [[Value(Is.ELEMENT, tag.text.lower().strip(HOLE), call) for tag in evaluator.texts(given[-1], frame)]]
        )
    if name in dom.FINDERS and given:
        return union(dom.found(evaluator, name, query.text) for query in evaluator.texts(given[0], frame))
    if name == "getAttribute" and given and (wanted := literal(given[0]) or "").startswith(("data-", "content")):
        elements = (owner.element for owner in evaluator.value(target["object"], frame))
        return tuple((element and dom.attribute(element, wanted)) or UNKNOWN[0] for element in elements)
    if name in ("appendChild", "insertBefore") and given:
        return evaluator.value(given[0], frame)
    if name in ("bind", "cloneNode"):
        return evaluator.value(target["object"], frame) if len(given) < 2 else UNKNOWN
    if name in ("toDataURL",):
        return text(f"data:image/{HOLE}", call)
    if name == "map" and given:
        return (Value(Is.MAPPED, "", call, frame),)
    if name not in (*_SAME_TEXT, *_SAME_ITEMS, "concat", "replace", "replaceAll", "join", *_PICKS_AN_ITEM):
        return None
    owners = evaluator.value(target["object"], frame)
    if all(owner.kind not in (Is.TEXT, Is.URL, *_LISTS) for owner in owners):
        return None
    return union(_method(evaluator, owner, name, given, frame) for owner in owners)


def _method(evaluator: Evaluation, owner: Value, name: str, given: list[Node], frame: Frame | None) -> Values:
    if owner.kind in (Is.TEXT, Is.URL):
        if name in _SAME_TEXT:
            return text(owner.text.lower() if name == "toLowerCase" else owner.text, owner.node)
        if name == "concat":
            return concatenate([(owner,), *(evaluator.value(argument, frame) for argument in given)])
        if name.startswith("replace") and len(given) == 2:
            return _replaced(evaluator, owner, name, given, frame)
    elif owner.kind in _LISTS:
        if name in _SAME_ITEMS:
            return (owner,)
        if name in _PICKS_AN_ITEM:
            return evaluator.items((owner,))
        items = owner.node.children if owner.kind is Is.ARRAY and owner.node else []
        if name == "join" and items and all(item.type != "spread_element" for item in items):
            separator = evaluator.value(given[0], frame) if given else text(",")
            return concatenate([part for item in items for part in (separator, evaluator.value(item, owner.frame))][1:])
    return UNKNOWN


def _replaced(evaluator: Evaluation, subject: Value, method: str, given: list[Node], frame: Frame | None) -> Values:
    sought = unwrap(given[0])
    if sought.type == "regex":
        flags = sought["flags"].text
        regex, count = "(?i)" * ("i" in flags) + sought["pattern"].text, "g" not in flags
    else:
        choices = evaluator.value(sought, frame)
        if len(choices) > 1 or choices[0].kind is not Is.TEXT or HOLE in choices[0].text:
            return UNKNOWN
        regex, count = re.escape(choices[0].text), method == "replace"
    try:
        compiled = search.pattern(regex.encode())
    except ValueError:
        return UNKNOWN
    news = [HOLE if "$" in new.text else new.text for new in evaluator.texts(given[1], frame)]
    if len(subject.text) * (max(map(len, news)) + 1) > 100_000:
        return UNKNOWN
    results = (compiled.sub(new.encode().replace(b"\\", b"\\\\"), subject.text.encode(), count=count) for new in news)
    # Code that turns `https:` into `wss:` has made a URL of its own, which is not the one that was spelt.
    texts = (new.decode(errors="replace") for new in results)
    scheme = urls.scheme_of(subject.text)
    return union(text(new, subject.node if urls.scheme_of(new) == scheme else None) for new in texts)
