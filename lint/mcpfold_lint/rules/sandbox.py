"""Rules about what the frame's sandbox, or the HTML parser, does to the page."""

from collections.abc import Iterator
from functools import partial

from .. import limits, search, urls
from ..findings import Severity
from ..loads import HOLE, Feature, Kind
from ..policy.csp import Policy
from ..remarks import Topic
from ..scan.js.tree import Script
from ..source import Span, shorten
from .context import Context
from .registry import Problem, rule

_SMALLEST_KNOWN_CAP = limits.MIB
# For each package: how an app asks it for routing by path, and how by the fragment.
_ROUTERS = {
    "vue-router": (rb"""\bcreateWebHistory\b|\bmode:\s*["'`]history["'`]""", "createWebHashHistory()"),
    "react-router": (rb"\b(?:create)?BrowserRouter\b", "HashRouter or createHashRouter()"),
}
_ROUTES_OTHERWISE = rb"\b(?:create)?(?:Web)?(?:Hash|Memory)(?:History|Router)\b"
_CATCH_ALL_ROUTE = rb"""\bpath\s*[:=]\s*["'`]/?(?:\*|:\w+\(\.\*\))"""


@rule("cut-script", Severity.ERROR)
def cut_script(context: Context) -> Iterator[Problem]:
    """The HTML parser ends a script in the wrong place.

    `</script` ends a script even inside a string, and `<!--` followed by `<script` hides the real end
    tag. Write `<\\/script` and `\\x3C!--`, or keep the code in a file and let `mcpfold build` escape it.
    """
    for use in context.uses(Feature.CUT_SCRIPT):
        if use.detail == "<!--":
            why = "after <!-- and <script, the HTML parser passes over the next end tag"
            yield Problem("this end tag does not end the script", use.span, r"write <!-- as \x3C!--", why)
        else:
            why = "the HTML parser ends a script at </script, even inside a string or comment"
            yield Problem("</script ends the script early", use.span, r"write it as <\/script", why)


@rule("syntax-error", Severity.ERROR)
def syntax_error(context: Context) -> Iterator[Problem]:
    r"""The browser cannot parse a script, so none of it runs.

    The usual cause is `"\n"` in a page that is held in a Python string, which puts a real line break in
    the JavaScript string. Others are a name that is declared twice, and `import`, `export` or `await` in
    a script without `type="module"`. TypeScript and JSX need `mcpfold build`.
    """
    # A script that is cut short does not parse either, and that rule has the better message.
    if not any(context.uses(Feature.CUT_SCRIPT)):
        yield from context.remarks_on(Topic.SYNTAX)


@rule("unchecked-script", Severity.WARNING)
def unchecked_script(context: Context) -> Iterator[Problem]:
    """A script or an import map could not be read, so what it loads may have been missed.

    `mcpfold verify` runs the page, and shows what the browser makes of it.
    """
    has_syntax_error = any(context.remarks_on(Topic.SYNTAX))
    for use in context.uses(Feature.UNCHECKED) if not has_syntax_error else ():
        fix = "correct the syntax here, or try the page with mcpfold verify"
        yield Problem("this script could not be read, so it is unchecked", use.span, fix, use.detail)


@rule("blocked-dialog", Severity.WARNING)
def blocked_dialog(context: Context) -> Iterator[Problem]:
    """The page calls `alert`, `confirm` or `prompt`.

    No known host grants `allow-modals`: nothing shows, and `confirm` returns false. Use a `<dialog>`.
    """
    hosts = context.hosts_without("allow-modals")
    for use in context.uses(Feature.DIALOG) if hosts else ():
        why = "the sandbox lacks allow-modals"
        fix = "show the message in the page, or in a <dialog>"
        yield Problem(f"{use.detail} will show nothing", use.span, fix, why, doubt=use.doubt, hosts=hosts, group="")


@rule("blocked-link", Severity.WARNING)
def blocked_link(context: Context) -> Iterator[Problem]:
    """The page opens a link itself, with `window.open`, `target="_blank"` or a plain external link.

    Most hosts grant no popups, and a plain link replaces the view. Ask the host with `ui/open-link`
    (`app.openLink({ url })`). A plain link is a note, since a script often handles its click.
    Most hosts allow no downloads either, so a `download` link to a file in the page saves nothing there.
    """
    fix = "ask the host to open it: app.openLink({ url })"
    hosts = context.hosts_without("allow-popups")
    for use in context.uses(Feature.POPUP) if hosts else ():
        why = "the sandbox lacks allow-popups"
        yield Problem(f"{use.detail} will open nothing", use.span, fix, why, doubt=use.doubt, hosts=hosts, group="")
    for use in context.uses(Feature.NAVIGATION):
        message = f"the link to {shorten(use.detail)} would replace the view"
        yield Problem(message, use.span, fix, severity=Severity.NOTE, group="")
    hosts = context.hosts_without("allow-downloads")
    for use in context.uses(Feature.DOWNLOAD) if hosts else ():
        if context.page.embedded.offers_download(use.detail):
            message, why = f"the download of {shorten(use.detail)} will be blocked", "the sandbox lacks allow-downloads"
            fix = "ask the host to save it: app.downloadFile()"
            yield Problem(message, use.span, fix, why, doubt=use.doubt, hosts=hosts, group="download")


@rule("view-exit", Severity.WARNING)
def view_exit(context: Context) -> Iterator[Problem]:
    """A link, a form or a script goes to another page of the site, or reloads this one.

    The host holds one page and sends it the tool's result once, so leaving that page ends the view. A page that
    mcpfold built stays where it is instead. Show the other content in this page, with a router or by script.
    It is a note when a router may take the link, and in a dependency's code. A `download` link goes to its file
    in the same way, unless `--include` has embedded that.
    """
    scripts = {script.source for script in context.page.scripts}
    why = "the host holds only this page, and sends it the tool's result once"
    if "navigation" in context.page.embedded.helpers:
        why += "; the built page stops it, so nothing happens"
    for use in context.uses(Feature.VIEW_EXIT):
        what = f"going to {shorten(use.detail.replace(HOLE, '${...}'))}" if use.detail else "a reload"
        yield Problem(
            f"{what} would end the view",
            use.span,
            "show that content in this page, with a router or by script; for a page elsewhere, app.openLink({ url })",
            why,
            doubt=use.doubt,
            group="",
            is_routine_in_packages=use.span.source in scripts,
        )
    for use in context.uses(Feature.DOWNLOAD):
        if not context.page.embedded.offers_download(use.detail):
            yield Problem(
                f"{shorten(use.detail.replace(HOLE, '${...}'))} is not in the page, so its link will download nothing",
                use.span,
                "embed the file with mcpfold build --include, or have the host save it: app.downloadFile()",
                why,
                doubt=use.doubt,
                group="download",
                is_routine_in_packages=use.span.source in scripts,
            )


@rule("fragment-link", Severity.WARNING)
def fragment_link(context: Context) -> Iterator[Problem]:
    """The page has an `<a href="#x">` link, which leaves the view in a `srcdoc` frame.

    There the link resolves against the host's page. `mcpfold build` adds a helper that keeps it in place.
    """
    hosts = tuple(host.name for host in context.settings.chosen if host.mount == "srcdoc")
    # Pages of the first release call that helper "history".
    has_helper = not {"navigation", "history"}.isdisjoint(context.page.embedded.helpers)
    for use in context.uses(Feature.FRAGMENT_LINK) if hosts and not has_helper else ():
        why = "in a srcdoc frame it resolves against the host's page"
        fix = "run mcpfold build, or handle the click and set location.hash"
        message = f"the link to {shorten(use.detail)} will navigate the view away"
        yield Problem(message, use.span, fix, why, doubt=use.doubt, hosts=hosts, group="")


@rule("remote-router", Severity.ERROR)
def remote_router(context: Context) -> Iterator[Problem]:
    """Vue Router or React Router is loaded from a CDN, and routes by path.

    A remote script sees the host's address, whose path matches none of the app's routes, so no view shows.
    `mcpfold build --vendor` puts the router in the page, where it sees the page's own address. Hash routing
    works from a CDN. It is a warning if the app has a catch-all route, since it then starts there.
    """
    remote = [load.url for load in context.page.loads if load.kind is Kind.SCRIPT and "//" in load.url]
    for package, (by_path, by_hash) in _ROUTERS.items():
        place = any(package in url for url in remote) and _first_in_code(context, by_path)
        if place and not _first_in_code(context, _ROUTES_OTHERWISE):
            has_fallback = _first_in_code(context, _CATCH_ALL_ROUTE)
            yield Problem(
                f"{package} will {'start on the catch-all route' if has_fallback else 'match no route'}",
                place,
                f"put it in the page with mcpfold build --vendor, or use {by_hash}",
                "a script from a CDN sees the host's address, and this one routes by its path",
                Severity.WARNING if has_fallback else None,
            )


def _first_in_code(context: Context, regex: bytes) -> Span | None:
    def outside_comments(script: Script) -> list[Span]:
        spans = (script.source.span(*match.span()) for match in search.pattern(regex).finditer(script.data))
        return [span for span in spans if script.node_at(span.start).type != "comment"]

    found = (script.read(partial(outside_comments, script)) for script in context.page.scripts)
    return next((span for spans in found for span in spans), None)


@rule("unguarded-storage", Severity.WARNING)
def unguarded_storage(context: Context) -> Iterator[Problem]:
    """The page uses `localStorage`, `sessionStorage`, `indexedDB` or cookies outside a `try`.

    A frame without `allow-same-origin`, as Claude has been seen to use, throws on first touch. Catch
    the error, and keep lasting state on the server.
    """
    opaque = context.hosts_without("allow-same-origin")
    for use in context.uses(Feature.STORAGE):
        stubbed = [host.name for host in context.settings.chosen if use.detail in host.stubs_storage]
        if not (hosts := tuple(name for name in opaque if name not in stubbed)):
            continue
        why = "a frame without allow-same-origin throws SecurityError"
        message = f"{use.detail} may throw on {' and '.join(hosts)}"
        yield Problem(message, use.span, "wrap it in try/catch", why, doubt=use.doubt, hosts=hosts, group="")


@rule("own-policy", Severity.WARNING)
def own_policy(context: Context) -> Iterator[Problem]:
    """The page has its own Content-Security-Policy tag.

    It is enforced on top of the host's: it can allow nothing more, and what it blocks is an error.
    Remove it; `mcpfold build` does.
    """
    fix = "remove the tag, and declare origins in _meta.ui.csp"
    for use in context.uses(Feature.OWN_POLICY):
        yield Problem("the page sets its own policy", use.span, fix, "it can only take away from the host's")
        policy = Policy(use.detail)
        uses_digests = "'nonce-" in use.detail or "'sha" in use.detail
        for load in context.loads:
            target = urls.target(load.url, context.judges[0].base)
            if not target or target.is_own or uses_digests or not context.passes(load):
                continue
            if target.scheme not in ("about", "javascript") and policy.allows(load.kind, target) is False:
                yield Problem(
                    f"the page's own policy blocks {load.via}",
                    load.span,
                    fix,
                    f"its tag at {use.span.place()} sets {shorten(policy.describe(load.kind, target))}",
                    Severity.ERROR,
                    load.doubt,
                    directive=load.kind.value,
                    blocked=target.word,
                    group=f"{load.kind} {target.word}",
                )


@rule("page-size", Severity.ERROR)
def page_size(context: Context) -> Iterator[Problem]:
    """The page is larger than its budget, or than a host accepts.

    The budget is `--max-size`. Goose takes 16 MiB: an error when it is chosen, a warning by default.
    Over 1 MiB, the smallest cap known in any host, is a note.
    """
    settings, size = context.settings, len(context.text.data)
    caps = [(settings.max_size, "the budget", Severity.ERROR)]
    caps += [(host.max_bytes, f"the limit of {host.title}", Severity.ERROR) for host in settings.chosen]
    caps += [(host.max_bytes, f"the limit of {host.title}", Severity.WARNING) for host in settings.others]
    caps += [(None if settings.max_size else _SMALLEST_KNOWN_CAP, "the smallest known host limit", Severity.NOTE)]
    for cap, name, severity in caps:
        if cap and size > cap:
            fix = "see what takes the space with mcpfold build --verbose; serve large files from a declared origin"
            message = f"the page has {size:,} bytes, over {name} ({cap:,})"
            yield Problem(message, context.page.document.source.span(0, 0), fix, severity=severity)
            return
