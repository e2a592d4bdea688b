"""Folds stylesheets: their imports, their images and their fonts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count, groupby

from mcpfold_lint import limits, urls
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan import css
from mcpfold_lint.scan.css_usage import Usage
from mcpfold_lint.scan.document import Document
from mcpfold_lint.source import Source

from ..link.linking import link_package_sheet
from ..link.module_text import read_sheet
from ..site.files import File
from . import fonts, leaflet
from .assets import Asset, Placing, stand_in
from .job import Job
from .stylesheet import ImportConditions, Part, Stylesheet

Edit = tuple[int, int, bytes]


@dataclass(frozen=True)
class Setting:
    """Where a stylesheet stands: in which page, and under which imports."""

    job: Job
    document: Document
    scripts: tuple[bytes, ...]
    """The page's code, which may apply a rule that no markup matches."""
    base: str
    importers: tuple[str, ...] = ()
    """The key of the sheet, after those of the sheets that import it."""
    preludes: tuple[str, ...] = ()
    """The conditions that those imports put on it."""
    imports_met: Iterator[int] = field(default_factory=lambda: count(1))


def fold_file(setting: Setting, file: File, reason: str) -> Stylesheet:
    return Stylesheet(file.label, tuple(_file_parts(setting, file, reason)))


def fold_text(setting: Setting, source: Source) -> Stylesheet:
    return Stylesheet(source.path, tuple(_parts(replace(setting, importers=("",)), source)))


def fold_urls(setting: Setting, sheet: css.Sheet) -> tuple[list[Edit], list[Asset]]:
    """The edits that fold a sheet's images and fonts, and the files that they embed."""
    edits: list[Edit] = []
    assets: list[Asset] = []
    site, base = setting.job.site, setting.base
    usage = Usage(setting.document, setting.scripts, [sheet])
    for block, group in groupby(sheet.references, key=lambda reference: reference.block):
        references = [reference for reference in group if reference.kind is not Kind.STYLE]
        if block and block.is_font_face and (font := fonts.best_font(site, references, base)):
            face = fonts.face_of(sheet, block, references[0], setting.preludes)
            assets.append(Asset(font, f"@font-face in {sheet.source.path}", Placing.SUPPLIED, face))
            edits.append((block.start, sheet.block_ends.get(block.start, len(sheet.source.data)), b""))
            continue
        for reference in references:
            url, span = urls.join(reference.url, base) or "", reference.span
            if not url.startswith("http"):
                continue
            if reference.kind is Kind.FONT or not site.serves_to(base, url):
                if urls.is_web(base) and url != reference.url:
                    edits.append((span.start, span.end, _url_token(url)))
            # A browser never asks for the image of a rule that cannot apply; the check warns of it.
            elif not site.is_local(url) or site.find(url) or usage.is_used(reference):
                file = site.open(url, span, Kind.IMAGE, reference.url)
                placing, token = Placing.STAND_IN, _url_token(stand_in(file, url))
                if leaflet.is_icon_path(reference):
                    placing, token = Placing.READ_BACK, leaflet.lasting_stand_in(file)
                assets.append(Asset(file, f"url() in {sheet.source.path}", placing))
                edits.append((span.start, span.end, token))
    return edits, assets


def _url_token(url: str) -> bytes:
    return b'url("%b")' % re.sub(r'["\\\n]', lambda char: f"\\{ord(char[0]):x} ", url).encode()


def _file_parts(setting: Setting, file: File, reason: str) -> list[Part]:
    source = read_sheet(file, setting.job.site, setting.document.declared_encoding if file.path else None)
    if charset := re.match(rb'@charset "[^"]*";', source.data):
        source = source.edited([(*charset.span(), b"")])
    *first, last = _parts(replace(setting, base=file.url, importers=(*setting.importers, file.key)), source)
    return [*first, last._replace(assets=(Asset(file, reason), *last.assets))]


def _parts(setting: Setting, source: Source) -> list[Part]:
    sheet, site, base = css.Sheet(source), setting.job.site, setting.base
    wanted = (urls.join(ref.url, base) for ref in sheet.references if ref.kind is not Kind.FONT or ref.font_rank == 0)
    site.prefetch(url for url in wanted if url and site.serves_to(base, url))
    parts, position = [], 0
    for reference in sheet.references:
        if reference.kind is Kind.STYLE:
            parts.append(Part(Source.join(source.path, [source.span(position, reference.statement.start)])))
            parts += _imported(setting, reference)
            position = min(reference.statement.end + 1, len(source.data))
    edits, assets = fold_urls(setting, sheet)
    if len(setting.importers) > 1:
        edits.append((len(source.data), len(source.data), css.unclosed_tail(source.data)))
    return [*parts, Part(source.edited([(0, position, b""), *edits]), tuple(assets))]


def _imported(setting: Setting, reference: css.Reference) -> list[Part]:
    site, base, span = setting.job.site, setting.base, reference.span
    limits.enforce(
        next(setting.imports_met), limits.CSS_IMPORTS, "the number of @import rules, counting repeats,", span
    )
    limits.enforce(len(setting.importers), limits.CSS_IMPORT_DEPTH, "the depth of @import", span)
    conditions, url = ImportConditions.parse(reference.detail), urls.join(reference.url, base) or ""
    inner = replace(setting, preludes=(*setting.preludes, *conditions.preludes()))
    if url.startswith("data:"):
        return _under(conditions, _file_parts(inner, site.decode_data_url(url, span), "@import"))
    if not site.serves_to(base, url):
        return [Part(Source.standing_for(_url_token(url or reference.url), span), remote=conditions)]
    # What no file answers to may be a package, which a bundler looks up in node_modules.
    is_missing = site.is_local(url) and not site.find(url)
    if is_missing and (package := link_package_sheet(reference.url.removeprefix("~"), base, site, setting.job.esbuild)):
        return _under(conditions, _parts(replace(inner, importers=(*inner.importers, reference.url)), package))
    file = site.open(url, span, Kind.STYLE, reference.url)
    if file.key in setting.importers:
        return []
    site.inputs.count(len(file.data), span)
    return _under(conditions, _file_parts(inner, file, f"@import in {span.source.path}"))


def _under(conditions: ImportConditions, parts: list[Part]) -> list[Part]:
    opening = "".join(f"{prelude}{{" for prelude in conditions.preludes()).encode()
    wrapped: list[Part] = []
    for remote, group in groupby(parts, key=lambda part: part.remote):
        if remote is not None:
            wrapped += (part._replace(remote=remote.within(conditions)) for part in group)
        elif not opening:
            wrapped += group
        else:
            inside = Stylesheet("", tuple(group))
            end = len(inside.whole.data)
            text = inside.whole.edited([(0, 0, opening), (end, end, b"}" * len(conditions.preludes()))])
            wrapped.append(Part(text, inside.assets))
    return wrapped
