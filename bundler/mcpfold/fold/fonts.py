"""Takes `@font-face` rules out of CSS. Most hosts block a `data:` font, but not a FontFace made from bytes."""

import re

from mcpfold_lint import urls
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan import css

from ..site.files import File, Site
from .assets import Assets


class Fonts:
    def __init__(self, site: Site, assets: Assets) -> None:
        self.site = site
        self.assets = assets
        self.faces: list[tuple[str, str, list[str]]] = []
        """Each face's file, its descriptors as CSS, and the @media and @supports rules around it."""

    def _best(self, references: list[css.Reference], base: str) -> File | None:
        usable = [(ref, urls.join(ref.url, base) or "") for ref in references if ref.font_rank is not None]
        ours = [(ref, url) for ref, url in usable if url.startswith("data:") or self.site.serves_to(base, url)]
        ours.sort(key=lambda choice: choice[0].font_rank or 0)
        present = [(ref, url) for ref, url in ours if not url.startswith(urls.OWN_ORIGIN) or self.site.find(url)]
        if not ours:
            return None
        reference, url = (present or ours)[0]
        if url.startswith("data:"):
            return self.site.decode_data_url(url, reference.span)
        return self.site.open(url, reference.span, Kind.FONT, reference.url)

    def take(
        self, sheet: css.Sheet, block: css.Block, references: list[css.Reference], base: str, preludes: tuple[str, ...]
    ) -> bool:
        """Records the face, if its font can be embedded."""
        file = self._best(references, base)
        if file is None:
            return False
        data, source = sheet.source.data, references[0].statement
        end = sheet.block_ends.get(block.start, len(data) + 1) - 1
        body = data[data.index(b"{", block.start) + 1 : source.start] + data[source.end : end]
        descriptors = re.sub(r"(?is)/\*.*?\*/|\bsrc\s*:(?:\([^)]*\)|[^;])*", "", body.decode())
        around = [*preludes, *(outer.prelude for outer in block.lineage())]
        conditions = [prelude for prelude in around if prelude.lower().startswith(("@media", "@supports"))]
        face = (file.key, " ".join(descriptors.split()), conditions)
        if face not in self.faces:
            self.faces.append(face)
        self.assets.supply(file, f"@font-face in {sheet.source.path}")
        return True
