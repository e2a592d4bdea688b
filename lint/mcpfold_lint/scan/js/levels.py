"""The text of one block with the blocks inside it emptied, and the stretches of it that parse on their own."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from ...search import GAP, occurrences
from .cuts import cuts
from .outline import Block

_GAP = b"(?>%b)" % GAP
_WORTH_CUTTING = 3_000
_STATEMENT_BOUNDARY = re.compile(rb"(?:\)*;)?\s*(?=(?:function|class|var|let|const|async function)[\s*{\[])")
_BEFORE_A_DECLARED_NAME = (b" ", b"\t", b"\n", b"\r", b",", b"{", b"[", b":", b"*", b"/", b"...")
_AFTER_A_DECLARED_NAME = rb"[\s,;}\]({/]|=[^=>]|$"
_FUNCTION_HEAD = re.compile(rb"function[\s*]*[\w$]*\s*\([^()]*\)\s*")
# The pattern may be one item of an array's, so the rest of that may come first.
_AFTER_A_PATTERN = re.compile(rb"%b(?:(?:,(?>%b[^;\]]){0,40}+%b)?\]%b)*(?:=[^=>]|from\b|of\b|in\b)" % ((_GAP,) * 4))


def _may_declare_outside(data: bytes, block: Block) -> bool:
    """A pattern or an import list does, and so may a statement's body, with `var`. An expression does not."""
    if _AFTER_A_PATTERN.match(data, block.end):
        return True
    if data.endswith((b"=>", b"=", b",", b"(", b"[", b"=> ", b"= "), 0, block.start):
        return False
    head = data.rfind(b"function", max(0, block.start - 120), block.start)
    is_function = head >= 0 and _FUNCTION_HEAD.fullmatch(data, head, block.start)
    return not is_function and data.find(b"var", block.start, block.end) >= 0


class Stretch:
    def __init__(self, data: bytes, start: int, end: int, blocks: list[Block]) -> None:
        self.data = data
        self.start = start
        self.end = end
        self.blocks = blocks
        self._starts = [start, *[block.end - 1 for block in blocks]]
        self._ends = [*[block.start + 1 for block in blocks], end]
        self._local_starts = list(accumulate(map(int.__sub__, self._ends, self._starts), initial=0))
        self.size = self._local_starts.pop()

    @cached_property
    def skeleton(self) -> bytes:
        return b"".join([self.data[start:end] for start, end in zip(self._starts, self._ends, strict=True)])

    def real(self, local: int) -> int:
        """From an offset in the skeleton to one in the script."""
        index = bisect_right(self._local_starts, local) - 1
        return self._starts[index] + local - self._local_starts[index]

    def local(self, real: int) -> int:
        index = bisect_right(self._starts, real) - 1
        return self._local_starts[index] + min(real, self._ends[index] - 1) - self._starts[index]

    def parts(self) -> Iterator["Stretch"]:
        """Of statements: itself, or if it is long, runs of them. A comma at a cut is in neither part."""
        start, taken = self.start, 0
        for local in cuts(self.skeleton) if self.size > _WORTH_CUTTING else ():
            at, count = self.real(local), bisect_right(self._local_starts, local) - 1
            yield Stretch(self.data, start, at + (self.data[at] == ord(";")), self.blocks[taken:count])
            start, taken = at + 1, count
        yield Stretch(self.data, start, self.end, self.blocks[taken:]) if start > self.start else self


class Level:
    """A bundle's top level has thousands of stretches, so each is worked out only when asked for."""

    def __init__(self, whole: Stretch, can_be_cut: bool) -> None:
        self.whole = whole
        self._starts = [] if can_be_cut else [whole.start]
        self._stretches = [] if can_be_cut else [whole]

    def stretch_at(self, offset: int) -> Stretch:
        index = bisect_right(self._starts, offset)
        if not index or offset >= self._reach(self._stretches[index - 1]):
            parts = list(self._between_boundaries(offset).parts())
            self._stretches[index:index], self._starts[index:index] = parts, [part.start for part in parts]
            index = bisect_right(self._starts, offset)
        return self._stretches[index - 1]

    def _reach(self, stretch: Stretch) -> int:
        """Where the next one starts."""
        return stretch.end + (stretch.end == self.whole.end or stretch.data[stretch.end] == ord(","))

    def __iter__(self) -> Iterator[Stretch]:
        offset = self.whole.start
        while offset <= self.whole.end:
            yield (stretch := self.stretch_at(offset))
            offset = self._reach(stretch)

    def _between_boundaries(self, offset: int) -> Stretch:
        data, blocks = self.whole.data, self.whole.blocks

        def boundary_after(index: int) -> int:
            if not 0 <= index < len(blocks):
                return self.whole.start if index < 0 else self.whole.end + 1
            found = _STATEMENT_BOUNDARY.match(data, blocks[index].end)
            return found.end() if found else -1

        before = bisect_right(blocks, offset, key=lambda block: block.end) - 1
        while not 0 <= (start := boundary_after(before)) <= offset:
            before -= 1
        last = before + 1
        while (end := boundary_after(last)) <= offset:
            last += 1
        return Stretch(data, start, min(end, self.whole.end), blocks[before + 1 : last + 1])

    @cached_property
    def _declaring_blocks(self) -> list[Block]:
        return [block for block in self.whole.blocks if _may_declare_outside(self.whole.data, block)]

    def places_that_may_declare(self, name: str) -> Iterator[int]:
        data, skeleton = self.whole.data, self.whole.skeleton
        for at in occurrences(skeleton, name, followed_by=_AFTER_A_DECLARED_NAME):
            if skeleton.endswith(_BEFORE_A_DECLARED_NAME, 0, at):
                yield self.whole.real(at)
        for block in self._declaring_blocks:
            yield from occurrences(data, name, block.start, block.end, _AFTER_A_DECLARED_NAME)
