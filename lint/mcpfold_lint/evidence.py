"""What a run of the page shows about the problems that the scanner found."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from . import urls
from .cases import Case, case_from_run
from .findings import Severity
from .loads import HOLE, Doubt, Kind
from .owners import owner_of
from .policy.csp import parse_expression
from .rules import RULES
from .rules.context import Context
from .source import Span, shorten
from .visit import Blocked, Ending, FailedLoad, Visit

# In bytes. The browser points somewhere inside a call, and the scanner at its start or at an argument.
_NEAR, _SAME_CALL = 200, 20
_CODE = ("eval", "wasm-eval")
_FALLBACK = Doubt("it may be only a fallback: the run is offline, so the same request to a declared origin failed")


class Obstacle(NamedTuple):
    """Why a suspect could not be settled, and what would let it be."""

    why: str
    fix: str


def waits_for_result(visit: Visit) -> bool:
    """Whether the page connected to its host, and has code that takes a tool's result."""
    return (visit.tried_handshake or visit.read_openai) and bool(re.search(rb"tool-result|toolOutput", visit.page.data))


def obstacle_in(visit: Visit) -> Obstacle | None:
    """None if the page did its job, so that what it never reached is cleared."""
    look_into = "see why with mcpfold verify, and correct that"
    stopped = [load for load in visit.failed if load.was_stopped]
    if script := next((load for load in stopped if load.directive == Kind.SCRIPT), None):
        why = f"the run is offline, and the page needs the script {shorten(script.url)}"
        return Obstacle(why, "fold remote scripts in with mcpfold build --vendor")
    if visit.ending is not Ending.FINISHED:
        ending = {Ending.HUNG: "hung", Ending.CRASHED: "crashed", Ending.LEFT: "navigated away"}[visit.ending]
        return Obstacle(f"the page {ending} when it was run", look_into)
    if visit.missed_click:
        return Obstacle(f"{visit.missed_click} could not be clicked", "correct --click")
    # A request that fails only because the run is offline is no fault of the page, even if nothing catches it.
    if (visit._replace(thrown=()) if stopped else visit).did_its_job:
        return None
    cause = f"threw {shorten(visit.thrown[0].detail)}" if visit.thrown else "did not finish starting"
    return Obstacle(f"the page {cause} when it was run", look_into)


def _word(load: FailedLoad) -> str:
    target = urls.target(load.url)
    return target.word if target else load.url


def _went_uncaught(blocked: Blocked, visit: Visit) -> bool:
    """Code that looks like a harmless probe is a fault all the same if nothing catches the refusal."""
    thrown_at = (error.span.start for error in visit.thrown if "EvalError" in error.detail)
    return blocked.caller is not None and any(abs(at - blocked.caller.start) < _SAME_CALL for at in thrown_at)


def _sightings(visit: Visit) -> Iterator[tuple[Blocked, Visit]]:
    """Each thing that the browser refused, with a visit in which nothing else was refused."""
    for blocked in visit.blocked:
        if not blocked.is_probe or _went_uncaught(blocked, visit):
            yield blocked, visit._replace(blocked=(blocked._replace(is_probe=False),), failed=())
    for load in visit.failed:
        if not load.was_stopped:
            yield Blocked(load.directive, _word(load), load.url, load.span), visit._replace(blocked=(), failed=(load,))


def _could_be(case: Case, seen: Blocked) -> bool:
    word = case.problem.blocked
    if word is None:
        # A worker or a frame whose URL the scanner could not work out.
        return case.problem.load is not None
    pattern, target = parse_expression(word), urls.target(seen.word)
    return word == seen.word or bool("*" in word and pattern and target and pattern.matches(target))


def _is_near(case: Case, span: Span) -> bool:
    site = case.problem.span
    return site.source.path == span.source.path and site.start - _NEAR <= span.start <= site.end + _NEAR


def _asks_for(case: Case, url: str) -> bool:
    """Whether a relative URL, perhaps known only in part, can be the one that was requested."""
    written = case.problem.load and urls.join(case.problem.load.url)
    parts = re.split(f"{HOLE}+", urls.without_query(written or "").removeprefix(urls.OWN_ORIGIN), maxsplit=4)
    return bool(written and re.fullmatch(".*".join(map(re.escape, parts)), urls.without_query(url)))


def _is_sure(case: Case) -> bool:
    return case.is_silenced or (case.severity is Severity.ERROR and not case.is_suspect)


def _culprits(seen: Blocked, alike: Sequence[Case], context: Context) -> list[Case]:
    """The cases that explain a sighting. It is none of them if the scanner missed the site."""
    candidates = [case for case in alike if _could_be(case, seen)]
    named = [case for case in candidates if case.problem.blocked]
    if "://" in seen.word and named:
        return named
    if seen.word == "self" and (asking := [case for case in named if _asks_for(case, seen.url)]):
        return asking
    # For a load in markup, the browser gives only where its parser happened to be.
    is_call = seen.word in _CODE or seen.directive == Kind.WORKER
    where = ((is_call and seen.caller) or seen.span).resolve()
    if near := [case for case in named or candidates if _is_near(case, where)]:
        return [min(near, key=lambda case: abs(case.problem.span.start - where.start))]
    if seen.word != "self" and where.start == where.end:
        return named
    package = owner_of(where, context.page.document.source.path).package
    in_package = [case for case in named if package and case.problem.package == package and seen.word != "self"]
    # A worker may be started through a wrapper, such as that of a built page, which then takes the blame.
    return in_package[:1] or list(filter(_is_sure, named)) or (named if seen.directive == Kind.WORKER else [])


def _led_to(case: Case, lead: Case) -> Case:
    """A URL that the app spelt out is the app's, whichever package requested it."""
    if lead.owner.is_app:
        case = replace(case, problem=case.problem._replace(span=lead.problem.span, package=None), owner=lead.owner)
    return replace(case, is_silenced=case.is_silenced or lead.has_comment)


def _may_be_a_fallback(seen: Blocked, visit: Visit) -> bool:
    """Whether the same thing was asked of a declared origin, which would have answered in a host."""
    target = urls.target(seen.url)
    stopped = filter(None, (urls.target(load.url) for load in visit.failed if load.was_stopped))
    return bool(target and target.is_remote and target.path != "/" and target.path in (each.path for each in stopped))


class Evidence(NamedTuple):
    confirmed: frozenset[Case]
    """The cases whose load the browser refused."""
    discovered: tuple[Case, ...]
    """What it refused that the scanner had not found."""


def evidence_of(visits: Iterable[Visit], cases: Sequence[Case], context: Context) -> Evidence:
    confirmed: set[Case] = set()
    discovered = []
    leads = {case.problem.blocked: case for case in cases if case.problem.is_lead}
    for visit in visits:
        by_directive = defaultdict(list)
        for case in cases:
            if visit.host.name in case.problem.hosts or not case.problem.hosts:
                by_directive[case.problem.directive].append(case)
        for seen, alone in _sightings(visit):
            culprits = _culprits(seen, by_directive[seen.directive], context)
            # The scanner gives a note for code that only tries whether it may compile, and carries on.
            confirmed.update(c for c in culprits if c.severity is not Severity.NOTE or seen.word not in _CODE)
            if lead := leads.get(seen.word):
                confirmed.add(lead)
            for rule in () if culprits else (RULES["policy-violation"], RULES["failed-load"]):
                for problem in rule.run(alone):
                    case = case_from_run(rule, problem._replace(hosts=(visit.host.name,)), context)
                    if lead and not lead.owner.is_app and _may_be_a_fallback(seen, visit):
                        case = replace(case, problem=case.problem._replace(doubt=_FALLBACK))
                    discovered.append(_led_to(case, lead) if lead else case)
    return Evidence(frozenset(confirmed), tuple(discovered))
