"""Rules about the metadata itself."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import publicsuffixlist

from .. import urls
from ..errors import closest
from ..findings import Severity
from ..loads import Feature
from ..policy.csp import Sources, parse_expression
from ..policy.metadata import CSP_KEYS, LEGACY_KEYS, list_for
from ..protocol import LEGACY
from ..source import shorten
from .context import Context
from .registry import Problem, rule


def _ending(domain: str) -> str:
    return ".".join(domain.split(".")[-2:])


@cache
def _suffix_rules() -> dict[str, list[str]]:
    """The Public Suffix List by its last two labels. Loading only the rules that can apply takes far less time."""
    rules = defaultdict(list)
    for line in Path(publicsuffixlist.PSLFILE).read_text("utf-8").splitlines():
        if line and not line.startswith("//"):
            rules[_ending(line)].append(line)
    return rules


def _is_shared(domain: str) -> bool:
    """Whether anyone can get a name under a domain: it is a public suffix, or has one below it."""
    rules = _suffix_rules().get(_ending(domain), [])
    has_one_below = any(rule.endswith(f".{domain}") for rule in rules)
    return has_one_below or bool(publicsuffixlist.PublicSuffixList(rules).is_public(domain))


def _breaks_header(entry: str) -> bool:
    return bool(re.search(r"[^!-~]|[;,'\"]", entry))


def _hop_targets(context: Context) -> set[tuple[str, urls.Target]]:
    """Where the page's loads are known to lead on to, each with the list that has to allow it."""
    onward = (load for hop in context.hops for load in hop.onward)
    return {(list_for(load.kind), target) for load in onward if (target := urls.target(load.url))}


def _quoted(entry: str) -> str:
    return shorten(json.dumps(entry, ensure_ascii=False))


@rule("unknown-key", Severity.ERROR, "metadata")
def unknown_key(context: Context) -> Iterator[Problem]:
    """The metadata has a key that hosts do not read.

    A misspelt or snake_case key is skipped without a word, and what it declares is lost. Use the
    spec's camelCase name. A key of `ui` that resembles none is a warning, since it may be newer than mcpfold.
    """
    for violation in context.metadata.unknown_keys:
        key = str(violation.path[-1])
        match = closest(key, violation.known_keys)
        misplaced = len(violation.path) == 2 and closest(key, CSP_KEYS) == key
        why = "hosts read camelCase keys only" if match and "_" in key and "_" not in match else "hosts skip it"
        fix = "move it into ui.csp" if misplaced else f"rename it to {match}" if match else violation.hint
        is_lost = violation.path[0] == "ui" and (match or misplaced or len(violation.path) > 2)
        span = context.metadata.span(*violation.path)
        yield Problem(violation.message, span, fix, why, severity=None if is_lost else Severity.WARNING)
    for key in context.metadata.meta.keys() & {"csp", "permissions", *CSP_KEYS}:
        yield Problem(f"{key} is outside ui", context.metadata.span(key), "move it into ui", "hosts skip it there")


@rule("invalid-origin", Severity.ERROR, "metadata")
def invalid_origin(context: Context) -> Iterator[Problem]:
    """A declared entry is not an origin.

    Entries are pasted into a header. A `;`, comma, space or quote changes the policy or gets the entry
    dropped, and a Unicode host makes the browser skip the whole directive. Write `https://host`, in
    punycode, one to an entry. An entry that a browser merely ignores is a warning.
    """
    for key, entry, span in context.metadata.entries():
        if _breaks_header(entry):
            target = None if entry.isascii() else urls.target(entry if "//" in entry else f"https://{entry}")
            fix = f"write {target.word}" if target and target.is_remote else "write one bare origin to an entry"
            why = "only printable ASCII may stand in a policy" if target else "; , spaces and quotes are policy syntax"
            yield Problem(f"{_quoted(entry)} in {key} breaks the policy", span, fix, why)
        elif parse_expression(entry) is None:
            fix = "write scheme://host or scheme://host:port, with * only as the whole first label"
            yield Problem(
                f"{_quoted(entry)} in {key} is not an origin", span, fix, "browsers ignore it", Severity.WARNING
            )


@rule("dropped-origin", Severity.WARNING, "metadata")
def dropped_origin(context: Context) -> Iterator[Problem]:
    """A host drops a declared entry before it builds the policy.

    Claude, ChatGPT and Goose drop `data:` and `blob:`, for instance. Declare origins in the form
    `https://host` or `wss://host`.
    """
    for key, entry, span in context.metadata.entries():
        declared = parse_expression(entry)
        # Other rules already speak of these.
        covered = declared is None or declared.host == "*" or urls.Target("", declared.host).is_loopback
        hosts = context.settings.hosts if covered else context.settings.hosts or context.settings.others
        dropping = [host for host in hosts if declared and host.accepted(entry) is None]
        if dropping and not _breaks_header(entry):
            message = f"{' and '.join(host.title for host in dropping)} will drop {_quoted(entry)} from {key}"
            names = tuple(host.name for host in dropping)
            yield Problem(message, span, "declare an https://host or wss://host origin", hosts=names)


@rule("wide-wildcard", Severity.WARNING, "metadata")
def wide_wildcard(context: Context) -> Iterator[Problem]:
    """A declared entry admits origins that anyone can own.

    `*`, `https:`, `*.com` or `*.github.io` lets injected content load from, and send data to, a
    stranger. Name the hosts that the page needs; `mcpfold csp` lists them.
    """
    unavoidable = {target.word for _, target in _hop_targets(context)}
    for key, entry, span in context.metadata.entries():
        declared = parse_expression(entry)
        if declared is None or urls.Target("", declared.host).is_loopback or entry in unavoidable:
            continue
        whole_scheme = not declared.host and declared.scheme in urls.DEFAULT_PORTS
        if whole_scheme or declared.host == "*" or (declared.host[:2] == "*." and _is_shared(declared.host[2:])):
            why = "injected content could load from, and send data to, any of them"
            yield Problem(f"{_quoted(entry)} in {key} admits strangers' origins", span, "list the hosts in use", why)


@rule("development-origin", Severity.WARNING, "metadata")
def development_origin(context: Context) -> Iterator[Problem]:
    """A loopback or plain `http:` origin is declared.

    In production, `localhost` is the user's own machine, and `http:` is blocked as mixed content.
    The `loopback` setting of an environment allows this (`"allow"`) or makes it an error (`"deny"`).
    """
    setting = context.settings.loopback
    for key, entry, span in context.metadata.entries() if setting != "allow" else ():
        declared = parse_expression(entry)
        is_loopback = declared and urls.Target("", declared.host).is_loopback
        if is_loopback or (declared and declared.host and declared.scheme in ("http", "ws")):
            why = "in production it is the user's own machine" if is_loopback else "a secure page cannot load from it"
            fix = 'declare the public https origin, or set loopback = "allow" for development'
            severity = Severity.ERROR if setting == "deny" else None
            yield Problem(f"{_quoted(entry)} in {key} is for development", span, fix, why, severity, group=why)


@rule("legacy-mismatch", Severity.WARNING, "metadata")
def legacy_mismatch(context: Context) -> Iterator[Problem]:
    """`openai/widgetCSP` and `ui.csp` declare different origins.

    ChatGPT has been seen to read either one, and other hosts read only `ui.csp`. Keep the lists
    equal, or keep only `ui.csp` and let `mcpfold build` write the other.
    """
    legacy, csp = context.metadata.legacy_csp, context.metadata.csp or {}
    # With only `redirect_domains`, which has no standard form, it declares no policy.
    for new, old in LEGACY_KEYS.items() if legacy else ():
        old_entries, new_entries = set(legacy.get(new, ())), set(csp.get(new, ()))
        if only_old := sorted(old_entries - new_entries):
            why = f"{shorten(', '.join(only_old))} is not in ui.csp, and only ChatGPT reads {LEGACY}"
        elif only_new := sorted(new_entries - old_entries):
            why = f"{shorten(', '.join(only_new))} is only in ui.csp, and ChatGPT may read {LEGACY} in its place"
        else:
            continue
        span = context.metadata.span(LEGACY, old)
        yield Problem(f"{LEGACY}.{old} differs from ui.csp.{new}", span, "make the two lists equal", why)


@rule("missing-permission", Severity.WARNING)
def missing_permission(context: Context) -> Iterator[Problem]:
    """The page uses the camera, microphone, location or clipboard without asking for it.

    The host grants these to the frame only when `ui.permissions` names them.
    """
    for use in context.uses(Feature.PERMISSION):
        if use.detail not in context.metadata.ui.get("permissions", {}):
            fix = f'{context.metadata.where("ui")}\n+ "permissions": {{"{use.detail}": {{}}}}'
            why = "the frame is given only the permissions that the metadata asks for"
            yield Problem(
                f"{use.detail} is used but not requested", use.span, fix, why, doubt=use.doubt, group=use.detail
            )


@rule("ungranted-permission", Severity.WARNING)
def ungranted_permission(context: Context) -> Iterator[Problem]:
    """The page uses a permission that the host does not grant, even when it is asked.

    Claude and VS Code grant only `clipboardWrite`, and ChatGPT also `microphone`. Catch the refusal, and offer
    another way. With the default host this is a note, unless no known host grants it.
    """
    settings = context.settings
    for use in context.uses(Feature.PERMISSION):
        refusing = [host for host in (*settings.chosen, *settings.others) if not host.grants(use.detail)]
        # By default, `missing-permission` speaks first.
        if refusing and (settings.hosts or use.detail in context.metadata.ui.get("permissions", {})):
            yield Problem(
                f"{use.detail} will be refused on {' and '.join(host.title for host in refusing)}",
                use.span,
                "catch the refusal, and offer another way",
                "a host grants only some permissions, whatever ui.permissions asks for",
                Severity.NOTE if len(refusing) < len(settings.others) else None,
                use.doubt,
                tuple(host.name for host in refusing),
                group=use.detail,
            )


@rule("unused-origin", Severity.NOTE)
def unused_origin(context: Context) -> Iterator[Problem]:
    """No load that can be seen in the page needs a declared origin.

    A redirect, a remote script or a URL from a tool result may still need it. If not, remove it.
    """
    used = {(list_for(r.load.kind), r.verdict.target) for r in context.all_rulings if r.verdict.target}
    used |= _hop_targets(context)
    needed = {
        (key, declared)
        for key, target in used
        for _, declared in context.metadata.sources.get(key, Sources(())).near(target.host, target.path)
        if declared.matches(target) is not False
    }
    for key, entry, span in context.metadata.entries():
        declared = parse_expression(entry)
        if declared and (key, declared) not in needed:
            fix = "remove it, unless a redirect or a run-time URL needs it"
            yield Problem(f"nothing seen in the page needs {_quoted(entry)} in {key}", span, fix)
