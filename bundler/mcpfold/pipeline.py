"""Builds one app: discover → link → scan → plan → emit → judge."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import count
from pathlib import Path

from mcpfold_lint import folded, limits
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.remarks import Remark
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.page import Page, scan_page
from mcpfold_lint.source import Source

from . import parallel
from .bundle import Bundle, EmbeddedFile
from .discover import chains
from .discover.asset_server import suggest_base
from .discover.cargo import Cargo, carry
from .discover.included import included
from .discover.job import Job
from .discover.markup import discover
from .discover.modules import Modules, link_modules
from .discover.slots import read_document
from .discover.survey import Survey
from .discover.templates import refuse_template
from .emit.draft import Draft
from .emit.listing import listing
from .emit.page import emit
from .emit.plan import make_plan
from .emit.tags import state_edits
from .judge import judge_build, syntax
from .link.defines import read_defines
from .link.service import Service
from .options import Options
from .site import pages
from .site.entry import Entry, entry_of_file, entry_of_text
from .site.files import Site, Vendoring
from .site.inputs import Inputs


@dataclass(frozen=True)
class FoldedPage:
    html: Source
    scanned: Page
    embedded: Mapping[str, EmbeddedFile] = field(default_factory=dict)
    remarks: tuple[Remark, ...] = ()


@dataclass(frozen=True)
class Built:
    bundle: Bundle
    html: Source
    """The page, with the way back from its scripts to the user's files."""
    metadata: Metadata


def build(
    given: Path, options: Options, inputs: Inputs, save_lock: bool = True, esbuild: Service | None = None
) -> Bundle:
    return build_entry(entry_of_file(given, options, inputs), options, inputs, save_lock, esbuild).bundle


def build_text(
    text: str, options: Options, inputs: Inputs, save_lock: bool = True, esbuild: Service | None = None
) -> Bundle:
    return build_entry(entry_of_text(text, options, inputs), options, inputs, save_lock, esbuild).bundle


def build_entry(
    entry: Entry, options: Options, inputs: Inputs, save_lock: bool = True, esbuild: Service | None = None
) -> Built:
    """A caller that builds again and again passes an `esbuild` that it keeps."""
    metadata = pages.metadata_of(options, entry.path, inputs)
    # Importing the validator takes about as long as a small link, for which Python only waits.
    parallel.ahead(lambda: metadata.meta)
    with nullcontext(esbuild) if esbuild else Service() as service, _vendor(entry, options, inputs) as vendor:
        site = Site(entry.root, inputs, vendor, entry.address)
        job = Job(site, service, read_defines(site, options.define))
        document = pages.refuse_non_page(read_document(entry.file, job.defines))
        refuse_template(document)
        page = fold(job, document, entry.file.url, options.include)
        judged = judge_build(page.scanned, page.html, entry.path, metadata, options, inputs, page.remarks)
        if vendor and judged.report.ok and save_lock:
            vendor.save()
    report = suggest_base(judged.report, site, document)
    embedded, sources = tuple(sorted(page.embedded.values())), tuple(sorted(inputs.paths))
    return Built(Bundle(judged.html, metadata.published(), report, embedded, sources), page.html, metadata)


def fold(job: Job, document: Document, url: str, include: Iterable[str] = (), depth: int = 0) -> FoldedPage:
    limits.enforce(depth, limits.DOCUMENT_DEPTH, "the nesting of documents", document.source.span(0, 1))
    if any(folded.HELPER in element.attributes for element in document.elements):
        return FoldedPage(document.source, scan_page(document))
    graph = discover(job, document, url)

    frames = {frame.element: fold(job, frame.document, frame.url, depth=depth + 1) for frame in graph.frames}
    changed = {tag: page.html.data for tag, page in frames.items() if page.embedded or "srcdoc" not in tag.attributes}
    job.site.inputs.count(sum(map(len, changed.values())))

    # Each file that a script asks for may be a script that asks for more. A stage runs again only for new code.
    link = cache(partial(link_modules, job, graph))
    check_syntax = cache(lambda survey: syntax.start_check(job.esbuild, survey.unlinked_scripts, survey.document))
    surveys: dict[object, Survey] = {}
    wanted = list(included(job.site, include))
    included_keys = frozenset(folded.key_of(each.url) for each in wanted)

    def survey_of(draft: Draft) -> Survey:
        survey = Survey(job, graph, draft.modules, included_keys, draft.document, draft.embedded)
        return surveys.setdefault(draft.code, survey)

    def draft_with(cargo: Cargo) -> Draft:
        return state_edits(graph, changed, link(cargo.importable), cargo)

    cargo, modules = Cargo(), Modules()
    for rounds in count():
        cargo = carry(job, graph, modules, cargo, wanted)
        if rounds >= chains.ROUNDS_THAT_SHOW_ONE:
            cargo = chains.followed(job, graph, modules, cargo, wanted, lambda c: survey_of(draft_with(c)).asked_for)
        draft = draft_with(cargo)
        modules, survey = draft.modules, survey_of(draft)
        if wanted := survey.missing_before_scan(cargo):
            continue
        syntax_errors = check_syntax(survey)
        if not (wanted := survey.missing_after_scan(cargo)):
            break

    plan = make_plan(draft, survey.page)
    scanned = replace(survey.page, embedded=plan.embedded, requested=[*survey.page.requested, *survey.possible_loads])
    in_frames = {name: file for page in frames.values() for name, file in page.embedded.items()}
    remarks = (*modules.remarks, *syntax_errors(), *(remark for page in frames.values() for remark in page.remarks))
    return FoldedPage(emit(job, plan), scanned, in_frames | listing(plan), remarks)


def _vendor(entry: Entry, options: Options, inputs: Inputs) -> AbstractContextManager[Vendoring | None]:
    if not options.vendor:
        return nullcontext()
    # Only a build that vendors pays for importing an HTTP client.
    from .remote.vendor import open_vendor

    return open_vendor(Path(options.lock or entry.folder / "mcpfold.lock"), options, inputs)
