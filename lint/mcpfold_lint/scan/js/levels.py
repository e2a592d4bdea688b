"""One level of a script: the text of a block, with the blocks inside it emptied to `{}`.

That text is valid code, and far shorter than the block. Where a declaration follows an emptied block, a new statement
must start, so the level can be divided there into stretches that parse on their own.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from ...search import GAP, Words
from .outline import Block

_GAP = b"(?>%b)" % GAP
_STATEMENT_BOUNDARY = re.compile(rb"(?:\)*;)?\s*(?=(?:function|class|var|let|const|async function)[\s*{\[])")
_BEFORE_A_DECLARED_NAME = (b" ", b"\t", b"\n", b"\r", b",", b"{", b"[", b":", b"*", b"/", b"...")
_AFTER_A_DECLARED_NAME = rb"[\s,;}\]({/]|=[^=>]|$"
_FUNCTION_HEAD = re.compile(rb"function[\s*]*[\w$]*\s*\([^()]*\)\s*")
# The pattern may be one item of an array's, so the rest of that may come first.
_AFTER_A_PATTERN = re.compile(
    rb"%b(?:(?:,(?>%b[^;\]]){0,40}+%b)?\]%b)*(?:=[^=>]|from\b|of\b|in\b)" % (_GAP, _GAP, _GAP, _GAP)
)


def _may_declare_outside(data: bytes, block: Block) -> bool:
    """Whether a block may declare a name in the scope around it.

    A destructuring pattern and an import list do, and so does a statement's body that has a `var`.
    """
    if _AFTER_A_PATTERN.match(data, block.end):
        return True
    is_expression = data.endswith((b"=>", b"=", b",", b"(", b"[", b"=> ", b"= "), 0, block.start)
    if is_expression:
        return False
    head = data.rfind(b"function", max(0, block.start - 120), block.start)
    is_function = head >= 0 and _FUNCTION_HEAD.fullmatch(data, head, block.start)
    return not is_function and data.find(b"var", block.start, block.end) >= 0


@dataclass(frozen=True, eq=False)
class Stretch:
    """A range of a script, less the insides of some blocks. What is left is its skeleton."""

    data: bytes
    start: int
    end: int
    blocks: list[Block]

    @cached_property
    def _kept(self) -> tuple[list[int], list[int], list[int]]:
        """For each range that is kept: its start, its end, and its start in the skeleton."""
        starts = [self.start, *[block.end - 1 for block in self.blocks]]
        ends = [*[block.start + 1 for block in self.blocks], self.end]
        return starts, ends, list(accumulate(map(int.__sub__, ends[:-1], starts), initial=0))

    @cached_property
    def skeleton(self) -> bytes:
        starts, ends, _ = self._kept
        return b"".join([self.data[start:end] for start, end in zip(starts, ends, strict=True)])

    @cached_property
    def words(self) -> Words:
        return Words(self.skeleton)

    def real(self, local: int) -> int:
        """From an offset in the skeleton to one in the script."""
        starts, _, local_starts = self._kept
        index = bisect_right(local_starts, local) - 1
        return starts[index] + local - local_starts[index]

    def local(self, real: int) -> int:
        """From an offset in the script to one in the skeleton. One in an emptied block gives its opening brace."""
        starts, ends, local_starts = self._kept
        index = bisect_right(starts, real) - 1
        return local_starts[index] + min(real, ends[index] - 1) - starts[index]


@dataclass(eq=False)
class Level:
    """A bundle's top level has thousands of stretches, so each is worked out only when it is asked for."""

    whole: Stretch
    is_divided: bool
    _stretches: list[Stretch] = field(default_factory=list)

    def stretch_at(self, offset: int) -> Stretch:
        if not self.is_divided:
            return self.whole
        index = bisect_right(self._stretches, offset, key=lambda stretch: stretch.start)
        if index and offset < self._stretches[index - 1].end:
            return self._stretches[index - 1]
        self._stretches.insert(index, self._between_boundaries(offset))
        return self._stretches[index]

    def __iter__(self) -> Iterator[Stretch]:
        offset = self.whole.start
        while offset < self.whole.end:
            yield (stretch := self.stretch_at(offset))
            offset = stretch.end

    def _boundary_after(self, index: int) -> int | None:
        """Where a statement starts straight after the block of this index, if one is sure to."""
        blocks = self.whole.blocks
        if not 0 <= index < len(blocks):
            return self.whole.start if index < 0 else self.whole.end
        found = _STATEMENT_BOUNDARY.match(self.whole.data, blocks[index].end)
        return found.end() if found else None

    def _between_boundaries(self, offset: int) -> Stretch:
        blocks = self.whole.blocks
        before = bisect_right(blocks, offset, key=lambda block: block.end) - 1
        while (start := self._boundary_after(before)) is None or start > offset:
            before -= 1
        last = before + 1
        while (end := self._boundary_after(last)) is None or (end <= offset and last < len(blocks)):
            last += 1
        return Stretch(self.whole.data, start, end, blocks[before + 1 : last + 1])

    @cached_property
    def _declaring(self) -> Stretch:
        """The level with only those blocks emptied that can declare nothing in it."""
        data, start, end = self.whole.data, self.whole.start, self.whole.end
        closed = [block for block in self.whole.blocks if not _may_declare_outside(data, block)]
        return self.whole if len(closed) == len(self.whole.blocks) else Stretch(data, start, end, closed)

    def places_that_may_declare(self, name: str) -> Iterator[int]:
        text = self._declaring
        for at in text.words.find(name, followed_by=_AFTER_A_DECLARED_NAME):
            if text.skeleton.endswith(_BEFORE_A_DECLARED_NAME, 0, at):
                yield text.real(at)
