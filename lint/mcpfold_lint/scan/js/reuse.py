"""Remembers the last few scans of scripts, so that an edit of a watched page's styles or text does not repeat one."""

from collections import deque
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ...loads import Found, Load
from ...source import Source, Span
from ..document import Document
from ..import_map import ImportMap
from .tree import Script

Scanned = list[tuple[Script, Found]]
_WORTH_REMEMBERING = 20_000


class _Memory(NamedTuple):
    inputs: object
    sources: list[Source]
    """Copies of the scripts' sources that lead back to nothing, so that no old build is kept alive."""
    found: list[tuple[int, Found]]
    """Each with the index of its script."""


_recent: deque[_Memory] = deque(maxlen=4)


def _inputs(scripts: list[Script], document: Document, imports: ImportMap) -> object:
    """All that a scan of scripts reads. A selector can ask for any element's tag, attributes and place in the tree."""
    code = [(each.data, each.is_module, each.url, each.role, each.owner_tag, each.is_whole) for each in scripts]
    positions = {element.node.mem_id: position for position, element in enumerate(document.elements)}
    parents = [element.node.parent and positions.get(element.node.parent.mem_id) for element in document.elements]
    markup = [(element.tag, element.attributes, element.node.attributes) for element in document.elements]
    texts = [element.text.data for element in document.elements if element.tag == "script"]
    return code, markup, parents, texts, imports.scopes


def _moved(found: list[tuple[int, Found]], sources: dict[Source, Source]) -> list[tuple[int, Found]]:
    """The same findings, at the same offsets of other sources."""

    @cache
    def move(span: Span) -> Span:
        if span.source.trace is None or span.source in sources:
            return span._replace(source=sources[span.source])
        # A place in the value of a string stays in that text, by which a site is told from its neighbours.
        origin = move(span.source.trace(span.start, span.end))
        return span._replace(source=Source(span.source.path, span.source.data, lambda start, end: origin))

    def moved(each: Found) -> Found:
        if isinstance(each, Load) and each.spelt_at:
            each = each._replace(spelt_at=move(each.spelt_at))
        return each._replace(span=move(each.span))

    return [(index, moved(each)) for index, each in found]


def remembered(scripts: list[Script], document: Document, imports: ImportMap, scan: Callable[[], Scanned]) -> Scanned:
    """What `scan` gives, which is called only if the scripts, or what they can see of the page, have changed."""
    if sum(len(script.data) for script in scripts) < _WORTH_REMEMBERING:
        return scan()
    inputs, sources = _inputs(scripts, document, imports), [script.source for script in scripts]
    if memory := next((each for each in list(_recent) if each.inputs == inputs), None):
        to_present = dict(zip(memory.sources, sources, strict=True))
        return [(scripts[index], found) for index, found in _moved(memory.found, to_present)]
    scanned = scan()
    copies = {source: Source(source.path, source.data) for source in sources}
    indices = {script: index for index, script in enumerate(scripts)}
    kept = _moved([(indices[script], found) for script, found in scanned], copies)
    _recent.append(_Memory(inputs, list(copies.values()), kept))
    return scanned
