"""Rules about what the page loads."""

import re
from collections.abc import Iterator

from .. import urls
from ..findings import Addition, Severity
from ..loads import HOLE, Feature, Kind, Load, Trait
from ..policy.judge import Judge, Reason, csp_on
from ..policy.metadata import list_for
from ..protocol import LEGACY
from ..source import shorten
from .context import Context, Ruling
from .registry import Problem, rule

_SCHEME_FIXES = {
    Kind.FONT: "run mcpfold build, which makes the font from its bytes with new FontFace()",
    Kind.CONNECT: "decode the data in script (atob, or Blob.arrayBuffer) without fetching it",
    Kind.SCRIPT: "put the code in an inline <script>, or import it from a file and run mcpfold build",
    Kind.STYLE: "put the CSS in a <style> element",
    Kind.IMAGE: "use a data: URL, from FileReader.readAsDataURL or canvas.toDataURL",
    Kind.MEDIA: "serve the media from an origin in resourceDomains, or play sound through an AudioContext",
    Kind.FRAME: "put the document in the frame's srcdoc attribute",
    Kind.WORKER: "run the work on the page, or use a classic blob: worker and choose hosts that allow one",
}
_UNVERSIONED = re.compile(
    r"https://(?:unpkg\.com|esm\.sh|esm\.run|cdn\.skypack\.dev|cdn\.jsdelivr\.net/npm)/(?!v\d+/)"
    r"((?:@[\w.-]+/)?[\w.-]+)(?:@latest)?(?:[/?#].*)?"
)


def _shown(url: str) -> str:
    return shorten(url.removeprefix(urls.OWN_ORIGIN).replace(HOLE, "${...}"))


def _blocked(ruling: Ruling, message: str, why: str, fix: str, addition: Addition | None = None) -> Problem:
    load, verdict, hosts = ruling
    word = verdict.target.word if verdict.target else None
    if load.chain:
        why += ". It is reached by " + " -> ".join(map(_shown, (*load.chain, load.url)))
    enforced = f"{hosts[0].name} ({hosts[0].title}) enforces {shorten(verdict.directive, 240)}"
    return Problem(
        message,
        load.span,
        fix,
        why,
        doubt=load.doubt,
        hosts=ruling.host_names,
        policy=enforced if verdict.directive else "",
        directive=load.kind.value,
        blocked=word,
        addition=addition,
        group=f"{load.kind} {load.url if word == 'self' and not load.doubt else word}",
        load=load,
    )


def _origin(ruling: Ruling) -> str:
    return ruling.verdict.target.word if ruling.verdict.target else ""


def _near_miss(context: Context, load: Load, target: urls.Target) -> str:
    """What the metadata has that looks as if it covered the load."""
    key = list_for(load.kind)
    if target.word in context.metadata.legacy_csp.get(key, ()):
        return f"; this one is only in {LEGACY}, which only ChatGPT reads"
    hosts = (f"*.{target.host}", *("localhost", "127.0.0.1") * target.is_loopback)
    near = (
        (listed_in, *found)
        for listed_in, sources in context.metadata.sources.items()
        for host in (target.host, *hosts)
        for found in sources.near(host)
    )
    for listed_in, position, declared in near:
        entry = context.metadata.sources[listed_in].entries[position]
        span = context.metadata.span("ui", "csp", listed_in, position)
        if not declared.host:
            continue
        if listed_in != key:
            if declared.matches(target):
                return f"; this one is only in {listed_in} ({span.place()}), which does not cover it"
        elif declared.host == target.host:
            part = "path" if declared._replace(path="").matches(target) else "scheme or port"
            return f"; {entry} is declared, but its {part} differs"
        elif declared.host == f"*.{target.host}":
            return f"; {entry} covers only subdomains"
        elif target.is_loopback and urls.Target("", declared.host).is_loopback:
            return f"; {entry} is declared, but localhost and 127.0.0.1 are different origins"
    return ""


@rule("undeclared-origin", Severity.ERROR)
def undeclared_origin(context: Context) -> Iterator[Problem]:
    """The page loads from an origin that its metadata does not declare.

    The host builds its policy from `_meta.ui.csp`, so the browser refuses the request. Declare the
    origin in the list for that kind of load (`check --fix` does it), or ship the file inside the page.
    """
    for ruling in context.rulings(Reason.UNDECLARED):
        load, target = ruling.load, ruling.verdict.target
        assert target is not None
        addition = Addition(list_for(load.kind), target.word)
        why = f"{load.via} needs its origin in {addition.key}{_near_miss(context, load, target)}"
        message = f"{load.via} to {target.word} will be blocked"
        yield _blocked(ruling, message, why, context.metadata.how_to_declare(addition), addition)


def _refusal(ruling: Ruling) -> tuple[str, str]:
    load, host = ruling.load, ruling.hosts[0]
    key = list_for(load.kind)
    if Trait.SAME_ORIGIN in load.traits:
        return ("browsers load this only from the page's own origin", "make it a local file and run mcpfold build")
    if load.kind is Kind.OBJECT:
        return "no metadata allows <object> or <embed>", "use <img>, <video> or <iframe>, or ui/open-link"
    if not host.honours(key):
        instead = "use absolute URLs" if load.kind is Kind.BASE else "show the content in the page, or use ui/open-link"
        return f"{host.title} ignores {key}", instead
    return f"{host.title} does not accept this origin in {key}", "serve it from a public https host name"


@rule("refused-origin", Severity.ERROR)
def refused_origin(context: Context) -> Iterator[Problem]:
    """The page loads from an origin in a way that no declaration can allow.

    Plugins (`<object>`, `<embed>`), workers and SVG sprites from another origin never load. Some hosts
    also ignore a whole list, as Claude does `frameDomains`. Ship the content inside the page, or open
    it outside with `ui/open-link`.
    """
    for ruling in context.rulings(Reason.REFUSED):
        yield _blocked(ruling, f"{ruling.load.via} to {_origin(ruling)} will be blocked", *_refusal(ruling))


@rule("unserved-url", Severity.ERROR)
def unserved_url(context: Context) -> Iterator[Problem]:
    """The page loads a relative URL, which nothing will serve.

    The page's origin is the host's sandbox, never your server. Fold local files in with
    `mcpfold build` (and `--include` for names it cannot work out). For an API, call a tool, or use an
    absolute URL and declare its origin.
    """
    for ruling in context.rulings(Reason.UNSERVED):
        load = ruling.load
        fix = "fold the file in with mcpfold build (--include names one that it cannot find)"
        if load.kind is Kind.CONNECT:
            fix = f"call a tool, use an absolute URL declared in connectDomains, or {fix}"
        why = "a relative URL goes to the host's sandbox, not to your server"
        yield _blocked(ruling, f"{load.via} of {_shown(load.url)} will find nothing", why, fix)


@rule("mixed-content", Severity.ERROR)
def mixed_content(context: Context) -> Iterator[Problem]:
    """The page loads over plain `http:` or `ws:`.

    Hosts serve the page over https, so the browser refuses the request even when the origin is
    declared. Use `https:` or `wss:`.
    """
    for ruling in context.rulings(Reason.MIXED_CONTENT):
        origin = _origin(ruling)
        fix = f"load it from {origin.replace(':', 's:', 1)}, and declare that in {list_for(ruling.load.kind)}"
        why = "a secure page may not load from an insecure origin, whatever is declared"
        yield _blocked(ruling, f"{ruling.load.via} to {origin} will be blocked", why, fix)


@rule("blocked-scheme", Severity.ERROR)
def blocked_scheme(context: Context) -> Iterator[Problem]:
    """The page uses a `data:` or `blob:` URL where the host allows none.

    Under the spec, `data:` works only for images and media, and `blob:` for nothing, so no worker can
    start. Metadata cannot reliably change that. The message names the way round for each kind of load.
    """
    for ruling in context.rulings(Reason.SCHEME):
        load, scheme = ruling.load, _origin(ruling)
        what = "a worker" if load.kind is Kind.WORKER else load.via
        why = f"the host allows no {scheme}: URL here, and no metadata reliably changes that"
        fix = _SCHEME_FIXES.get(load.kind, "load it from a declared https origin")
        if load.kind is Kind.IMAGE and scheme == "data" and all(host.accepted("data:") for host in ruling.hosts):
            why = "this host allows no data: image unless that scheme is declared"
            fix = context.metadata.how_to_declare(Addition("resourceDomains", "data:"))
        yield _blocked(ruling, f"{what} from a {scheme}: URL will be blocked", why, fix)


@rule("blocked-eval", Severity.ERROR)
def blocked_eval(context: Context) -> Iterator[Problem]:
    """The page turns a string into code, with `eval`, `Function` or a string timer.

    The spec's policy has no `'unsafe-eval'`, and no metadata adds it. Write the code as a function,
    use the library's precompiled or CSP build, or choose only hosts that allow it (`--host claude`).
    A probe that catches the failure, as zod makes, is not reported.
    """
    fix = "pass a function, parse data with JSON.parse, or use the library's precompiled or CSP build"
    for ruling in context.rulings(Reason.EVAL):
        yield _blocked(ruling, f"{ruling.load.via} will be blocked", "no metadata allows eval", fix)


@rule("blocked-wasm", Severity.ERROR)
def blocked_wasm(context: Context) -> Iterator[Problem]:
    """The page compiles WebAssembly.

    The spec's policy has no `'wasm-unsafe-eval'`, and no metadata adds it. Move the work to a tool,
    use a JavaScript build, or choose only hosts that allow it (`--host claude --host chatgpt`).
    """
    fix = "do the work in a tool, use a JavaScript build, or choose only hosts that allow it with --host"
    for ruling in context.rulings(Reason.WASM):
        yield _blocked(ruling, f"{ruling.load.via} will be blocked", "no metadata allows WebAssembly", fix)


@rule("blocked-inline", Severity.ERROR)
def blocked_inline(context: Context) -> Iterator[Problem]:
    """The policy blocks the page's own inline scripts or styles.

    With a built-in host this means that a declared entry broke the directive, as a Unicode host name
    does. Correct the entry that `invalid-origin` names. A profile of your own may also lack `'unsafe-inline'`.
    """
    for ruling in context.rulings(Reason.INLINE):
        why = "the policy has lost 'unsafe-inline'; a browser skips a directive that holds an invalid character"
        fix = "correct the entries of resourceDomains"
        # If it is blocked with every entry taken out, no entry is at fault.
        emptied = (Judge(host, None if csp_on(host, context.metadata) is None else {}) for host in ruling.hosts)
        if any(judge.verdict(ruling.load).is_blocked for judge in emptied):
            why = "this host's profile has no 'unsafe-inline' for it, and no metadata adds that"
            fix = f"if the host does allow it, add 'unsafe-inline' to {ruling.load.kind} in the profile"
            fix += "\nif not, load it from an origin in the host's policy"
        yield _blocked(ruling, f"{ruling.load.via} will be blocked", why, fix)


@rule("unresolved-import", Severity.ERROR)
def unresolved_import(context: Context) -> Iterator[Problem]:
    """A module imports a bare name that no import map resolves.

    Browsers know nothing of `node_modules`, so the whole module fails to run. Run `mcpfold build`, or
    map the name in a `<script type="importmap">`.
    """
    for use in context.uses(Feature.BARE_IMPORT):
        fix = "run mcpfold build, or add the name to an import map"
        why = "a browser resolves only URLs and names in an import map"
        yield Problem(f'the import of "{_shown(use.detail)}" will fail', use.span, fix, why, doubt=use.doubt)


@rule("other-host", Severity.WARNING)
def other_host(context: Context) -> Iterator[Problem]:
    """The spec allows a load that a known host blocks all the same.

    Claude ignores `frameDomains` and `baseUriDomains`, and ChatGPT plays no `data:` media. This is
    reported only with the default host: name your hosts with `--host` to make it an error, or to drop it.
    """
    judges = list(map(context.judge_for, context.settings.others))
    for load in context.loads:
        rulings = [r for r in context.rulings_on(load, judges) if r.verdict.is_blocked] if context.passes(load) else []
        # A base that a host ignores is reported once, not for every URL that it would have moved.
        target = rulings[0].verdict.target if rulings else None
        is_expected = target and target.is_loopback and context.settings.loopback == "allow"
        if rulings and rulings[0].verdict.reason is not Reason.UNSERVED and not is_expected:
            ruling = rulings[0]._replace(hosts=tuple(host for r in rulings for host in r.hosts))
            names = " and ".join(host.title for host in ruling.hosts)
            why, fix = _refusal(ruling)
            if ruling.verdict.reason is Reason.SCHEME:
                why, fix = f"{names} allows no {_origin(ruling)}: URL here", _SCHEME_FIXES.get(load.kind, fix)
            problem = _blocked(ruling, f"{load.via} to {_origin(ruling)} will be blocked on {names}", why, fix)
            yield problem._replace(group=f"{load.kind} {ruling.host_names}", load=None)


@rule("second-hop", Severity.WARNING)
def second_hop(context: Context) -> Iterator[Problem]:
    """A declared origin is known to redirect to, or load from, one that is not declared.

    A Google Fonts stylesheet takes its fonts from `fonts.gstatic.com`, for one. Declare every origin
    of the chain. `check --online` follows the real chain for any URL.
    """
    for first, onward in context.hops:
        if (first.kind, urls.join(first.url)) in context.followed.urls:
            continue
        start = urls.target(first.url, context.judges[0].base)
        judges = [judge for judge in context.judges if not judge.verdict(first).is_blocked]
        judges = [judge for judge in judges if all(judge.verdict(load).is_blocked for load in onward)]
        for ruling in context.rulings_on(onward[0], judges) if start else ():
            message = f"{start and start.word} leads on to {_origin(ruling)}, which will be blocked"
            why, addition = "no metadata allows it on this host", None
            fix = "choose only hosts that allow it with --host, or use another service"
            if ruling.verdict.reason is Reason.UNDECLARED:
                addition = Addition(list_for(ruling.load.kind), _origin(ruling))
                why, fix = "the browser checks every hop against the policy", context.metadata.how_to_declare(addition)
                why += "".join(f"; some accounts are served from {load.url} instead" for load in onward[1:])
            yield _blocked(ruling, message, why, fix, addition)._replace(load=None)


@rule("unreachable-url", Severity.ERROR)
def unreachable_url(context: Context) -> Iterator[Problem]:
    """With `--online`: a URL that the page loads does not answer with the file.

    404 and 410 are errors. Other statuses are warnings, since a server may treat a browser differently.
    """
    for use in context.uses(Feature.UNREACHABLE):
        yield Problem(use.detail, use.span, "correct the URL, or ship the file inside the page", doubt=use.doubt)


@rule("unversioned-import", Severity.WARNING)
def unversioned_import(context: Context) -> Iterator[Problem]:
    """The page takes a package from a CDN without naming a version.

    The next release then reaches your users unreviewed. Pin the version, or fold the file in with
    `build --vendor`.
    """
    for load in context.loads:
        match = _UNVERSIONED.fullmatch(load.url) if load.kind in (Kind.SCRIPT, Kind.STYLE) and not load.chain else None
        if match:
            fix = f"write {match[1]}@VERSION, or run mcpfold build --vendor"
            why = "the CDN serves whichever release is newest"
            yield Problem(f"{match[1]} is loaded without a version", load.span, fix, why, doubt=load.doubt)


def _allows_no_frame(judge: Judge, load: Load, context: Context) -> bool:
    declared = filter(None, map(judge.host.accepted, (context.metadata.csp or {}).get(list_for(load.kind), ())))
    return not (any(declared) and judge.host.honours(list_for(load.kind)))


@rule("unknown-url", Severity.NOTE)
def unknown_url(context: Context) -> Iterator[Problem]:
    """The URL of a load is known only at run time, so it could not be judged.

    Make sure that every origin it can have is declared. `mcpfold verify` runs the page with a real
    tool result. A worker or a frame is a warning where the host allows none, whatever its URL.
    """
    for load, _, hosts in context.rulings(Reason.UNKNOWN):
        fix = f"declare each origin that it can have in {list_for(load.kind)}, and try it with mcpfold verify"
        message, names = f"the URL of {load.via} is known only at run time", tuple(host.name for host in hosts)
        problem = Problem(message, load.span, fix, hosts=names, directive=load.kind.value)
        judges = [judge for judge in context.judges if judge.host in hosts]
        if load.kind is Kind.WORKER:
            strict = [judge.host for judge in judges if judge.verdict(load._replace(url="blob:")).is_blocked]
            why, fix = "the host allows no worker from any URL", _SCHEME_FIXES[Kind.WORKER]
        else:
            strict = [j.host for j in judges if load.kind is Kind.FRAME and _allows_no_frame(j, load, context)]
            why = "no origin is declared in frameDomains, so no frame can load"
            if deaf := next((host for host in strict if not host.honours(list_for(load.kind))), None):
                why, fix = f"{deaf.title} ignores frameDomains", "show the content in the page, or use ui/open-link"
        if strict:
            names = tuple(host.name for host in strict)
            problem = problem._replace(
                severity=Severity.WARNING, why=why, fix=fix, hosts=names, doubt=load.doubt, load=load
            )
        yield problem
