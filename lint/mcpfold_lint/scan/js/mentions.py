"""Finds where else a variable or a property is mentioned.

The text is searched, and the code around each match is parsed to see whether it means the same thing. A bundle has
thousands of matches for a name such as `e` or `get`, so the nearest are tried first and the search gives up after
some have proved unrelated. Code that belongs together stands together, whatever else the bundle holds.
"""

import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from ...search import GAP
from .scopes import Binding, Scopes
from .syntax import MEMBERS, NAMES, WINDOW_NAMES, unwrap
from .tree import Node, Script

# What may follow a mention, in the syntax that `re` and RE2 share.
ANYTHING = b""
WRITTEN = rb"""["'`\]]{0,2}%b(?:\+|\|\||&&|\?\?)?=[^=>]""" % GAP
CALLED = rb"""["'`\]]{0,2}%b(?:\?\.)?\(|\.(?:call|bind|apply)\(""" % GAP
_GIVEN_A_URL = rb"""\s*(?:=|\((?:[\w$]{1,20},)?)\s*["'`](?:https?:|wss?:|data:|\.?/)"""

_MOST_MENTIONS, _MOST_WRITES_OF_A_PROPERTY, _LAST_WRITES = 2_500, 24, 4
# Up to this many places are listed and sorted. More are sought only as far out as they are needed.
_FEW = 64
# A miss is a match that proves to mean something else. Short names are reused everywhere, and long ones are not.
_MISSES, _MISSES_OF_A_LONG_VARIABLE, _MISSES_FOR_EACH_OWNER = 24, 500, 4
_LONGEST_MINIFIED_NAME = 3
_FIRST_WINDOW = 4_096
_ON_THE_WINDOW = tuple(f"{name}{dot}".encode() for name in (*WINDOW_NAMES, ")") for dot in (".", "?."))
_OWNER = re.compile(rb"""([\w$]*[)\]]?)\s*(?:\??\.\s*|\[["'`]|\*/\s*)\Z""")


class Mentions(NamedTuple):
    nodes: list[Node]
    complete: bool


def _outwards(script: Script, name: str, followed_by: bytes, start: int, end: int, centre: int) -> Iterator[int]:
    """The places of a word, by their distance from `centre`."""

    def backwards() -> Iterator[int]:
        high, width = centre, _FIRST_WINDOW
        while high > start:
            low = max(start, high - width)
            # A match may begin in this window and end in the next.
            found = script.mentions(name, followed_by, low, min(end, high + 200))
            yield from reversed([at for at in found if at < high])
            high, width = low, width * 4

    return heapq.merge(script.mentions(name, followed_by, centre, end), backwards(), key=lambda at: abs(at - centre))


def _owner_before(script: Script, at: int) -> bytes | None:
    """If the word at an offset may be a property, the last word of the expression that has it."""
    before = script.data[max(0, at - 32) : at]
    if before.rstrip()[-1:] not in (b".", b'"', b"'", b"`", b"/") or before.endswith(b"..."):
        return None
    owner = _OWNER.search(before)
    return owner[1] if owner else None


def _member_named_by(node: Node) -> Node | None:
    key = node.parent if node.type == "string_fragment" else node
    is_key = key.type not in NAMES and key.parent.type in MEMBERS and key.parent["object"] is not key
    return key.parent if is_key else None


def _member_of_the_window(node: Node) -> Node | None:
    member = _member_named_by(node)
    return member if member and unwrap(member["object"]).text in WINDOW_NAMES else None


class Search:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self._references: dict[tuple[Binding, bytes, int], Mentions] = {}
        self._scripts: dict[tuple[str, bytes], list[Script]] = {}
        self._first_places: dict[tuple[Script, str, bytes, int, int], list[int]] = {}

    def _first(self, script: Script, name: str, followed_by: bytes, start: int, end: int) -> list[int]:
        """All the places of a word if they are few, or else enough to show that they are not."""
        key = (script, name, followed_by, start, end)
        if key not in self._first_places:
            self._first_places[key] = list(islice(script.mentions(name, followed_by, start, end), _FEW + 1))
        return self._first_places[key]

    def _scripts_with(self, name: str, followed_by: bytes) -> list[Script]:
        if (name, followed_by) not in self._scripts:
            scripts = self.scopes.scripts_that_may_spell(name)
            matching = [each for each in scripts if self._first(each, name, followed_by, 0, len(each.data))]
            self._scripts[name, followed_by] = matching
        return self._scripts[name, followed_by]

    def places(
        self, name: str, followed_by: bytes, near: Node | None = None, within: Node | None = None
    ) -> Iterator[tuple[Script, int]]:
        """Where the text spells a name: in the script of `near` from there outwards, then in the others."""
        home = [near.script] if near else []
        others = () if within else (script for script in self._scripts_with(name, followed_by) if script not in home)
        for script in chain(home, others):
            start, end = (within.start, within.end) if within else (0, len(script.data))
            centre = max(start, near.start) if near and script in home else start
            first = self._first(script, name, followed_by, start, end)
            if len(first) <= _FEW:
                found = iter(sorted(first, key=lambda at: abs(at - centre)))
            else:
                found = _outwards(script, name, followed_by, start, end, centre)
            yield from ((script, at) for at in found)

    def references(self, binding: Binding, followed_by: bytes = ANYTHING, most: int = _MOST_MENTIONS) -> Mentions:
        """The mentions of a variable, other than its declarations. For a global, `window.name` counts."""
        key = (binding, followed_by, most)
        if key not in self._references:
            self._references[key] = _urls_too(lambda after: self._variable(binding, after, most), followed_by)
        return self._references[key]

    def _variable(self, binding: Binding, followed_by: bytes, most: int) -> Mentions:
        near = binding.declarations[0] if binding.declarations else None
        declarations = set(binding.declarations)
        misses_left = _MISSES if len(binding.name) <= _LONGEST_MINIFIED_NAME else _MISSES_OF_A_LONG_VARIABLE
        nodes: list[Node] = []
        shadowed: Node | None = None
        for script, at in self.places(binding.name, followed_by, near, binding.scope):
            is_dotted = script.data.endswith(b".", 0, at) and not script.data.endswith(b"...", 0, at)
            if is_dotted and (binding.scope or not script.data.endswith(_ON_THE_WINDOW, 0, at)):
                continue
            if shadowed and shadowed.script is script and shadowed.start <= at < shadowed.end:
                continue
            node = script.node_at(at)
            if node.type in NAMES and node not in declarations and node.text == binding.name:
                if (meant := self.scopes.binding(node)) is binding:
                    nodes.append(node)
                else:
                    shadowed, misses_left = meant.scope, misses_left - 1
            elif not binding.scope and (member := _member_of_the_window(node)):
                nodes.append(member)
            if misses_left < 0 or len(nodes) > most:
                return Mentions(nodes, False)
        return Mentions(nodes, True)

    def written_before(self, use: Node) -> list[Node]:
        """The last few places before a use of a variable, in the same script, that give it a value."""
        script, binding = use.script, self.scopes.binding(use)
        places = islice(_outwards(script, binding.name, WRITTEN, 0, use.start, use.start), _LAST_WRITES)
        nodes = (script.node_at(at) for at in sorted(places))
        return [node for node in nodes if node.type in NAMES and self.scopes.binding(node) is binding]

    def properties(self, name: str, followed_by: bytes, near: Node, is_wanted: Callable[[Node], bool]) -> Mentions:
        """Each `x.name` or `x["name"]` that is wanted."""
        return _urls_too(lambda after: self._property(name, after, near, is_wanted), followed_by)

    def _property(self, name: str, followed_by: bytes, near: Node, is_wanted: Callable[[Node], bool]) -> Mentions:
        nodes: list[Node] = []
        misses: Counter[bytes] = Counter()
        counted_misses = 0
        complete = True
        most = _MOST_WRITES_OF_A_PROPERTY if followed_by == WRITTEN else _MOST_MENTIONS
        for count, (script, at) in enumerate(self.places(name, followed_by, near)):
            if counted_misses > _MISSES or count > _MOST_MENTIONS or len(nodes) > most:
                return Mentions(nodes, False)
            if (owner := _owner_before(script, at)) is None:
                continue
            # When `map.get` keeps proving unrelated, the rest of its kind make way for `api.get`.
            if misses[owner] >= _MISSES_FOR_EACH_OWNER and count > _MISSES:
                complete = False
            elif member := _member_named_by(script.node_at(at)):
                if is_wanted(member):
                    nodes.append(member)
                else:
                    misses[owner] += 1
                    counted_misses += misses[owner] <= _MISSES_FOR_EACH_OWNER
        # A call that seems unrelated may only be one that could not be followed.
        return Mentions(nodes, complete and not (misses and followed_by == CALLED))

    def nearest_properties(self, name: str, near: Node) -> Mentions:
        """The nearest few of each `x.name`, whatever `x` is."""
        places = islice(self.places(name, ANYTHING, near), _MOST_MENTIONS)
        nodes = (script.node_at(at) for script, at in places if _owner_before(script, at) is not None)
        return Mentions(list(islice(filter(None, map(_member_named_by, nodes)), _MISSES)), False)


def _urls_too(search: Callable[[bytes], Mentions], followed_by: bytes) -> Mentions:
    """After a search that gave up, the mentions that are given a URL are sought on their own, however far away."""
    nodes, complete = search(followed_by)
    if not complete and followed_by in (ANYTHING, WRITTEN, CALLED):
        nodes = list(dict.fromkeys([*nodes, *search(_GIVEN_A_URL).nodes]))
    return Mentions(sorted(nodes, key=lambda node: node.start), complete)
