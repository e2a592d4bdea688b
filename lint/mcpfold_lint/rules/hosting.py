"""Rules about what a host refuses for reasons other than its policy: a domain, a long declaration, a tool call."""

import hashlib
import json
import re
from collections.abc import Iterator

from .. import urls
from ..errors import closest
from ..findings import Severity
from ..loads import Feature
from ..policy.host import Host
from ..source import shorten
from .context import Context
from .registry import Problem, rule

_HASH_DIGITS = 32


def _has_form(domain: str, form: str) -> bool:
    pattern = re.escape(form).replace(r"\{hash\}", f"[0-9a-f]{{{_HASH_DIGITS}}}").replace(r"\{host\}", r"[^/?#*@\s]+")
    return bool(re.fullmatch(pattern, domain))


def _domain_problem(context: Context, host: Host, form: str, severity: Severity) -> Iterator[Problem]:
    domain, url = context.metadata.ui["domain"], context.settings.server_url
    wanted = form.format(hash="HASH", host="HOST")
    why = f"it takes only {wanted}"
    if "{hash}" in form:
        why += f", where HASH is the first {_HASH_DIGITS} hex digits of the SHA-256 of the server's exact URL"
    if "{hash}" in form and url:
        wanted = form.format(hash=hashlib.sha256(url.encode()).hexdigest()[:_HASH_DIGITS], host="HOST")
        target = urls.target(url)
        if domain != wanted and _has_form(domain, form) and target and target.is_loopback:
            severity, why = Severity.WARNING, f"{why}; this one is right only if it is that of the public URL"
        is_right, wanted = domain == wanted, f"{wanted}, which is that of {url}"
    else:
        is_right = _has_form(domain, form)
    if not is_right:
        yield Problem(
            f"{host.title} does not accept the ui.domain {shorten(domain)}",
            context.metadata.span("ui", "domain"),
            f"write {wanted}\nor, to suit every host, leave ui.domain out and put an origin in openai/widgetDomain",
            why,
            severity,
            hosts=(host.name,),
        )


@rule("wrong-domain", Severity.ERROR, "metadata")
def wrong_domain(context: Context) -> Iterator[Problem]:
    """`ui.domain` is not in the form that the host takes.

    Claude shows nothing unless it is absent, or a hash of the server's URL followed by `.claudemcpcontent.com`. With
    `--server` the hash is checked too. ChatGPT wants an https origin, which is a warning under `chatgpt`.
    """
    settings, meta = context.settings, context.metadata.meta
    if not context.metadata.ui.get("domain"):
        return
    for host in (*settings.chosen, *settings.others):
        is_chosen = host in settings.chosen
        if host.domain is None or (host.reads_openai_keys and meta.get("openai/widgetDomain")):
            continue
        if is_chosen or host.domain.refuses_others:
            severity = Severity.ERROR if is_chosen and host.domain.refuses_others else Severity.WARNING
            yield from _domain_problem(context, host, host.domain.form, severity)


@rule("declaration-size", Severity.ERROR, "metadata")
def declaration_size(context: Context) -> Iterator[Problem]:
    """`ui.csp` is longer than the host takes, so none of it has effect.

    Qwen Code takes 8,192 characters of JSON, and OpenClaw 5,120.
    """
    length = len(json.dumps(context.metadata.csp, separators=(",", ":")))
    for host in context.settings.chosen:
        if host.max_csp_length and length > host.max_csp_length:
            yield Problem(
                f"ui.csp has {length:,} characters, and {host.title} takes {host.max_csp_length:,}",
                context.metadata.span("ui", "csp"),
                "declare fewer origins, or join subdomains as https://*.example.com",
                hosts=(host.name,),
            )


@rule("unreachable-tool", Severity.ERROR)
def unreachable_tool(context: Context) -> Iterator[Problem]:
    """A server's page calls a tool that is visible only to the model, or that the server does not list.

    Hosts refuse such a call. An unlisted tool is a warning, since a server may list more tools to another user.
    """
    tools = context.settings.app_tools
    if tools is None:
        return
    for use in context.uses(Feature.TOOL_CALL):
        name = shorten(use.detail)
        message = f"the host will refuse the call of the tool {name}"
        if use.detail not in tools:
            match = closest(use.detail, tools)
            fix = f"call {match}, or add {name} to the server" if match else f"add {name} to the server"
            why = "the server does not list it"
            yield Problem(message, use.span, fix, why, Severity.WARNING, use.doubt, group=use.detail)
        elif not tools[use.detail]:
            fix, why = 'add "app" to its _meta.ui.visibility', "it is visible only to the model"
            yield Problem(message, use.span, fix, why, doubt=use.doubt, group=use.detail)
