"""Fills in `%NAME%` in a page, as Vite does. A value stays text wherever its slot stands."""

import html
import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from mcpfold_lint.scan.attributes import script_type
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.html import handlers
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.source import Source, Span

from ..site.files import File

_ALWAYS_DEFINED = {"BASE_URL": "/", "MODE": "production", "DEV": False, "PROD": True, "SSR": False}
Speller = Callable[[object], str]


def read_document(file: File, defines: Mapping[str, object]) -> Document:
    document = Document.decode(file.label, file.data)
    values = _ALWAYS_DEFINED | {name.removeprefix("import.meta.env."): value for name, value in defines.items()}
    slots = re.compile(f"%({'|'.join(map(_name_pattern, filter(None, values)))})%".encode(errors="replace"))
    if not slots.search(document.source.data):
        return document
    spellers = dict(_spellers(document, slots))
    edits = [
        (*slot.span(), spell(values[slot[1].decode()]).encode(errors="replace"))
        for slot in slots.finditer(document.source.data)
        if (spell := spellers.get(slot.start(), _in_markup))
    ]
    return Document(document.source.edited(edits))


def _name_pattern(name: str) -> str:
    """In `%C3%A9%20`, neither C3 nor A9 is a name: each is a byte of one character in UTF-8."""
    if re.fullmatch(r"[0-9A-Fa-f]{2}", name):
        return f"(?<!%[89A-Fa-f][0-9A-Fa-f]%){name}(?!%[89ABab][0-9A-Fa-f])"
    return re.escape(name)


def _spellers(document: Document, slots: re.Pattern[bytes]) -> Iterator[tuple[int, Speller | None]]:
    """How to write a value at each slot that is not in plain markup, by its offset."""
    for element in document.elements:
        if element.tag in ("script", "style") and slots.search(element.text.data):
            start = element.written.start_tag.end
            text = document.source.span(start, start + len(element.text.data))
            kind = script_type(element.attributes)
            if element.tag == "script" and kind in ("classic", "module", "nomodule", "text/babel"):
                yield from _in_code(text, slots)
            elif element.tag == "style" or "json" in kind or kind == "importmap":
                spell = _in_css if element.tag == "style" else _in_string
                yield from ((slot.start(), spell) for slot in slots.finditer(text.source.data, start, text.end))
        for name, code in handlers(element):
            if slots.search(code.data) and name != "href":
                found = _in_code(element.written.values[name], slots)
                yield from ((at, spell and partial(_in_attribute, spell)) for at, spell in found)


def _in_code(code: Span, slots: re.Pattern[bytes]) -> list[tuple[int, Speller | None]]:
    """Each slot is parsed as a name. It is a whole value, part of a string, or none: `a%MODE%b` is arithmetic."""
    script = Script(Source("", slots.sub(lambda slot: b"_" * len(slot[0]), code.data)))
    script.parse_whole()
    found: list[tuple[int, Speller | None]] = []
    for slot in slots.finditer(code.data):
        node = script.node_at(slot.start())
        is_text = node.type in ("string_fragment", "template_string", "comment", "regex_pattern", "jsx_text")
        is_value = (node.start, node.end) == slot.span()
        found.append((code.start + slot.start(), _in_string if is_text else _as_literal if is_value else None))
    return found


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _in_markup(value: object) -> str:
    return html.escape(_text(value))


def _in_attribute(spell: Speller, value: object) -> str:
    return html.escape(spell(value))


def _in_css(value: object) -> str:
    return _text(value).replace("<", "\\3c ")


def _in_string(value: object) -> str:
    """Safe between any of JavaScript's three quotes, in JSON and in a comment."""
    return re.sub(r"[<'`$*]", lambda char: f"\\u{ord(char[0]):04x}", json.dumps(_text(value), ensure_ascii=False)[1:-1])


def _as_literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("<", "\\u003c")
