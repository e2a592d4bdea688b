"""Judges a page that the pipeline has just rendered."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mcpfold_lint import files, ignoring
from mcpfold_lint.findings import Report
from mcpfold_lint.owners import package_of
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.record import Record, read_record, with_record, without_record
from mcpfold_lint.remarks import Remark
from mcpfold_lint.rules.context import Context
from mcpfold_lint.scan.page import Page
from mcpfold_lint.source import Source

from ..options import Options
from ..settings import settings_of
from ..site.inputs import Inputs
from .runs import verification
from .verdict import PageVerdict, verdict_on

_CODE_SUFFIXES = (".html", ".htm", ".css", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")


class Judgement(NamedTuple):
    report: Report
    html: bytes
    """The page to publish."""


def _refuse_misspelt_comments(entry: Path | None, inputs: Inputs) -> None:
    """Also where nothing is wrong today, as the comment would fail on the day that it is needed."""
    home = entry and package_of(files.label(entry))
    for path, data in inputs.contents.items():
        if path.endswith(_CODE_SUFFIXES) and ignoring.MARK in data and package_of(files.label(path)) in (None, home):
            ignoring.refuse_unknown_names(ignoring.comments_in(files.decode(files.label(path), data)))


def _with_record(html: bytes, record: Record) -> bytes:
    """Even an empty record is written beside an ignore comment, so that the comment no longer counts."""
    body = without_record(html)
    is_needed = record.ignored or record.packages or record.settled or ignoring.MARK in body
    return with_record(body, record) if is_needed else body


def judge_build(
    page: Page,
    html: Source,
    entry: Path | None,
    metadata: Metadata,
    options: Options,
    inputs: Inputs,
    remarks: Iterable[Remark] = (),
) -> Judgement:
    context = Context(page, html, metadata, settings_of(options, inputs))
    verdict = PageVerdict(Report(), read_record(html.data))
    if options.check:
        _refuse_misspelt_comments(entry, inputs)
        verdict = verdict_on(replace(context, remarks=tuple(remarks)), entry, options, inputs)
    elif any(ignoring.MARK in data for data in (html.data, *inputs.contents.values())):
        # The page still has to carry what its comments silence, for a later check.
        unchecked = replace(options, online=False, browser=False)
        verdict = PageVerdict(Report(), verdict_on(context, entry, unchecked, inputs).record)
    report = verdict.report
    if options.verify:
        report = report.with_run(verification(context, entry, options, inputs))
    return Judgement(report, _with_record(html.data, verdict.record))
