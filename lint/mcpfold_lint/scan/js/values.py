"""What an expression may be. An expression evaluates to a tuple of alternatives."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from ...loads import HOLE
from ..document import Element
from .tree import Node

MOST_ALTERNATIVES = 64
LONGEST_TEXT = 1 << 20
_HOLES = re.compile(f"{HOLE}{HOLE}+")


class Is(Enum):
    UNKNOWN = auto()
    NOTHING = auto()
    """null or undefined."""
    UNREACHED = auto()
    """The code does not run with any value that it could have."""
    TEXT = auto()
    SCALAR = auto()
    """A number or a boolean."""
    URL = auto()
    GLOBAL = auto()
    """Reached from the global object; `text` is the path, such as `navigator.sendBeacon`."""
    OBJECT = auto()
    ARRAY = auto()
    MAPPED = auto()
    """The result of the `.map()` call in `node`."""
    FUNCTION = auto()
    CLASS = auto()
    INSTANCE = auto()
    NATIVE = auto()
    """An instance of the built-in class named in `text`."""
    ELEMENT = auto()
    """`text` is the tag, if known."""
    ELEMENTS = auto()
    """A list of elements of the tag in `text`, if known."""
    DATASET = auto()
    ENTRIES = auto()
    """What `Object.entries` gives for the object in `node`."""
    ENTRY = auto()
    """A key and a value; `node` is the value."""
    REST = auto()
    """The arguments of the function in `node`, from the index in `text` on."""
    EVENT = auto()
    """`text` is the tag of the element that listens for it, if known."""


class Frame:
    """One call of a function. Compared by identity, since comparing chains of calls is exponential."""

    def __init__(
        self, function: Node, arguments: list[Node] | None, caller: "Frame | None", outer: "Frame | None"
    ) -> None:
        self.function = function
        self.arguments = arguments
        """None when a spread hides which is which."""
        self.caller = caller
        self.outer = outer
        """The call in which the function was created."""


class Value(NamedTuple):
    kind: Is
    text: str = ""
    node: Node | None = None
    """Where it was written."""
    frame: Frame | None = None
    element: Element | None = None
    """The element of the document that it is, or belongs to."""


Values = tuple[Value, ...]
UNKNOWN: Values = (Value(Is.UNKNOWN),)
UNREACHED: Values = (Value(Is.UNREACHED),)
NOTHING: Values = (Value(Is.NOTHING, "undefined"),)


def text(content: str, node: Node | None = None) -> Values:
    return (Value(Is.TEXT, content, node),)


def union(groups: Iterable[Iterable[Value]]) -> Values:
    values = tuple(dict.fromkeys(value for group in groups for value in group))
    if len(values) > 1 and UNREACHED[0] in values:
        values = tuple(value for value in values if value.kind is not Is.UNREACHED)
    if len(values) <= MOST_ALTERNATIVES:
        return values
    # Many URLs usually share a few origins, and those are all that a policy looks at.
    origins = {"/".join(value.text.split("/", 3)[:3]): value for value in values if value.text.count("/") > 2}
    kept = [value._replace(text=f"{origin}/{HOLE}") for origin, value in origins.items()]
    others = (value for value in values if value.text.count("/") <= 2)
    return (*[*kept, *others][: MOST_ALTERNATIVES - 1], *UNKNOWN)


def as_text(values: Values) -> Values:
    """Each alternative as a string. Null and undefined count only when there is nothing else."""
    present = [value for value in values if value.kind is not Is.NOTHING] or UNKNOWN
    spelled = (Is.TEXT, Is.URL, Is.SCALAR)
    return union([[Value(Is.TEXT, v.text, v.node) if v.kind in spelled else Value(Is.TEXT, HOLE) for v in present]])


def _without_empty_default(start: Values) -> Values:
    """In `(options.base || "") + name`, the base is taken to be set. The other reading is a guess that it is not."""
    if UNKNOWN[0] not in start:
        return start
    return tuple(value for value in start if value.kind is not Is.TEXT or value.text)


def concatenate(parts: Iterable[Values]) -> Values:
    """Every way to pick one alternative from each part, keeping the node of the first that has text."""
    results: list[tuple[list[str], Node | None]] = [([], None)]
    size = 0
    for part in parts:
        if part == UNREACHED:
            return UNREACHED
        choices = as_text(part if size else _without_empty_default(part))
        size += max(len(choice.text) for choice in choices)
        if len(results) * len(choices) > MOST_ALTERNATIVES or size > LONGEST_TEXT:
            choices = text(HOLE)
        if len(choices) > 1:
            results = [([*pieces, c.text], node or c.node) for pieces, node in results for c in choices]
            continue
        for pieces, _ in results:
            pieces.append(choices[0].text)
        if choices[0].node and choices[0].text:
            results = [(pieces, node or choices[0].node) for pieces, node in results]
    return union(text(_HOLES.sub(HOLE, "".join(pieces)), node) for pieces, node in results)
