"""Rules about what a host refuses for reasons other than its policy: a domain, a long declaration, a tool call."""

import hashlib
import json
import re
from collections.abc import Iterator

from .. import urls
from ..errors import closest
from ..findings import Severity
from ..loads import Feature
from ..source import shorten
from .context import Context
from .registry import Problem, rule

_HASH_DIGITS = 32


def _has_form(domain: str, form: str) -> bool:
    pattern = re.escape(form).replace(r"\{hash\}", f"[0-9a-f]{{{_HASH_DIGITS}}}").replace(r"\{host\}", r"[^/?#*@\s]+")
    return bool(re.fullmatch(pattern, domain))


def _form_at(form: str, url: str | None) -> str:
    """The form with its hash filled in, if the server's URL is known."""
    return form.replace("{hash}", hashlib.sha256(url.encode()).hexdigest()[:_HASH_DIGITS]) if url else form


def _shown(form: str) -> str:
    return form.replace("{hash}", "HASH").replace("{host}", "HOST")


def _is_local(url: str | None) -> bool:
    target = urls.target(url) if url else None
    return target is not None and target.is_loopback


@rule("wrong-domain", Severity.ERROR, "metadata")
def wrong_domain(context: Context) -> Iterator[Problem]:
    """`ui.domain` is not in the form that the host takes.

    Claude shows nothing unless it is absent, or a hash of the server's URL followed by `.claudemcpcontent.com`. With
    `--server` the hash is checked too. ChatGPT wants an https origin, which is a warning under `chatgpt`.
    """
    settings, metadata = context.settings, context.metadata
    domain, url = metadata.ui.get("domain"), settings.server_url
    for host in (*settings.chosen, *settings.others):
        asked, is_chosen = host.domain, host in settings.chosen
        has_own_key = host.reads_openai_keys and "openai/widgetDomain" in metadata.meta
        if not domain or asked is None or has_own_key or not (is_chosen or asked.refuses_others):
            continue
        wanted = _form_at(asked.form, url)
        if _has_form(domain, wanted):
            continue
        why = f"it takes only {_shown(asked.form)}"
        if "{hash}" in asked.form:
            hashed = url or "the server's exact URL"
            why += f", where HASH is the first {_HASH_DIGITS} hex digits of the SHA-256 of {hashed}"
        # A server that is checked on this machine may rightly have the hash of its public URL.
        may_be_right = _is_local(url) and _has_form(domain, asked.form)
        yield Problem(
            f"{host.title} does not accept the ui.domain {shorten(domain)}",
            metadata.span("ui", "domain"),
            f"write {_shown(wanted)}\nor, to suit every host, leave it out and put an origin in openai/widgetDomain",
            f"{why}; ignore this if the hash is that of its public URL" if may_be_right else why,
            Severity.ERROR if is_chosen and asked.refuses_others and not may_be_right else Severity.WARNING,
            hosts=(host.name,),
        )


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
