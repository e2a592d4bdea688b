"""The files that a page embeds, and why. Each is embedded once."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from mcpfold_lint import folded, limits
from mcpfold_lint.scan.attributes import SRCSET_NAMES
from mcpfold_lint.scan.document import Element

from ..bundle import EmbeddedFile
from ..emit import encoding, markup
from ..site.files import File

_PLACEHOLDER = "data:,mcpfold/"
_PLACEHOLDERS = re.compile(re.escape(_PLACEHOLDER) + r"([\w%.~/-]+)")
# Sharing a file takes the helper script, so repeats smaller than that are cheaper left as they are.
_WORTH_SHARING = 3_000


class Assets:
    def __init__(self) -> None:
        self.listing: dict[str, EmbeddedFile] = {}
        self.table: dict[str, File] = {}
        """The files that the helper supplies at run time."""
        self._placed: dict[str, File] = {}
        self._places: Counter[str] = Counter()
        self._written = 0

    def note(self, label: str, size: int, reason: str) -> None:
        self.listing.setdefault(label, EmbeddedFile(label, size, reason))

    def place(self, file: File, url: str, reason: str) -> str:
        """A stand-in for the file's URL. Once all uses are counted, it becomes a data: URL or is left to the helper."""
        self.note(file.label, len(file.data) * 4 // 3, reason)
        self._placed[file.key] = file
        self._places[file.key] += 1
        fragment = (
            "".join(url.partition("#")[1:]) if file.media_type.startswith(("image/svg", "audio", "video")) else ""
        )
        return _PLACEHOLDER + quote(file.key, errors="surrogateescape") + quote(fragment, safe="#%=:,")

    def supply(self, file: File, reason: str) -> None:
        self.note(file.label, len(file.data), reason)
        self.table.setdefault(file.key, file)

    def is_placed(self, key: str) -> bool:
        return key in self._placed

    def share_repeats(self) -> bool:
        """Moves much-repeated files to the table. Says whether any stand-in is left for the helper."""
        for key, count in self._places.items():
            if (count - 1) * len(self._placed[key].data) > _WORTH_SHARING:
                self.table.setdefault(key, self._placed[key])
        return any(key in self.table for key in self._placed)

    def _is_shared(self, text: str) -> bool:
        return any(unquote(match[1]) in self.table for match in _PLACEHOLDERS.finditer(text))

    def fill(self, text: str, everything: bool = False, spaces: bool = True) -> str:
        """Turns stand-ins into data: URLs, but for those that the helper will fill."""

        def url(match: re.Match[str]) -> str:
            file = self._placed.get(unquote(match[1]))
            if file is None or (file.key in self.table and not everything):
                return match[0]
            self._written += len(file.data)
            limits.enforce(self._written, limits.TOTAL_BYTES, "the size of the repeated files")
            return encoding.data_url(file.media_type, file.data, spaces)

        return _PLACEHOLDERS.sub(url, text)

    def attributes(self, element: Element) -> Mapping[str, str]:
        """An element's attributes as they are written out. The helper cannot reach into a template."""
        written: dict[str, str] = {}
        late: dict[str, str] = {}
        for name, value in element.attributes.items():
            filled = self.fill(value, bool(element.template), name not in SRCSET_NAMES) if name != "srcdoc" else value
            (late if name != "srcdoc" and self._is_shared(filled) else written)[name] = filled
        return written | ({folded.LATE_ATTRIBUTES: json.dumps(late)} if late else {})

    def blocks(self, code: Mapping[str, tuple[str, bytes]]) -> Iterator[bytes]:
        """The table as inert scripts. `code` has the role and finished text of those that are code."""
        for key, file in sorted(self.table.items()):
            attributes = {"type": folded.FILE_TYPE, "data-file": key, "data-type": file.media_type}
            role, content = code.get(key, ("", file.data))
            name, content = ("", content) if role in ("script", "worker") else encoding.block(content)
            extra = {"data-role": role, "data-encoding": name}
            yield markup.element(
                "script", attributes | {name: value for name, value in extra.items() if value}, content
            )
