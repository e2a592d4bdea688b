"""Has a page's modules linked, and folds what they import besides code: stylesheets, and files as URLs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mcpfold_lint import search, urls
from mcpfold_lint.folded import key_of
from mcpfold_lint.media_types import extension
from mcpfold_lint.remarks import Remark
from mcpfold_lint.scan.document import Element
from mcpfold_lint.source import Source

from ..link.linking import fill_text_sheets, link
from ..link.module_text import is_minified, read_script
from ..link.request import EntryPoint, Form, LinkedScript, LinkRequest, LinkResult
from ..site.files import File
from . import styles
from .assets import Asset, Placing, count_copies, filled
from .graph import Graph
from .job import Job
from .scripts import Resolver, needs_linking
from .stylesheet import Stylesheet
from .wanted import Wanted

OWN_URL = re.escape(urls.OWN_ORIGIN).encode() + rb"""/[^"'`\\\n]*"""
_IMPORTS_A_CHUNK = rb"""(?:import|from)\(?["'`]\./"""


class Program(NamedTuple):
    """A module script, ready to be scanned."""

    code: Source
    followers: tuple[Source, ...] = ()
    """Module scripts that must stand straight after it."""
    assets: tuple[Asset, ...] = ()
    wanted: tuple[Wanted, ...] = ()
    """The files that it imports as URLs, and that the helper has to supply."""
    is_linked: bool = True


@dataclass(frozen=True, eq=False)
class Modules:
    by_tag: Mapping[Element, Program] = field(default_factory=dict)
    registry: Program | None = None
    """When modules are shared or imported by a computed name, this holds them all, and each tag only calls it."""
    sheet: Stylesheet | None = None
    """The CSS that modules import and that applies from the start."""
    lazy_sheets: Mapping[str, Stylesheet] = field(default_factory=dict)
    sizes: Mapping[str, int] = field(default_factory=dict)
    """The bytes that each module adds, by its path or its remote URL."""
    own_paths: tuple[str, ...] = ()
    """Of the modules that belong to no package."""
    from_source: bool = False
    remarks: tuple[Remark, ...] = ()

    @property
    def programs(self) -> list[Program]:
        return [*filter(None, [self.registry]), *self.by_tag.values()]

    @property
    def assets(self) -> Iterator[Asset]:
        for program in self.programs:
            yield from program.assets
        for sheet in filter(None, [self.sheet, *self.lazy_sheets.values()]):
            yield from sheet.assets


def link_modules(job: Job, graph: Graph, importable: Sequence[File]) -> Modules:
    """Links each script on its own, unless they have modules in common or some are `importable` at run time."""
    linked = [(tag.element, tag.entry) for tag in graph.modules if tag.entry]
    entries = tuple(EntryPoint(entry, element.span, str(number)) for number, (element, entry) in enumerate(linked))
    if not importable and not entries:
        return Modules()
    if not importable and len(entries) == 1 and (code := _finished_bundle(job, graph, entries[0].code)):
        return Modules({linked[0][0]: Program(code, is_linked=False)})
    request = LinkRequest(entries, graph.base, Form.MODULES, graph.import_map, job.defines)
    result = None if importable else link(request, job.site, job.esbuild)
    if result and not result.shares_modules:
        modules, programs = _folded(graph, result)
        return replace(modules, by_tag=dict(zip(dict(linked), programs, strict=True)))
    entries += tuple(EntryPoint(file, graph.document.source.span(0, 0), file.key, is_lazy=True) for file in importable)
    result = link(replace(request, entries=entries, form=Form.REGISTRY), job.site, job.esbuild)
    modules, [registry] = _folded(graph, result)
    calls = {
        element: Program(Source.standing_for(b'await __mcpfold.run("%d")' % number, element.span))
        for number, (element, _) in enumerate(linked)
    }
    return replace(modules, by_tag=calls, registry=registry)


def _finished_bundle(job: Job, graph: Graph, entry: File | Source) -> Source | None:
    """The code of a minified module that imports nothing, which linking could not improve."""
    if not (isinstance(entry, File) and extension(entry.key) in ("js", "mjs") and is_minified(entry.data)):
        return None
    code = read_script(entry, job.site)
    is_chunked = search.pattern(_IMPORTS_A_CHUNK).search(code.data)
    return None if is_chunked or needs_linking(Resolver(job, graph.base, graph.import_map), code) else code


def _folded(graph: Graph, result: LinkResult) -> tuple[Modules, list[Program]]:
    eager = [script.css.span() for script in result.scripts if script.css]
    lazy = {name: css for script in result.scripts for name, css in script.lazy_sheets.items()}
    modules = Modules(
        sheet=styles.fold_text(graph.styles, Source.join(graph.document.source.path, eager)) if eager else None,
        lazy_sheets={name: styles.fold_text(graph.styles, css) for name, css in lazy.items()},
        sizes={name: size for script in result.scripts for name, size in script.sizes.items()},
        own_paths=result.own_modules,
        from_source=result.from_source,
        remarks=result.remarks,
    )
    return modules, [program(graph, result, script, modules.assets) for script in result.scripts]


def program(graph: Graph, result: LinkResult, script: LinkedScript, in_css: Iterable[Asset] = ()) -> Program:
    """`in_css` has the files that the link's stylesheets embed."""
    with_sheets = _with_text_sheets(graph, result, Program(script.code, script.followers))
    return _with_url_imports(result, with_sheets, (*graph.assets, *in_css)) if result.url_imports else with_sheets


def _with_text_sheets(graph: Graph, result: LinkResult, linked: Program) -> Program:
    if not result.text_sheets:
        return linked
    sheets = {key: styles.fold_file(graph.styles, file, "imported as text") for key, file in result.text_sheets.items()}
    assets = tuple(asset for sheet in sheets.values() for asset in sheet.assets)
    count_copies(graph.styles.job.site, assets)
    files = {asset.file.key: asset.file for asset in assets}
    texts = {key: filled(sheet.whole.data.decode(), files).encode() for key, sheet in sheets.items()}
    return linked._replace(code=fill_text_sheets(linked.code, texts), assets=assets)


def _with_url_imports(result: LinkResult, linked: Program, elsewhere: Iterable[Asset]) -> Program:
    """An image that is used once needs no helper: it becomes a `data:` URL."""
    places = {match.span(): key_of(match[0].decode()) for match in search.pattern(OWN_URL).finditer(linked.code.data)}
    uses = Counter(places.values()) + Counter(asset.file.key for asset in (*elsewhere, *linked.assets))
    reason = f"imported as a URL by {linked.code.path}"
    edits, assets, wanted = [], list(linked.assets), []
    for (start, end), key in places.items():
        file = result.url_imports.get(key)
        if file and file.media_type.startswith("image/") and uses[key] == 1 and b"<symbol" not in file.data:
            assets.append(Asset(file, reason, Placing.DATA_URL))
            edits.append((start, end, file.base64_url.encode()))
        elif file:
            wanted.append(Wanted(file.url, None, reason, is_url_import=True))
    return linked._replace(code=linked.code.edited(edits), assets=tuple(assets), wanted=tuple(wanted))
