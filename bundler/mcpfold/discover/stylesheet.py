"""A stylesheet whose imports have been folded in."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from mcpfold_lint.source import Source

from .assets import Asset

_CONDITIONS = re.compile(
    r"(?is)(?:(layer)(?:\(([^)]*)\)|(?![\w-])))?\s*(?:supports\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\))?\s*(.*)"
)


class ImportConditions(NamedTuple):
    """What follows the URL in an `@import`."""

    layer: str | None = None
    supports: str = ""
    media: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _CONDITIONS.fullmatch(text)
        assert match is not None
        return cls(match[2] or "" if match[1] else None, f"({match[3]})" if match[3] else "", match[4].strip())

    def preludes(self) -> list[str]:
        rules = [self.media and f"@media {self.media}", self.supports and f"@supports {self.supports}"]
        return [*filter(None, rules), *([] if self.layer is None else [f"@layer {self.layer}"])]

    def within(self, outer: "ImportConditions") -> "ImportConditions":
        layers = [layer for layer in (outer.layer, self.layer) if layer is not None]
        return ImportConditions(
            ".".join(filter(None, map(str.strip, layers))) if layers else None,
            " and ".join(filter(None, (outer.supports, self.supports))),
            " and ".join(filter(None, (outer.media, self.media))),
        )

    def __str__(self) -> str:
        layer = "" if self.layer is None else f"layer({self.layer})" if self.layer else "layer"
        return " ".join(filter(None, (layer, self.supports and f"supports({self.supports})", self.media)))


class Part(NamedTuple):
    """Rules; or the URL token of an import that stays remote, which has to start a sheet."""

    text: Source
    assets: tuple[Asset, ...] = ()
    remote: ImportConditions | None = None

    def written(self) -> Source:
        if self.remote is None:
            return self.text
        end = len(self.text.data)
        return self.text.edited([(0, 0, b"@import "), (end, end, f" {self.remote}".rstrip().encode() + b";")])


@dataclass(frozen=True)
class Stylesheet:
    path: str
    parts: tuple[Part, ...]

    @property
    def assets(self) -> tuple[Asset, ...]:
        return tuple(asset for part in self.parts for asset in part.assets)

    @cached_property
    def whole(self) -> Source:
        """As one sheet, which puts its remote imports first."""
        ordered = sorted(self.parts, key=lambda part: part.remote is None)
        return Source.join(self.path, [part.written().span() for part in ordered])

    def texts(self) -> list[bytes]:
        """As few sheets as keep the order of the cascade."""
        sheets: list[list[bytes]] = [[]]
        for part in self.parts:
            text = part.written().data
            must_lead = part.remote is not None or b"@namespace" in text
            if must_lead and any(b"{" in earlier for earlier in sheets[-1]):
                sheets.append([])
            sheets[-1].append(text)
        return list(map(b"".join, sheets))
