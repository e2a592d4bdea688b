"""Text and positions in it. Offsets are UTF-8 bytes; lines and columns exist only in messages."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

_STRIDE = 4096
_CONTEXT = 48
_LONGEST_MARK = 72
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_USER_INFO = r"(?<=//)([^\s/?#\"'`<>]+)(?=@)"
_SECRET_ENDING = (
    r"(?:key|token|secret|session|credential|sig|signature|pass|password|passwd|pwd|auth|authorization|jwt|bearer"
    r"|licen[cs]e)s?(?:[_-]?id)?|(?:app|api|client|access|auth)[_-]?(?:id|code)|sessid"
)
_SECRET_NAME = rf"[\w.-]{{0,40}}?(?:{_SECRET_ENDING})|code|sid|ak|tk"
_SECRET = re.compile(rf"{_USER_INFO}|[?&;#](?:{_SECRET_NAME})=([^\s&#\"'`<>)]+)", re.IGNORECASE)


def redact(text: str) -> str:
    """Mask the credentials in URLs, keeping the length so that columns stay true."""
    if "@" not in text and "=" not in text:
        return text

    def mask(match: re.Match[str]) -> str:
        secret = match[1] or match[2]
        return match[0].removesuffix(secret) + "*" * len(secret)

    return _SECRET.sub(mask, text)


def printable(text: str) -> str:
    """Spell out whatever a terminal would act on rather than show."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def displayable(text: str) -> str:
    return printable(redact(text))


def shorten(text: str, width: int = 100) -> str:
    text = redact(text[:2048] + text[2048:][-2048:])
    return text if len(text) <= width else f"{text[: width * 2 // 3]}...{text[-(width // 3 - 3) :]}"


def unify_newlines(data: bytes) -> bytes:
    """HTML, CSS and JS all read CRLF and CR as LF, so this changes no meaning, line or column."""
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _characters(data: bytes) -> int:
    return len(data.translate(None, _CONTINUATION_BYTES))


class Place(NamedTuple):
    """A range in a user's file, 1-based and in code points, with a clipped excerpt of its first line."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    before: str
    marked: str
    after: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"

    @property
    def excerpt(self) -> str:
        return self.before + self.marked + self.after


class Source:
    """A file's text, or text derived from files, in which case `trace` leads back to them."""

    def __init__(self, path: str, data: bytes, trace: "Callable[[int, int], Span] | None" = None) -> None:
        self.path = path
        self.data = data
        self.trace = trace

    @classmethod
    def standing_for(cls, data: bytes, origin: "Span") -> "Source":
        """Text with no positions of its own: all of it is reported at `origin`."""
        return cls(origin.source.path, data, lambda start, end: origin)

    @classmethod
    def join(cls, path: str, parts: "Iterable[Span]") -> "Source":
        spans = [span for span in parts if span.end > span.start]
        starts = list(accumulate((span.end - span.start for span in spans), initial=0))

        def trace(start: int, end: int) -> Span:
            index = min(bisect_right(starts, start), len(spans)) - 1
            part = spans[index]
            shift = part.start - starts[index]
            return Span(part.source, start + shift, min(end + shift, part.end))

        return cls(
            path, b"".join(memoryview(source.data)[start:end] for source, start, end in spans), trace if spans else None
        )

    def edited(self, edits: "Iterable[tuple[int, int, bytes | Span]]") -> "Source":
        """Apply non-overlapping replacements, keeping the way back to this text."""
        parts, position = [], 0
        for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
            text = new if isinstance(new, Span) else Source.standing_for(new, self.span(start, end)).span()
            parts += [self.span(position, start), text]
            position = end
        return Source.join(self.path, [*parts, self.span(position)]) if parts else self

    def span(self, start: int = 0, end: int | None = None) -> "Span":
        return Span(self, start, len(self.data) if end is None else end)

    def offset(self, line: int, byte_column: int) -> int:
        """The offset of a 1-based line and 0-based byte column."""
        return self.line_starts[min(line, len(self.line_starts)) - 1] + byte_column

    def utf16_offset(self, line: int, column: int) -> int:
        """As `offset`, for a column in the units that browsers and source maps count."""
        start = self.offset(line, 0)
        head = self.data[start : start + 3 * column].decode(errors="ignore").encode("utf-16-le")[: 2 * column]
        return start + len(head.decode("utf-16-le", "ignore").encode())

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *map(re.Match.end, re.finditer(b"\n", self.data))]

    @cached_property
    def _characters_before_stride(self) -> list[int]:
        strides = range(0, len(self.data), _STRIDE)
        return list(accumulate((_characters(self.data[at : at + _STRIDE]) for at in strides), initial=0))

    def _characters_before(self, offset: int) -> int:
        stride = offset // _STRIDE
        return self._characters_before_stride[stride] + _characters(self.data[stride * _STRIDE : offset])

    def position(self, offset: int) -> tuple[int, int]:
        offset = min(offset, len(self.data))
        line = bisect_right(self.line_starts, offset)
        return line, self._characters_before(offset) - self._characters_before(self.line_starts[line - 1]) + 1


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def data(self) -> bytes:
        return self.source.data[self.start : self.end]

    def resolve(self) -> "Span":
        """The same range in the file that the user wrote."""
        span = self
        while span.source.trace:
            span = span.source.trace(span.start, span.end)
        return span

    def place(self) -> Place:
        source, start, end = self.resolve()
        data = source.data
        # Secrets are masked in a wider window than is shown, so that clipping cannot expose half of one.
        before = data[max(0, start - 512) : start].rpartition(b"\n")[2].decode(errors="ignore")
        rest = data[start : min(end, start + 1024) + 512].partition(b"\n")[0]
        marked = rest[: end - start].decode(errors="ignore")
        line = redact(before + marked + rest[end - start :].decode(errors="ignore")).replace("\t", " ")
        cut = len(before) + len(marked)
        before, marked, after = line[: len(before)].lstrip(), line[len(before) : cut], line[cut:].rstrip()
        return Place(
            source.path,
            *source.position(start),
            *source.position(end),
            printable("..." + before[-_CONTEXT:] if len(before) > _CONTEXT else before),
            printable(shorten(marked, _LONGEST_MARK)),
            printable(after[: _CONTEXT // 2] + "..." if len(after) > _CONTEXT // 2 else after),
        )
