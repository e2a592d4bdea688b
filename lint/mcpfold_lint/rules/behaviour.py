"""Rules about what a page did in a real browser."""

from collections.abc import Iterator
from typing import NamedTuple

from ..findings import Addition, Severity
from ..loads import Kind
from ..policy.host import Host
from ..policy.metadata import Metadata, list_for
from ..source import Span, shorten
from .registry import Problem, rule


class Event(NamedTuple):
    """Something that the browser reported."""

    what: str
    """`violation`, `failed-load`, `error`, `blank`, `no-handshake` or `hang`."""
    detail: str
    span: Span
    directive: str = ""
    reason: str = ""


class Run(NamedTuple):
    events: list[Event]
    metadata: Metadata
    host: Host

    def seen(self, what: str) -> Iterator[Event]:
        return (event for event in self.events if event.what == what)


@rule("policy-violation", Severity.ERROR, "browser")
def policy_violation(run: Run) -> Iterator[Problem]:
    """The browser blocked something while the page ran under the host's policy.

    This catches URLs that only a tool result supplies. An eval probe that the page catches is not reported.
    """
    for event in run.seen("violation"):
        kind = next((kind for kind in Kind if kind == event.directive), None)
        addition = Addition(list_for(kind), event.detail) if kind and "://" in event.detail else None
        if addition and (kind is Kind.OBJECT or not run.host.honours(addition.key)):
            addition = None
        yield Problem(
            f"the browser blocked {event.detail} under {event.directive}",
            event.span,
            run.metadata.how_to_declare(addition) if addition else "change the code: no metadata allows this here",
            f"the page asked for {shorten(event.reason)}" if event.reason else "",
            directive=event.directive,
            blocked=event.detail,
            addition=addition,
            group=f"{event.directive} {event.detail}",
        )


@rule("failed-load", Severity.ERROR, "browser")
def failed_load(run: Run) -> Iterator[Problem]:
    """A request that the policy allowed did not succeed.

    A relative URL reaches nothing in a host. With `--offline`, a remote request is stopped on purpose,
    and is a note.
    """
    for event in run.seen("failed-load"):
        is_own, is_stopped = event.detail.startswith("/"), event.reason == "offline"
        fix = (
            "fold the file in with mcpfold build" if is_own else "check the URL, and that its server sends CORS headers"
        )
        yield Problem(
            f"{shorten(event.detail)} did not load",
            event.span,
            "run without --offline to try it" if is_stopped else fix,
            event.reason,
            Severity.NOTE if is_stopped else None,
            directive=event.directive if is_own else None,
            blocked="self" if is_own else None,
            group=event.detail,
        )


@rule("uncaught-error", Severity.ERROR, "browser")
def uncaught_error(run: Run) -> Iterator[Problem]:
    """The page threw an error, or rejected a promise, that nothing caught.

    `mcpfold preview` shows the page under the same policy, where the browser's own tools can debug it.
    """
    for event in run.seen("error"):
        yield Problem(
            f"uncaught {shorten(event.detail, 300)}", event.span, "correct the code that throws", group=event.detail
        )


@rule("blank-view", Severity.ERROR, "browser")
def blank_view(run: Run) -> Iterator[Problem]:
    """The page showed nothing.

    A page that draws only once it has a result needs `--tool-result`; without one this is a warning.
    """
    for event in run.seen("blank"):
        fix = "correct the other findings" if event.detail else "pass --tool-result, if the page waits for one"
        yield Problem("the view is blank", event.span, fix, severity=None if event.detail else Severity.WARNING)


@rule("no-handshake", Severity.ERROR, "browser")
def no_handshake(run: Run) -> Iterator[Problem]:
    """The page did not finish the `ui/initialize` handshake.

    Until it does, the host sends it no tool input or result. A page that never starts one is a warning
    when no result was to be sent, since a static page needs none.
    """
    for event in run.seen("no-handshake"):
        fix = "call app.connect(), or send ui/initialize and then ui/notifications/initialized"
        severity = None if event.detail else Severity.WARNING
        yield Problem("the page never finished connecting to the host", event.span, fix, event.reason, severity)


@rule("page-hangs", Severity.ERROR, "browser")
def page_hangs(run: Run) -> Iterator[Problem]:
    """The page stopped responding, and was ended at the time limit.

    Look for a loop that never ends, or raise `--timeout`.
    """
    for event in run.seen("hang"):
        yield Problem(f"the page was still busy after {event.detail}", event.span, "end the loop, or raise --timeout")
