"""Judges a page that the pipeline has just rendered."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mcpfold_lint import gate
from mcpfold_lint.findings import Report
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.remarks import Remark
from mcpfold_lint.rules.context import Context, Settings
from mcpfold_lint.scan.page import Page
from mcpfold_lint.source import Source

from ..options import Options
from ..settings import settings_of
from ..site.inputs import Inputs
from .verdict import with_remote_loads


@dataclass(frozen=True)
class Judgement:
    report: Report
    html: bytes
    """The page to publish."""


def judge_build(
    page: Page,
    html: Source,
    entry: Path | None,
    metadata: Metadata,
    options: Options,
    inputs: Inputs,
    remarks: Iterable[Remark] = (),
) -> Judgement:
    context = Context(page, html, metadata, settings_of(options, inputs), tuple(remarks))
    if not options.check:
        return Judgement(Report(), html.data)
    return Judgement(gate.judge(with_remote_loads(context, options), True)[0], html.data)


def judge(
    page: Page, metadata: Metadata, settings: Settings, online: bool, has_comments: bool
) -> tuple[Report, set[str]]:
    """Only until the pipeline calls `judge_build`."""
    context = Context(page, Source("", bytes(page.size)), metadata, settings)
    return gate.judge(with_remote_loads(context, Options(online=online)), has_comments)
