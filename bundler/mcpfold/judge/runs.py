"""Runs the page in the machine's browser, to settle suspects or for `build --verify`."""

from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from mcpfold_lint import files
from mcpfold_lint.cases import Case
from mcpfold_lint.evidence import Evidence, Obstacle, evidence_of, obstacle_in, waits_for_result
from mcpfold_lint.findings import Report
from mcpfold_lint.policy.host import Host
from mcpfold_lint.rules.context import Context
from mcpfold_lint.suspects import Outcome
from mcpfold_lint.visit import Ending, Visit

from ..browser import program
from ..browser.sample import Sample, result_path, sample_of
from ..errors import ToolError
from ..options import Options
from ..site.inputs import Inputs, Look

_NO_EVIDENCE = Evidence(frozenset(), ())
_FORBIDDEN = Obstacle("--no-browser forbids one", "leave out --no-browser")
_PROVIDE_A_BROWSER = "install Chrome, Chromium or Edge, or name one with --browser or MCPFOLD_BROWSER"


def _running() -> ModuleType:
    """Most pages need no browser, so they do not wait for its driver to be imported."""
    from ..browser import running

    return running


def _visits(
    hosts: Sequence[Host], context: Context, sample: Sample, options: Options, inputs: Inputs
) -> Sequence[Visit]:
    browser = program.find(options.browser)
    if browser is None:
        raise ToolError("no browser was found")
    # The outcome may be cached, but not for another browser, or for another version of this one.
    inputs.variable("PATH")
    inputs.variable("MCPFOLD_BROWSER")
    inputs.target(browser)
    inputs.observe(Look.STATUS, browser)
    return list(_running().run_offline(context.text, context.metadata, hosts, sample, options))


def _obstacle(visit: Visit, sample: Sample, sample_path: Path | None) -> Obstacle | None:
    if sample.tool_result is not None or not waits_for_result(visit):
        return obstacle_in(visit)
    fix = "give it a real tool result with --tool-result"
    fix += f", or save one as {files.label(sample_path)}" if sample_path else ""
    return Obstacle("the page waits for a tool result, and there is no sample", fix)


def settling_run(
    hosts: Sequence[Host], cases: Sequence[Case], context: Context, page: Path | None, options: Options, inputs: Inputs
) -> Outcome:
    """With no host to run under, no browser is started. A run that cannot be made settles nothing."""
    names = [host.name for host in hosts]
    # A sample that the user names is read in any case, so that a wrong name is noticed.
    sample = sample_of(options, page if hosts else None, inputs)
    if not hosts or options.browser is False:
        return Outcome(_NO_EVIDENCE, dict.fromkeys(names, _FORBIDDEN))
    try:
        visits = _visits(hosts, context, sample, options, inputs)
    except ToolError as error:
        inputs.is_cacheable = False
        return Outcome(_NO_EVIDENCE, dict.fromkeys(names, Obstacle(error.message, _PROVIDE_A_BROWSER)))
    # A page may hang only because the machine is busy.
    if any(visit.ending in (Ending.HUNG, Ending.CRASHED) for visit in visits):
        inputs.is_cacheable = False
    sample_path = page and result_path(page, options, inputs)
    obstacles = {visit.host.name: _obstacle(visit, sample, sample_path) for visit in visits}
    return Outcome(evidence_of(visits, cases, context), obstacles)


def verification(context: Context, page: Path | None, options: Options, inputs: Inputs) -> Report:
    """What `verify` finds. It can depend on the web and on a server, so it is never cached."""
    inputs.is_cacheable = False
    sample = sample_of(options, page, inputs)
    report: Report = _running().verify_page(context.text, context.metadata, context.settings, sample, options)
    return report
