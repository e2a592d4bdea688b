"""Reads back what a folded page carries."""

import json
from base64 import b64decode
from contextlib import suppress

from ..folded import FILE_TYPE, HELPER, Embedded, url_of
from ..source import Source
from .document import Document, Element


def read_embedded(document: Document) -> Embedded:
    scripts = [element for element in document.elements if element.tag == "script"]
    blocks = {element.get("data-file"): element for element in scripts if element.get("type") == FILE_TYPE}
    code = {key: (role, _decoded(block)) for key, block in blocks.items() if (role := block.get("data-role"))}
    for helper in (element for element in scripts if HELPER in element.attributes):
        with suppress(ValueError, KeyError, TypeError):
            settings = json.loads(helper.get(HELPER))
            keys = frozenset([*blocks, *map(str, settings["modules"])])
            base, parts = url_of(str(settings["base"])), frozenset(map(str, settings["helpers"]))
            return Embedded(base, parts, keys, code, str(settings.get("assetBase", "")))
    return Embedded(keys=frozenset(blocks), code=code)


def _decoded(block: Element) -> Source:
    try:
        if block.get("data-encoding") == "json":
            return Source.standing_for(str(json.loads(block.text.data)).encode(errors="replace"), block.span)
        if block.get("data-encoding") == "base64":
            return Source.standing_for(b64decode(block.text.data).decode(errors="replace").encode(), block.span)
    except ValueError:
        pass
    return block.text
