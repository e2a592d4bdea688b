"""Checks a finished page."""

from pathlib import Path
from typing import Any

from mcpfold_lint import gate
from mcpfold_lint.findings import Report
from mcpfold_lint.loads import Feature, Use
from mcpfold_lint.policy import host
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.rules.context import Settings
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.js.tree import ScriptCache
from mcpfold_lint.scan.page import Page, scan_page, scripts_of
from mcpfold_lint.source import Source, unify_newlines

from .link import compile
from .link.service import Service
from .options import Options
from .site.inputs import Inputs
from .site.pages import metadata_of, page_path, read_page, refuse_non_page


def settings_of(options: Options, inputs: Inputs) -> Settings:
    ignore = tuple(options.ignore)
    gate.validate_ignores(ignore)
    hosts = host.select(options.hosts, inputs.read)
    return Settings(hosts, options.strict, ignore, options.loopback, options.max_size)


def scan(document: Document) -> Page:
    """The scanner parses only parts of a large script, so esbuild checks its syntax meanwhile."""
    cache: ScriptCache = {}
    with Service() as service:
        large = [script for script in scripts_of(document, None, cache) if not script.is_whole]
        checks = [(script, compile.check_syntax(service, script.code)) for script in large]
        page = scan_page(document, None, cache)
        broken = [(script, error) for script, result in checks if (error := result())]
    unnoticed = [(script, error) for script, error in broken if not script.is_whole]
    for script, _ in unnoticed:
        script.parse_whole()
    page = scan_page(document, None, cache) if unnoticed else page
    page.uses += [Use(Feature.UNCHECKED, *error) for script, error in broken if not script.syntax_error()]
    return page


def judge(
    page: Page, metadata: Metadata, settings: Settings, online: bool, has_comments: bool
) -> tuple[Report, set[str]]:
    if online:
        from .remote.online import follow

        follow(page, metadata, settings)
    return gate.judge(page, metadata, settings, has_comments)


def check_document(document: Document, metadata: Metadata, options: Options, inputs: Inputs) -> Report:
    settings = settings_of(options, inputs)
    has_comments = gate.has_ignore_mark(document.source.data)
    return judge(scan(document), metadata, settings, options.online, has_comments)[0]


def check_file(given: Path, options: Options, inputs: Inputs) -> Report:
    path = page_path(given, inputs)
    return check_document(read_page(path, inputs), metadata_of(options, path, inputs), options, inputs)


def check_text(text: str, name: str, options: Options, metadata: Metadata | None = None) -> Report:
    inputs = Inputs()
    data = unify_newlines(text.removeprefix("\ufeff").encode(errors="replace"))
    inputs.count(len(data))
    document = refuse_non_page(Document(Source(name, data)))
    return check_document(document, metadata or metadata_of(options, None, inputs), options, inputs)


def smallest_metadata(given: Path, options: Options) -> tuple[dict[str, Any], Report]:
    """What the page needs declared, and what is still wrong once it is."""
    inputs = Inputs()
    document = read_page(page_path(given, inputs), inputs)
    page, settings, online = scan(document), settings_of(options, inputs), options.online
    permissions: dict[str, Any] = {use.detail: {} for use in page.uses if use.feature is Feature.PERMISSION}
    csp: dict[str, list[str]] = {}
    has_comments = gate.has_ignore_mark(document.source.data)
    # Declaring a base moves the relative URLs to a new origin, so this goes round until nothing is new.
    while True:
        meta = {"ui": {"csp": csp, **({"permissions": permissions} if permissions else {})}}
        report = judge(page, Metadata.of(meta), settings, online, has_comments)[0]
        if not report.remedies or report.remedies[0].csp == csp:
            return meta, report
        csp = report.remedies[0].csp
