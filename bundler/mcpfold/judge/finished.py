"""Checks a finished page."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcpfold_lint import ignoring
from mcpfold_lint.findings import Report
from mcpfold_lint.loads import Feature
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.rules.context import Context
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.js.tree import ScriptCache
from mcpfold_lint.scan.page import scan_page, scripts_of
from mcpfold_lint.source import Source, unify_newlines

from ..link.service import Service
from ..options import Options
from ..settings import settings_of
from ..site.inputs import Inputs
from ..site.pages import metadata_of, page_path, read_page, refuse_non_page
from . import syntax
from .verdict import verdict_on


def _context(
    document: Document, metadata: Metadata, options: Options, inputs: Inputs, esbuild: Service | None = None
) -> Context:
    settings = settings_of(options, inputs)
    ignoring.refuse_unknown_names(ignoring.comments_in(document.source))
    cache: ScriptCache = {}
    with nullcontext(esbuild) if esbuild else Service() as service:
        syntax_errors = syntax.start_check(service, scripts_of(document, None, cache), document)
        page = scan_page(document, None, cache)
        remarks = (*syntax_errors(), *syntax.start_check(service, page.framed_scripts)())
    return Context(page, document.source, metadata, settings, remarks)


def check_file(given: Path, options: Options, inputs: Inputs, esbuild: Service | None = None) -> Report:
    """A caller that checks many pages passes an `esbuild` that it keeps, here and to `check_source`."""
    path = page_path(given, inputs)
    context = _context(read_page(path, inputs), metadata_of(options, path, inputs), options, inputs, esbuild)
    return verdict_on(context, path, options, inputs).report


def check_source(
    source: Source,
    options: Options,
    metadata: Metadata | None = None,
    app_tools: Mapping[str, bool] | None = None,
    esbuild: Service | None = None,
) -> Report:
    """Checks a page that is in no file of its own. Findings stand where the source's trace leads."""
    inputs = Inputs()
    inputs.count(len(source.data))
    metadata = metadata or metadata_of(options, None, inputs)
    context = _context(refuse_non_page(Document(source)), metadata, options, inputs, esbuild)
    context = replace(context, settings=context.settings._replace(app_tools=app_tools))
    return verdict_on(context, None, options, inputs).report


def check_text(text: str, name: str, options: Options, metadata: Metadata | None = None) -> Report:
    data = unify_newlines(text.removeprefix("\ufeff").encode(errors="replace"))
    return check_source(Source(name, data), options, metadata)


def smallest_metadata(given: Path | Source, options: Options) -> tuple[dict[str, Any], Report]:
    """What the page needs declared, and what is still wrong once it is."""
    inputs = Inputs()
    if isinstance(given, Source):
        path, document = None, refuse_non_page(Document(given))
    else:
        path = page_path(given, inputs)
        document = read_page(path, inputs)
    context = _context(document, Metadata.of({}), options, inputs)
    permissions: dict[str, Any] = {use.detail: {} for use in context.uses(Feature.PERMISSION)}
    csp: dict[str, list[str]] = {}
    # Declaring a base moves the relative URLs to a new origin, so this goes round until nothing is new.
    while True:
        meta = {"ui": {"csp": csp, **({"permissions": permissions} if permissions else {})}}
        report = verdict_on(replace(context, metadata=Metadata.of(meta)), path, options, inputs).report
        if not report.remedies or report.remedies[0].csp == csp:
            return meta, report
        csp = report.remedies[0].csp
