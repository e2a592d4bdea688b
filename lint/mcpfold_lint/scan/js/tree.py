"""A syntax tree that is parsed only where it is looked at.

A large script is cut into pieces along its outline (see `levels`). A piece is parsed with the blocks
inside it emptied, and each of those is parsed in turn when something asks for its children.
Callers see one ordinary tree.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import TypeVar

import tree_sitter
import tree_sitter_javascript

from ...source import Source, Span
from .levels import Level, Stretch
from .outline import Block, outline

T = TypeVar("T")
PARSED_WHOLE_BELOW = 20_000
_FEW_BYTES = 3_000
# Browsers allow a NUL in a string and a malformed escape in a tagged template. tree-sitter does not.
_ILLEGIBLE = rb"\0|(?<=\\)(?:u(?![\da-fA-F]{4}|\{[\da-fA-F]+\})|x(?![\da-fA-F]{2}))"
# What makes the inside of each kind of block a program of its own.
_WRAPPERS = {
    "class_body": (b"(class{", b"})"),
    "object": (b"({", b"})"),
    "switch_body": (b"switch(0){", b"}"),
    "object_pattern": (b"let{", b"}=0"),
    "named_imports": (b"import{", b'}from""'),
    "export_clause": (b"export{", b"}"),
}
_LANGUAGE = tree_sitter.Language(tree_sitter_javascript.language())


def _parse(text: bytes) -> tree_sitter.Node:
    root = tree_sitter.Parser(_LANGUAGE).parse(text).root_node
    if root.has_error and (legible := re.sub(_ILLEGIBLE, lambda found: b"_" * len(found[0]), text)) != text:
        return tree_sitter.Parser(_LANGUAGE).parse(legible).root_node
    return root


# An edit leaves most pieces of a bundle as they were, so the next build of a watched page finds them here.
# A tree takes many times the memory of its text, so only a few long ones are kept.
_parse_short, _parse_long = lru_cache(maxsize=2048)(_parse), lru_cache(maxsize=32)(_parse)


class Misread(Exception):
    """The outline and the parser disagree, so the script has to be parsed whole."""

    def __init__(self, script: "Script") -> None:
        self.script = script


@dataclass(frozen=True, eq=False)
class Piece:
    """A stretch of a block's content, parsed."""

    script: "Script"
    stretch: Stretch
    root: tree_sitter.Node
    """The parsed node that stands for the block."""
    _shift: int
    """The length of what was put before the stretch to make it parse."""
    _emptied: dict[int, Block]
    _nodes: dict[int, "Node"] = field(default_factory=dict)

    @classmethod
    def parse(cls, holder: "Node", stretch: Stretch) -> "Piece":
        prefix, suffix = _WRAPPERS.get(holder.type, (b"", b""))
        text = prefix + stretch.skeleton + suffix
        parse = _parse if holder.script.is_whole else _parse_short if len(text) < _FEW_BYTES else _parse_long
        root = parse(text)
        if root.has_error and not holder.script.is_whole:
            raise Misread(holder.script)
        brace = root.descendant_for_byte_range(len(prefix) - 1, len(prefix)) if prefix else None
        emptied = {block.start: block for block in stretch.blocks}
        return cls(holder.script, stretch, brace.parent if brace and brace.parent else root, len(prefix), emptied)

    def local(self, real: int) -> int:
        return self.stretch.local(real) + self._shift

    def wrap(self, raw: tree_sitter.Node, parent: "Node") -> "Node":
        node = self._nodes.get(raw.id)
        if node is None:
            start, end = raw.byte_range
            real_start, real_end = self.stretch.real(start - self._shift), self.stretch.real(end - 1 - self._shift) + 1
            node = self._nodes[raw.id] = Node(self.script, raw.type, real_start, real_end, parent, self, raw)
            # The node of a block takes in a comment that follows it, so it is known by its first token.
            if real_start in self._emptied and (first := raw.child(0)) and first.type == "{":
                if node.type != "statement_block" and node.type not in _WRAPPERS:
                    raise Misread(self.script)
                node.block = self._emptied[real_start]
        return node

    def children(self, raw: tree_sitter.Node, parent: "Node") -> list["Node"]:
        return [self.wrap(child, parent) for child in raw.named_children if not child.is_extra]


class Node:
    """A named syntax node. There is one object per node, so identity compares them."""

    __slots__ = ("_level", "_pieces", "block", "end", "parent", "piece", "raw", "script", "start", "type")

    def __init__(
        self,
        script: "Script",
        type: str,
        start: int,
        end: int,
        parent: "Node | None" = None,
        piece: Piece | None = None,
        raw: tree_sitter.Node | None = None,
    ) -> None:
        self.script = script
        self.type = type
        self.start = start
        self.end = end
        self.parent = parent or self
        """The program is its own parent."""
        self.piece = piece
        self.raw = raw
        self.block: Block | None = None
        self._level: Level | None = None
        self._pieces: dict[Stretch, Piece] = {}

    @property
    def text(self) -> str:
        return self.script.data[self.start : self.end].decode(errors="replace")

    @property
    def span(self) -> Span:
        return Span(self.script.source, self.start, self.end)

    @property
    def operator(self) -> str:
        raw = self.raw and self.raw.child_by_field_name("operator")
        return raw.type if raw else ""

    def contains(self, other: "Node") -> bool:
        return self.script is other.script and self.start <= other.start and other.end <= self.end

    def field(self, name: str) -> "Node | None":
        raw = self.raw and self.raw.child_by_field_name(name)
        return self.piece.wrap(raw, self) if raw and self.piece else None

    def __getitem__(self, name: str) -> "Node":
        """A field that valid code always has. In broken code, a node that means nothing."""
        return self.field(name) or Node(self.script, "ERROR", self.start, self.start, self)

    @property
    def children(self) -> list["Node"]:
        if self.block:
            return [child for piece in map(self.parsed, self.level) for child in piece.children(piece.root, self)]
        return self.piece.children(self.raw, self) if self.raw and self.piece else []

    def children_that_may_start(self, words: tuple[str, ...]) -> list["Node"]:
        """The children that start with one of the words, and maybe others. The rest need not be parsed."""
        if not self.block or len(self.level.whole.skeleton) < _FEW_BYTES:
            return self.children
        whole = self.level.whole
        places = sorted(whole.real(at) for word in words for at in whole.words.find(word))
        return list(dict.fromkeys(filter(None, map(self.child_at, places))))

    @property
    def level(self) -> Level:
        """Of a node with a `block`."""
        if self._level is None:
            assert self.block is not None
            script, start, end = self.script, self.block.start + 1, self.block.end - 1
            whole = Stretch(script.data, start, end, script.blocks_in(self.block))
            self._level = Level(whole, is_divided=not script.is_whole and self.type not in _WRAPPERS)
        return self._level

    def parsed(self, stretch: Stretch) -> Piece:
        if stretch not in self._pieces:
            self._pieces[stretch] = Piece.parse(self, stretch)
        return self._pieces[stretch]

    def child_at(self, offset: int) -> "Node | None":
        if self.block and offset < self.block.end:
            if offset in (self.block.start, self.block.end - 1):
                return None
            piece: Piece | None = self.parsed(self.level.stretch_at(offset))
            raw = piece.root if piece else None
        else:
            piece, raw = self.piece, self.raw
        if piece is None or raw is None:
            return None
        local = piece.local(offset)
        child = raw.first_named_child_for_byte(local)
        return piece.wrap(child, self) if child and child.start_byte <= local else None


class Role(Enum):
    """How a script comes to run."""

    PAGE = auto()
    WORKER = auto()
    HANDLER = auto()
    """The code of an `on...` attribute. It is a function's body, so it may `return`."""
    LINK = auto()
    """The code of a `javascript:` URL."""
    BABEL = auto()
    """JSX or TypeScript that Babel compiles in the page."""


class Script:
    """One script of a page. `url` is where it was served from, if it had an address of its own."""

    def __init__(
        self, source: Source, is_module: bool = False, url: str = "", role: Role = Role.PAGE, owner_tag: str = ""
    ) -> None:
        self.source = source
        self.data = source.data
        self.is_module = is_module
        self.url = url
        self.role = role
        self.owner_tag = owner_tag
        """For a handler, the tag of the element that has it."""
        self.is_whole = len(self.data) < PARSED_WHOLE_BELOW
        self._last: Node | None = None

    def parse_whole(self) -> None:
        self.is_whole = True
        self._last = None
        for name in ("root", "_live", "code"):
            self.__dict__.pop(name, None)

    @cached_property
    def root(self) -> Node:
        root = Node(self, "program", 0, len(self.data))
        found = None if self.is_whole else outline(self.source, 0, len(self.data))
        self.is_whole = found is None
        blocks, self._inert = found or ([], [])
        root.block = Block(-1, len(self.data) + 1, blocks)
        return root

    def blocks_in(self, block: Block) -> list[Block]:
        if block.children is not None:
            return block.children
        if found := outline(self.source, block.start + 1, block.end - 1):
            return found.blocks
        raise Misread(self)

    @property
    def inert(self) -> list[tuple[int, int]]:
        """The insides of its long strings and of its large literals of pure data."""
        return self._inert if self.root else []

    @cached_property
    def _live(self) -> Stretch:
        return Stretch(self.data, 0, len(self.data), [Block(start - 1, end + 1, None) for start, end in self.inert])

    @cached_property
    def code(self) -> Source:
        """The script with its long strings and its literals of pure data emptied. No name is used in those."""
        live = self._live
        return Source("", live.skeleton, lambda start, end: self.source.span(live.real(start), live.real(end)))

    def mentions(self, word: str, followed_by: bytes, start: int, end: int) -> Iterator[int]:
        """Where a word stands before text that matches an RE2 pattern. Strings and comments may be among them."""
        live = self._live
        found = live.words.find(word, live.local(start), live.local(end - 1) + 1, followed_by)
        return map(live.real, found)

    def node_at(self, offset: int) -> Node:
        """The innermost named node. The search starts from the last answer, so nearby ones are cheap."""
        node = self._last or self.root
        while node.parent is not node and not node.start <= offset < node.end:
            node = node.parent
        while child := node.child_at(offset):
            node = child
        self._last = node
        return node

    def read(self, reader: Callable[[], T]) -> T:
        """Run something that walks the tree, again on a whole parse if the outline proves wrong."""
        try:
            return reader()
        except Misread:
            self.parse_whole()
            return reader()

    def syntax_error(self) -> Span | None:
        """The first place that does not parse, in a script that is parsed whole."""
        raw = self.root.parsed(self.root.level.whole).root if self.is_whole else None
        if raw is None or not raw.has_error:
            return None
        while not raw.is_error and (broken := next((c for c in raw.children if c.has_error), None)):
            raw = broken
        return self.source.span(*raw.byte_range)


ScriptCache = dict[Source, Script]
"""Lets one parse serve the bundler and the scanner."""
