"""Notices output that was made for an asset server, though its files lie beside the page."""

from dataclasses import replace

from mcpfold_lint import urls
from mcpfold_lint.findings import Report
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan import html
from mcpfold_lint.scan.document import Document

from ..site.files import Site


def suggest_base(report: Report, site: Site, document: Document) -> Report:
    """Adds `--base` to the fix of each finding about the origin of such a script or stylesheet."""
    origins = {finding.blocked for finding in report.findings if finding.blocked and not site.address.asset_base}
    hints: dict[str | None, str] = {}
    for found in (each for element in document.elements if origins for each in html.attribute_urls(element)):
        target = urls.target(found.url) if found.slot.kind in (Kind.SCRIPT, Kind.STYLE) else None
        if target and target.is_remote and target.word in origins and (path := site.base_for(target.path)):
            hints.setdefault(target.word, f"its files lie beside the page, so add --base {target.word}{path}; or ")
    findings = [replace(each, fix=hints.get(each.blocked, "") + each.fix) for each in report.findings]
    return replace(report, findings=findings) if hints else report
