"""From a scanned page to its report, and to the record that lets a later check agree."""

from dataclasses import dataclass, replace

from mcpfold_lint import gate
from mcpfold_lint.cases import cases_of
from mcpfold_lint.findings import Report
from mcpfold_lint.record import Record, read_record
from mcpfold_lint.rules.context import Context

from ..options import Options


@dataclass(frozen=True)
class Verdict:
    report: Report
    record: Record


def _with_remote_loads(context: Context) -> Context:
    from ..remote.online import follow

    return replace(context, followed=follow(context))


def verdict_on(context: Context, options: Options) -> Verdict:
    context = _with_remote_loads(context) if options.online else context
    cases = list(cases_of(context, read_record(context.text.data)))
    heard = [(case.rule, case.problem) for case in cases if not case.is_silenced]
    ignored = sorted({case.site for case in cases if case.is_silenced})
    return Verdict(gate.report(heard, context.settings, context.metadata), Record(ignored))
