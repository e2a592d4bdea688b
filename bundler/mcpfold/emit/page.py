"""The emit stage: writes a planned page out."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from mcpfold_lint import folded
from mcpfold_lint.loads import Trait
from mcpfold_lint.scan.attributes import SRCSET_NAMES
from mcpfold_lint.scan.document import Element
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.source import Source

from ..discover.assets import filled, keys_standing_in
from ..discover.cargo import Way
from ..discover.job import Job
from ..discover.stylesheet import Stylesheet
from ..link import compile
from ..link.request import LAZY_SHEET
from ..site.files import File
from . import address, encoding, escape, helpers, markup, scripts
from .draft import ROLES, Tag
from .helpers import HelperPart
from .markup import Piece
from .plan import Plan
from .written_tags import LINKED_SHEET

# display: none would also switch off a sprite's gradients.
_SPRITE_HOLDER = b'<svg width="0" height="0" style="position:absolute" aria-hidden="true">%b</svg>'
# A sheet with a remote import in its middle is written as several styles.
_ON_EVERY_PIECE = ("media", "onload", LAZY_SHEET, LINKED_SHEET)
_MINIFY_CSS = ("--loader=css", "--minify-whitespace", "--legal-comments=eof")


def emit(job: Job, plan: Plan) -> Source:
    """The page. An offset in one of its scripts traces back to that script's own text."""
    draft, writer = plan.draft, _Writer(job, plan)
    return markup.patched(
        draft.graph.document,
        {original: list(writer.tag(tag)) if tag else [] for original, tag in plan.tags.items()},
        head_start=[*writer.helper(), *(piece for tag in draft.head_start for piece in writer.tag(tag))],
        head_end=[piece for tag in draft.head_end for piece in writer.tag(tag)],
        body_end=[_SPRITE_HOLDER % sprite.markup for sprite in draft.graph.sprites if not sprite.first_use.template],
    )


@dataclass(frozen=True)
class _Writer:
    job: Job
    plan: Plan

    @cached_property
    def _unshared(self) -> Mapping[str, File]:
        return {key: file for key, file in self.plan.standing_in.items() if key not in self.plan.table}

    def _files_to_fill(self, element: Element) -> Mapping[str, File]:
        """The helper cannot reach into a template."""
        return self.plan.standing_in if element.template else self._unshared

    def tag(self, tag: Tag) -> Iterator[Piece]:
        for element in tag.elements:
            attributes = self._attributes(element)
            if element.stated_text is None:
                yield markup.with_attributes(element, attributes)
            elif element.in_svg:
                yield markup.svg_element(element.tag, attributes, self._in_svg(element))
            elif tag.sheet:
                yield from self._styles(element, attributes, tag.sheet)
            else:
                script = self.job.script(element.text, is_module=element.get("type") == "module")
                yield from (markup.start_tag("script", attributes), self._shipped(script).span(), b"</script>")
        yield tag.after

    def _shipped(self, script: Script) -> Source:
        return scripts.shipped(script, has_own_location=HelperPart.LOCATION in self.plan.parts)

    def _attributes(self, element: Element) -> dict[str, str]:
        """The helper sets those that name a shared file."""
        written: dict[str, str] = {}
        late: dict[str, str] = {}
        for name, value in element.attributes.items():
            if name != "srcdoc":
                value = filled(value, self._files_to_fill(element), spaces=name not in SRCSET_NAMES)
            is_shared = name != "srcdoc" and any(key in self.plan.table for key in keys_standing_in(value))
            (late if is_shared else written)[name] = value
        return written | ({folded.LATE_ATTRIBUTES: json.dumps(late)} if late else {})

    def _in_svg(self, element: Element) -> bytes:
        if element.tag == "style":
            return filled(element.text.data.decode(), self.plan.standing_in).encode()
        return self._shipped(self.job.script(element.text)).data

    def _styles(self, element: Element, attributes: Mapping[str, str], sheet: Stylesheet) -> Iterator[bytes]:
        for text in sheet.texts():
            if self.plan.draft.modules.from_source:
                text = compile.transform(self.job.esbuild, Source("", text), *_MINIFY_CSS).data.strip()
            css = filled(text.decode(), self._files_to_fill(element)).encode()
            yield markup.element("style", attributes, escape.css(css))
            attributes = {name: value for name, value in attributes.items() if name in _ON_EVERY_PIECE}

    def helper(self) -> Iterator[Piece]:
        if not self.plan.parts:
            return
        # A declaration of the encoding counts only in the first 1024 bytes.
        yield b'<meta charset="utf-8">'
        for _, file in sorted(self.plan.table.items()):
            yield from self._table_entry(file)
        yield helpers.script(self.job.esbuild, self.plan.parts, _settings(self.plan), _constants(self.plan))

    def _table_entry(self, file: File) -> Iterator[Piece]:
        """An inert script that holds one file."""
        attributes = {"type": folded.FILE_TYPE, "data-file": file.key, "data-type": file.media_type}
        item = self.plan.draft.cargo.code.get(file.key)
        content: Piece
        if item and item.code and item.way is not Way.STYLE:
            name, content = "", self._shipped(self.job.script(item.code)).span()
        elif item and item.code:
            name, content = encoding.block(filled(item.code.data.decode(), self._unshared).encode())
        else:
            name, content = encoding.block(file.data)
        optional = {"data-role": ROLES[item.way] if item else "", "data-encoding": name}
        attributes |= {name: value for name, value in optional.items() if value}
        yield from (markup.start_tag("script", attributes), content, b"</script>")


def _settings(plan: Plan) -> dict[str, object]:
    embedded = plan.embedded
    elsewhere = {file.key for file in plan.draft.cargo.importable} | (embedded.keys - plan.table.keys())
    settings: dict[str, object] = {"base": folded.key_of(embedded.base), "modules": sorted(elsewhere)}
    return settings | ({"assetBase": embedded.asset_base} if embedded.asset_base else {})


def _constants(plan: Plan) -> dict[str, object]:
    """Minifying drops those that the page's parts of the helper do not use."""
    graph, items = plan.draft.graph, plan.draft.cargo.items.values()
    faces = dict.fromkeys((asset.file.key, asset.face) for asset in plan.assets)
    return {
        "pageUrl": address.page_address(graph.url),
        "baseTagUrl": graph.base if graph.document.bases() else None,
        "faces": [(key, face.descriptors, face.conditions) for key, face in faces if face],
        "workerFiles": sorted({item.file.key for item in items if Trait.IN_WORKER in item.wanted.traits}),
        "mappedNames": graph.import_map.scopes.get("", {}),
    }
