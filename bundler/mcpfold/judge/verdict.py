"""From a scanned page to its report, and to the record that lets a later check agree."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mcpfold_lint import gate, ignoring, packages, suspects
from mcpfold_lint.cases import Case, cases_of
from mcpfold_lint.findings import Report
from mcpfold_lint.record import Record, read_record
from mcpfold_lint.rules.context import Context

from ..options import Options
from ..site.inputs import Inputs
from .runs import settling_run


class PageVerdict(NamedTuple):
    report: Report
    record: Record


def _with_remote_loads(context: Context) -> Context:
    from ..remote.online import follow

    return replace(context, followed=follow(context))


def _refuse_unknown_packages(cases: list[Case], context: Context, page: Path | None, inputs: Inputs) -> None:
    """A name in `--ignore` that is no rule must be a package of this app, or else it is a mistake."""
    folder = (page.parent if page else Path()).absolute()

    def is_package(name: str) -> bool:
        return (
            packages.is_known(name)
            or any(case.problem.package == name for case in cases)
            or any(inputs.target(parent / "node_modules" / name)[0] for parent in (folder, *folder.parents))
        )

    ignoring.validate(context.settings.ignore, is_package)


def verdict_on(context: Context, page: Path | None, options: Options, inputs: Inputs) -> PageVerdict:
    """`page` is the file that the user named, beside which a sample result may lie."""
    context = _with_remote_loads(context) if options.online else context
    record = read_record(context.text.data)
    cases = cases_of(context, record)
    _refuse_unknown_packages(cases, context, page, inputs)
    outcome = settling_run(suspects.hosts_to_run(cases, context, record), cases, context, page, options, inputs)
    report = gate.report(suspects.decided(cases, context, record, outcome), context.settings, context.metadata)
    return PageVerdict(report, suspects.record_of(cases, context, record, outcome))
