"""Rules about what a page did in a real browser."""

from collections.abc import Iterator

from ..findings import Addition, Severity
from ..loads import Kind
from ..policy.metadata import list_for
from ..source import shorten
from ..visit import CallFailure, Ending, Handshake, Visit
from .registry import Problem, rule


def _offline_caveat(visit: Visit) -> str:
    stopped = next((load for load in visit.failed if load.was_stopped), None)
    return f"this may be because the run was offline, and so without {shorten(stopped.url)}" if stopped else ""


@rule("policy-violation", Severity.ERROR, "browser")
def policy_violation(visit: Visit) -> Iterator[Problem]:
    """The browser blocked something while the page ran under the host's policy.

    This catches URLs that only a tool result supplies. A library that only tests whether eval works is not reported.
    """
    for blocked in visit.blocked:
        if blocked.is_probe:
            continue
        kind = next((kind for kind in Kind if kind == blocked.directive), None)
        addition = Addition(list_for(kind), blocked.word) if kind and "://" in blocked.word else None
        if addition and (kind is Kind.OBJECT or not visit.host.honours(addition.key)):
            addition = None
        yield Problem(
            f"the browser blocked {blocked.word} under {blocked.directive}",
            blocked.span,
            visit.metadata.how_to_declare(addition) if addition else "change the code: no metadata allows this here",
            f"the page asked for {shorten(blocked.url)}" if blocked.url else "",
            directive=blocked.directive,
            blocked=blocked.word,
            addition=addition,
            group=f"{blocked.directive} {blocked.word} {bool(addition)}",
        )


@rule("failed-load", Severity.ERROR, "browser")
def failed_load(visit: Visit) -> Iterator[Problem]:
    """A request that the policy allowed did not succeed.

    A relative URL reaches nothing in a host. With `--offline`, a remote request is stopped on purpose,
    and is a note.
    """
    for load in visit.failed:
        message = f"{shorten(load.url)} did not load"
        if load.url.startswith("/"):
            fix, why = "fold the file in with mcpfold build", "a relative URL reaches nothing in a host"
            yield Problem(message, load.span, fix, why, directive=load.directive, blocked="self", group=load.url)
        elif load.was_stopped:
            fix = "run mcpfold verify without --offline to try it"
            yield Problem(message, load.span, fix, "the run was offline", Severity.NOTE, group=load.url)
        else:
            fix = "check the URL, and that its server sends CORS headers"
            yield Problem(message, load.span, fix, load.reason, group=load.url)


@rule("uncaught-error", Severity.ERROR, "browser")
def uncaught_error(visit: Visit) -> Iterator[Problem]:
    """The page threw an error, or rejected a promise, that nothing caught.

    `mcpfold preview` shows the page under the same policy, where the browser's own tools can debug it.
    """
    for error in visit.thrown:
        message = f"uncaught {shorten(error.detail, 300) or 'error with no message'}"
        yield Problem(message, error.span, "correct the code that throws", _offline_caveat(visit), group=message)


@rule("page-hangs", Severity.ERROR, "browser")
def page_hangs(visit: Visit) -> Iterator[Problem]:
    """The page stopped responding, or crashed its tab.

    Look for a loop that never ends. `--timeout` is how long the page may stay busy at one stretch.
    """
    if visit.ending is Ending.HUNG:
        yield Problem("the page was still busy at the time limit", visit.start, "end the loop, or raise --timeout")
    elif visit.ending is Ending.CRASHED:
        yield Problem("the page crashed its tab", visit.start, "look for code that takes memory without end")


@rule("no-handshake", Severity.ERROR, "browser")
def no_handshake(visit: Visit) -> Iterator[Problem]:
    """The page did not finish the `ui/initialize` handshake.

    Until it does, the host sends it no tool input or result, and Claude does not show it at all. On other hosts,
    a page that never starts one is a warning when no result was to be sent, since a static page needs none.
    A page that takes its data from `window.openai` needs none on ChatGPT.
    """
    if visit.handshake is Handshake.DONE or visit.ending is not Ending.FINISHED:
        return
    if visit.read_openai and not visit.tried_handshake:
        return
    span, fix = visit.start, "call app.connect(), or send ui/initialize and then ui/notifications/initialized"
    if visit.pinned_origin:
        why = f"it posts its messages to the origin {shorten(visit.pinned_origin.detail)}, which is not the host's"
        span, fix = visit.pinned_origin.span, 'pass "*" to postMessage: each host frames the view from another origin'
    elif visit.handshake is Handshake.BEGUN and visit.checks_origin:
        why = "it read the origin of the host's reply, and then sent no ui/notifications/initialized"
        fix = "test event.source === window.parent, not event.origin: each host frames the view from another origin"
    elif visit.handshake is Handshake.BEGUN:
        why = "it sent no ui/notifications/initialized"
    elif visit.tried_handshake:
        why, fix = "the host refused its first message", "correct that message"
    else:
        why = "; ".join(filter(None, ("it sent no ui/initialize", _offline_caveat(visit))))
    is_needed = visit.tried_handshake or visit.had_sample
    if visit.host.hides_until_handshake and not is_needed:
        is_needed, why = True, f"{why}, and {visit.host.title} shows no page until it has connected"
    severity = None if is_needed else Severity.WARNING
    yield Problem("the page never finished connecting to the host", span, fix, why, severity, group=why)


@rule("refused-message", Severity.ERROR, "browser")
def refused_message(visit: Visit) -> Iterator[Problem]:
    """The page sent a message that hosts refuse.

    Each message is validated against the schema of the official SDK, whose `AppBridge` hosts are built on.
    As there, a key that the schema does not know is ignored.
    """
    for refusal in visit.refused:
        fix = "send it in the shape that the MCP Apps specification gives, or use the SDK's App"
        if refusal.method == "initialize":
            fix = "send ui/initialize, with appInfo, appCapabilities and protocolVersion"
        message = f"the host refused {shorten(refusal.method)}: {refusal.reason}"
        yield Problem(message, refusal.span, fix, group=message)


@rule("failed-call", Severity.ERROR, "browser")
def failed_call(visit: Visit) -> Iterator[Problem]:
    """The page asked the server for something, and did not get it.

    It is an error when the server died or took too long, and when the tool is one that hosts keep from apps.
    It is a warning when the server answered with an error, or when there was no server to ask.
    """
    outcomes = {
        CallFailure.NO_SERVER: ("was not answered: no server is connected", "pass --server or --stdio"),
        CallFailure.UNREACHABLE: ("was refused", 'list the tool, with "app" in its _meta.ui.visibility'),
        CallFailure.NO_ANSWER: ("got no answer from the server", "correct the server, or raise --timeout"),
        CallFailure.ERROR_RESULT: ("was answered with an error", "correct the arguments, or the server"),
    }
    for call in visit.failed_calls:
        outcome, fix = outcomes[call.failure]
        message = f"the call of {shorten(call.name)} {outcome}"
        severity = Severity.WARNING if call.failure in (CallFailure.NO_SERVER, CallFailure.ERROR_RESULT) else None
        yield Problem(message, call.span, fix, shorten(call.reason, 400), severity, group=message)


@rule("blocked-download", Severity.ERROR, "browser")
def blocked_download(visit: Visit) -> Iterator[Problem]:
    """The page started a download, which the host's sandbox drops without a word.

    Only a frame with `allow-downloads` may save a file by a link. Ask the host to save it instead.
    """
    for download in () if "allow-downloads" in visit.host.sandbox else visit.downloads:
        message = f"the download of {shorten(download.detail) or 'a file'} was blocked"
        fix = "call app.downloadFile(), or send ui/download-file"
        yield Problem(message, download.span, fix, "the sandbox has no allow-downloads", group=message)


@rule("view-navigated", Severity.ERROR, "browser")
def view_navigated(visit: Visit) -> Iterator[Problem]:
    """The view navigated away or reloaded.

    The host sends the tool's result once, so the app does not come back. The usual cause is a form or a link whose
    event is not cancelled. A page that mcpfold built stops the navigation, and then it is a warning.
    """
    fix = "call event.preventDefault() on forms and links, and open other pages with app.openLink()"
    for navigation in visit.navigations:
        if navigation.detail:
            message = f"the view tried to navigate to {shorten(navigation.detail)}"
            yield Problem(message, navigation.span, fix, "nothing happened instead", Severity.WARNING, group=message)
        else:
            yield Problem("the view navigated away or reloaded", navigation.span, fix, group="left")


@rule("blank-view", Severity.ERROR, "browser")
def blank_view(visit: Visit) -> Iterator[Problem]:
    """The page showed nothing.

    A page that draws only once it has a result needs `--tool-result`; without one this is a warning.
    """
    if not visit.look or not visit.look.is_blank:
        return
    is_listening = visit.handshake is Handshake.DONE or visit.read_openai
    if is_listening and not visit.had_sample:
        fix = "pass --tool-result, if the page waits for one"
        yield Problem("the view is blank", visit.start, fix, severity=Severity.WARNING, group="waiting")
    else:
        fix = "correct the other findings, or else the code that draws it"
        yield Problem("the view is blank", visit.start, fix, _offline_caveat(visit), group="blank")


@rule("result-not-shown", Severity.WARNING, "browser")
def result_not_shown(visit: Visit) -> Iterator[Problem]:
    """The tool result changed nothing on screen.

    The result comes as the notification `ui/notifications/tool-result`, as soon as the handshake ends, so its handler
    must be set before connecting. A page that draws from the tool's input, or asks the server for its data,
    is not reported.
    """
    look = visit.look
    if not look or not look.ignored_result or visit.read_openai:
        return
    # Each of these has a finding of its own, which says more.
    if look.is_blank or visit.thrown or any(not blocked.is_probe for blocked in visit.blocked):
        return
    fix = "set app.ontoolresult before app.connect(), or handle ui/notifications/tool-result; check the sample's keys"
    why = _offline_caveat(visit)
    if b"toolOutput" in visit.page.data and not visit.host.has_window_openai:
        why = "the page seems to read window.openai.toolOutput, which only ChatGPT provides"
    yield Problem("the tool result changed nothing on screen", visit.start, fix, why, group="result")


@rule("view-height", Severity.WARNING, "browser")
def view_height(visit: Visit) -> Iterator[Problem]:
    """The height that the page asks for collapses, or grows without end.

    The host makes the frame as high as the page says that it is. Content that is positioned out of the flow has no
    height to report, and content that is sized by the frame grows with every resize.
    """
    if visit.look and visit.look.grows_forever:
        why = "each time that the frame grew, the page asked for more"
        fix = "take 100vh and height: 100% off the content, or give it a fixed height"
        yield Problem("the view's height grows without end", visit.start, fix, why, group="grows")
    elif visit.look and visit.look.is_collapsed:
        why = f"the page says that it is {visit.look.height} px high, which hides what it shows"
        fix = "give the content a height in pixels, or keep it in the normal flow"
        yield Problem("the view's height collapses", visit.start, fix, why, group="collapses")


@rule("unreadable-text", Severity.WARNING, "browser")
def unreadable_text(visit: Visit) -> Iterator[Problem]:
    """Text cannot be read on the host's dark background.

    The page gives the text a dark colour and puts no background behind it, even when it is told that the theme
    is dark.
    """
    if visit.look and (text := visit.look.faint_text):
        message = f'the text "{text.detail}" cannot be read when the host is dark'
        fix = "follow hostContext.theme or the host's --color-text-primary, or give the page a background"
        yield Problem(message, text.span, fix, "it is dark, and the host's background shows behind it", group="faint")


@rule("directory-look", Severity.NOTE, "browser")
def directory_look(visit: Visit) -> Iterator[Problem]:
    """The page does not look as the host's app directory asks.

    It works all the same. This matters only if the app is to be submitted.
    """
    look, wanted, asker = visit.look, visit.host.directory, f"the directory of {visit.host.title}"
    if look and look.is_opaque and wanted.needs_transparent_background:
        yield Problem(f"{asker} asks for a transparent background", visit.start, "take it off html and body")
    if look and look.height and wanted.max_inline_height and look.height > wanted.max_inline_height:
        message = f"{asker} asks for a height of at most {wanted.max_inline_height} px"
        yield Problem(message, visit.start, "show less inline", f"the page asks for {look.height} px")
