"""Gives each case its verdict, from whose code it is in and from what a run showed. docs/findings.md has the table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .cases import Case
from .evidence import Evidence, Obstacle
from .findings import Severity
from .loads import EVAL, WASM_EVAL, Doubt, Kind, Load
from .policy.host import BUILT_IN, Host, built_in
from .policy.judge import Judge
from .record import Record
from .rules.context import Context
from .rules.dormant import Unreached
from .rules.registry import Problem, Raised, problems

_URLS_NO_METADATA_ALLOWS = {"eval": EVAL, "wasm-eval": WASM_EVAL, "blob": "blob:", "data": "data:"}
# Libraries do these behind an option, or after a test of their own.
_SELDOM_REACHED_IN_PACKAGES = ("blocked-dialog", "blocked-link", "unguarded-storage")


class Outcome(NamedTuple):
    """Of the attempt to run the page."""

    evidence: Evidence
    obstacles: Mapping[str, Obstacle | None]
    """For each host that had a suspect left to settle. None where the page did its job."""


def _hosts_of(case: Case, context: Context) -> tuple[str, ...]:
    return case.problem.hosts or tuple(host.name for host in context.settings.chosen)


def _open_hosts(case: Case, context: Context, record: Record) -> list[str]:
    return [host for host in _hosts_of(case, context) if case.site not in record.settled.get(host, ())]


def hosts_to_run(cases: Iterable[Case], context: Context, record: Record) -> list[Host]:
    """Those under which there is a suspect or a lead that the page's build did not settle."""
    names = {host for case in cases if case.needs_a_run for host in _open_hosts(case, context, record)}
    return [host for host in context.settings.chosen if host.name in names]


def _hosts_that_allow(problem: Problem) -> list[str]:
    url = _URLS_NO_METADATA_ALLOWS.get(problem.blocked or "")
    if url is None or problem.directive not in list(Kind):
        return []
    load = (problem.load or Load(Kind(problem.directive), url, "", problem.span))._replace(url=url)
    return [name for name in BUILT_IN if not Judge(built_in(name), None).verdict(load).is_blocked]


def _cure(case: Case) -> str:
    """The user cannot edit a package, so the rule's own fix serves only if it is about the metadata."""
    problem, cure = case.problem, case.known and case.known.cure
    if problem.addition or not problem.package or (not cure and problem.blocked == "self"):
        return problem.fix
    flags = " ".join(f"--host {name}" for name in _hosts_that_allow(problem))
    elsewhere = f"\nhosts that allow it: {flags}" if flags else ""
    return (cure or f"do without the part of {problem.package} that needs this, or use its CSP build") + elsewhere


def _because(problem: Problem, reason: str) -> str:
    return f"{problem.why}; {reason}" if problem.why else reason


def _confirmed(case: Case) -> Raised:
    why = _because(case.problem, "the browser refused it when the page was run")
    return case.rule, case.problem._replace(why=why, fix=_cure(case), severity=Severity.ERROR, doubt=None)


def _unsettled(case: Case, obstacle: Obstacle) -> Raised:
    problem = case.problem
    why = _because(problem, f"only a run can tell whether this code is reached, and {obstacle.why}")
    fix = f"to settle it, {obstacle.fix}\nif it is reached: {_cure(case)}"
    fix += f"\nif you know that it is not: --ignore {problem.package}" if problem.package else ""
    return case.rule, problem._replace(message=problem.message.replace(" will ", " may ", 1), why=why, fix=fix)


def _dormant(case: Case, why: str) -> Raised:
    return next(problems(Unreached(case.problem, why), "settling"))


def _in_a_package(case: Case) -> Raised:
    """A warning about something that no run can see, such as a dialog."""
    problem = case.problem
    if case.severity is not Severity.WARNING or not problem.package or problem.directive:
        return case.rule, problem
    severity = Severity.NOTE if case.rule.name in _SELDOM_REACHED_IN_PACKAGES else Severity.WARNING
    doubt = Doubt(f"the app may never use that part of {problem.package}", severity)
    return case.rule, problem._replace(doubt=doubt, fix=f"{problem.fix}\nif it never does: --ignore {problem.package}")


def _obstacle(case: Case, context: Context, record: Record, outcome: Outcome) -> Obstacle | None:
    return next(filter(None, (outcome.obstacles[host] for host in _open_hosts(case, context, record))), None)


def decided(cases: Sequence[Case], context: Context, record: Record, outcome: Outcome) -> Iterator[Raised]:
    discovered = [case for case in outcome.evidence.discovered if not case.is_silenced]
    refused = [case for case in discovered if case.severity is Severity.ERROR]
    refused += [case for case in outcome.evidence.confirmed if not case.is_silenced and not case.problem.is_lead]
    at_fault = {case.problem.package for case in refused if not case.owner.is_app}
    yield from ((case.rule, case.problem._replace(fix=_cure(case))) for case in discovered)
    for case in (case for case in cases if not case.is_silenced):
        if case in outcome.evidence.confirmed:
            # What the browser saw is reported in a lead's place.
            yield from () if case.problem.is_lead else (_confirmed(case),)
        elif not case.is_suspect:
            yield _in_a_package(case)
        elif case.problem.package in at_fault:
            # The package's error comes first. Its other sites are settled by the run after the cure.
            continue
        elif (obstacle := _obstacle(case, context, record, outcome)) is None:
            yield _dormant(case, "the page was run, did its job and never reached it")
        elif refused:
            yield _dormant(case, "the page was run, and had not reached it when something else was blocked")
        elif case.known and case.known.idle:
            yield _dormant(case, f"{case.known.idle}; no run settled it, as {obstacle.why}")
        else:
            yield _unsettled(case, obstacle)


def record_of(cases: Sequence[Case], context: Context, record: Record, outcome: Outcome) -> Record:
    """What a later check of the page needs to know to come to the same verdict."""
    settled: dict[str, set[str]] = defaultdict(set)
    for case in cases:
        if case.needs_a_run and case not in outcome.evidence.confirmed:
            open_hosts = _open_hosts(case, context, record)
            for host in _hosts_of(case, context):
                if host not in open_hosts or outcome.obstacles[host] is None:
                    settled[host].update(case.sites)
    not_the_apps = (case for case in cases if case.is_worth_recording)
    return Record(
        sorted({site for case in cases if case.has_comment for site in case.sites}),
        {site: case.owner.package or "" for case in not_the_apps for site in case.sites},
        {host: sorted(sites) for host, sites in settled.items()},
    )
