"""Folds stylesheets: their imports, their images and their fonts."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from mcpfold_lint import limits, urls
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan import css
from mcpfold_lint.scan.css_usage import Usage
from mcpfold_lint.source import Source

from ..link.plugin import refuse_uncompiled, without_source_map
from ..site.files import File, Site
from .assets import Assets
from .fonts import Fonts

_CONDITIONS = re.compile(
    r"(?is)(?:(layer)(?:\(([^)]*)\)|(?![\w-])))?\s*(?:supports\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\))?\s*(.*)"
)


class Conditions(NamedTuple):
    """What follows the URL in an `@import`."""

    layer: str | None = None
    supports: str = ""
    media: str = ""

    @classmethod
    def parse(cls, text: str) -> "Conditions":
        match = _CONDITIONS.fullmatch(text)
        assert match is not None
        return cls(match[2] or "" if match[1] else None, f"({match[3]})" if match[3] else "", match[4].strip())

    def preludes(self) -> list[str]:
        rules = [self.media and f"@media {self.media}", self.supports and f"@supports {self.supports}"]
        return [*filter(None, rules), *([] if self.layer is None else [f"@layer {self.layer}"])]

    def within(self, outer: "Conditions") -> "Conditions":
        layers = [layer for layer in (outer.layer, self.layer) if layer is not None]
        supports, media = (" and ".join(filter(None, pair)) for pair in zip(outer[1:], self[1:], strict=True))
        return Conditions(".".join(filter(None, map(str.strip, layers))) if layers else None, supports, media)

    def __str__(self) -> str:
        layer = "" if self.layer is None else f"layer({self.layer})" if self.layer else "layer"
        return " ".join(filter(None, (layer, self.supports and f"supports({self.supports})", self.media)))


class Part(NamedTuple):
    """Rules; or the URL token of an import that stays remote, which has to start a sheet."""

    text: Source
    remote: Conditions | None = None

    def written(self) -> Source:
        if self.remote is None:
            return self.text
        end = len(self.text.data)
        return self.text.edited([(0, 0, b"@import "), (end, end, f" {self.remote}".rstrip().encode() + b";")])


class Folded:
    def __init__(self, path: str, parts: list[Part]) -> None:
        self.path = path
        self.parts = parts

    @cached_property
    def whole(self) -> Source:
        """As one sheet, which puts its remote imports first."""
        ordered = sorted(self.parts, key=lambda part: part.remote is None)
        return Source.join(self.path, [part.written().span() for part in ordered])

    def sheets(self) -> list[bytes]:
        """As few sheets as keep the order of the cascade."""
        sheets = [b""]
        for part in self.parts:
            text = part.written().data
            must_lead = part.remote is not None or b"@namespace" in text
            if must_lead and b"{" in sheets[-1]:
                sheets.append(b"")
            sheets[-1] += text
        return sheets


def url_token(url: str) -> bytes:
    return b'url("%b")' % re.sub(r'["\\\n]', lambda char: f"\\{ord(char[0]):x} ", url).encode()


class Styles:
    def __init__(self, site: Site, assets: Assets, usage: Callable[[css.Sheet], Usage], encoding: str) -> None:
        self.site = site
        self.assets = assets
        self.usage = usage
        self.encoding = encoding
        self.fonts = Fonts(site, assets)
        self.from_package: Callable[[str, str], Source | None] = lambda specifier, base: None
        self._imports = 0

    def fold_file(self, file: File, reason: str) -> Folded:
        return Folded(file.label, self._file_parts(file, reason, (), ()))

    def fold(self, source: Source, base: str) -> Folded:
        return Folded(source.path, self._parts(source, base, ("",), ()))

    def _file_parts(self, file: File, reason: str, chain: tuple[str, ...], preludes: tuple[str, ...]) -> list[Part]:
        self.assets.note(file.label, len(file.data), reason)
        source = without_source_map(file.text(self.encoding if file.path else None, is_css=True))
        refuse_uncompiled(source)
        if charset := re.match(rb'@charset "[^"]*";', source.data):
            source = source.edited([(*charset.span(), b"")])
        return self._parts(source, file.url, (*chain, file.key), preludes)

    def rewritten(
        self, sheet: css.Sheet, base: str, preludes: tuple[str, ...] = ()
    ) -> Iterator[tuple[int, int, bytes]]:
        """The edits that fold a sheet's images and fonts."""
        for block, group in groupby(sheet.references, key=lambda reference: reference.block):
            references = [reference for reference in group if reference.kind is not Kind.STYLE]
            if block and block.is_font_face and self.fonts.take(sheet, block, references, base, preludes):
                yield block.start, sheet.block_ends.get(block.start, len(sheet.source.data)), b""
                continue
            for reference in references:
                if (url := self._new_url(sheet, reference, base)) is not None:
                    yield reference.span.start, reference.span.end, url_token(url)

    def _new_url(self, sheet: css.Sheet, reference: css.Reference, base: str) -> str | None:
        url = urls.join(reference.url, base)
        if url is None or not url.startswith("http"):
            return None
        if reference.kind is Kind.FONT or not self.site.serves_to(base, url):
            return url if urls.is_web(base) and url != reference.url else None
        is_local = url.startswith(urls.OWN_ORIGIN)
        # A browser never asks for the image of a rule that cannot apply; the check warns of it.
        if is_local and not self.site.find(url) and not self.usage(sheet).is_used(reference):
            return None
        file = self.site.open(url, reference.span, Kind.IMAGE, reference.url)
        return self.assets.place(file, url, f"url() in {sheet.source.path}")

    def _parts(self, source: Source, base: str, chain: tuple[str, ...], preludes: tuple[str, ...]) -> list[Part]:
        sheet = css.Sheet(source)
        wanted = (
            urls.join(ref.url, base) for ref in sheet.references if ref.kind is not Kind.FONT or ref.font_rank == 0
        )
        self.site.prefetch(url for url in wanted if url and self.site.serves_to(base, url))
        parts, position = [], 0
        for reference in sheet.references:
            if reference.kind is Kind.STYLE:
                parts.append(Part(Source.join(source.path, [source.span(position, reference.statement.start)])))
                parts += self._imported(reference, base, chain, preludes)
                position = min(reference.statement.end + 1, len(source.data))
        edits = [(0, position, b""), *self.rewritten(sheet, base, preludes)]
        if len(chain) > 1:
            edits.append((len(source.data), len(source.data), css.unclosed_tail(source.data)))
        return [*parts, Part(source.edited(edits))]

    def _imported(
        self, reference: css.Reference, base: str, chain: tuple[str, ...], preludes: tuple[str, ...]
    ) -> list[Part]:
        conditions, span = Conditions.parse(reference.detail), reference.span
        url = urls.join(reference.url, base) or ""
        inner = (*preludes, *conditions.preludes())
        self._imports += 1
        limits.enforce(self._imports, limits.CSS_IMPORTS, "the number of @import rules, counting repeats,", span)
        limits.enforce(len(chain), limits.CSS_IMPORT_DEPTH, "the depth of @import", span)
        if url.startswith("data:"):
            parts = self._file_parts(self.site.decode_data_url(url, span), "@import", chain, inner)
        elif not self.site.serves_to(base, url):
            return [Part(Source.standing_for(url_token(url or reference.url), span), conditions)]
        elif (
            url.startswith(urls.OWN_ORIGIN)
            and not self.site.find(url)
            and (package := self.from_package(reference.url, base))
        ):
            parts = self._parts(package, base, (*chain, reference.url), inner)
        else:
            file = self.site.open(url, span, Kind.STYLE, reference.url)
            if file.key in chain:
                return []
            self.site.inputs.count(len(file.data), span)
            parts = self._file_parts(file, f"@import in {span.source.path}", chain, inner)
        return list(_under(conditions, parts))


def _under(conditions: Conditions, parts: list[Part]) -> Iterator[Part]:
    opening = "".join(f"{prelude}{{" for prelude in conditions.preludes()).encode()
    for remote, group in groupby(parts, key=lambda part: part.remote):
        if remote is not None:
            yield from (Part(part.text, remote.within(conditions)) for part in group)
        elif not opening:
            yield from group
        else:
            text = Source.join("", [part.text.span() for part in group])
            end = len(text.data)
            yield Part(text.edited([(0, 0, opening), (end, end, b"}" * len(conditions.preludes()))]))
