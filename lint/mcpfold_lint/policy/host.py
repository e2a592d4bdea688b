"""A host, as data: the policy that it builds from `ui.csp`, how it frames the page, and what else it asks of an app."""

import json
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .. import files, json_text, urls
from ..errors import InputError, suggestion
from .metadata import Csp

BUILT_IN = ("spec", "claude", "chatgpt", "vscode", "goose")
"""The hosts that `all` stands for, and that give warnings when none is named."""
BY_NAME_ONLY = ("inspector", "qwen", "librechat", "openclaw")
_SLOT = re.compile(r"\{(connect|resource|frame|baseUri)(?:\|([^}]*))?\}")


class DomainRule(NamedTuple):
    """What a host wants in `ui.domain`."""

    form: str
    """`{hash}` stands for a hash of the server's URL, and `{host}` for any host name."""
    refuses_others: bool = False
    """Whether it shows nothing when `ui.domain` has another form."""


class Directory(NamedTuple):
    """What a host's app directory asks of a submission. A field of a tool is named by its dotted path."""

    needs_domain: bool = False
    needs_csp: bool = False
    needs_color_scheme: bool = False
    needs_transparent_background: bool = False
    max_inline_height: int | None = None
    tool_fields: tuple[tuple[str, ...], ...] = ()
    """Each tool must have at least one field of every group."""
    short_fields: tuple[str, ...] = ()
    max_field_length: int = 64


class Host(NamedTuple):
    """Each field but `name` is a key of the profile, and docs/hosts.md explains them all."""

    name: str
    title: str
    policies: tuple[tuple[str, ...], ...]
    evidence: str = ""
    policy_without_csp: tuple[str, ...] = ()
    default_scheme: str = ""
    strips_paths: bool = False
    drops_entries: tuple[str, ...] = ()
    max_csp_length: int | None = None
    sandbox: tuple[str, ...] = ("allow-scripts", "allow-same-origin")
    mount: Literal["srcdoc", "write", "url"] = "srcdoc"
    max_bytes: int | None = None
    permissions: tuple[str, ...] | None = None
    """The keys of `ui.permissions` that it grants, or None if that is not known."""
    stubs_storage: tuple[str, ...] = ()
    """The storage that it replaces with a stand-in, which then does not throw."""
    reads_listing: bool = False
    reads_openai_keys: bool = False
    has_window_openai: bool = False
    hides_until_handshake: bool = False
    domain: DomainRule | None = None
    directory: Directory = Directory()

    @property
    def has_own_origin(self) -> bool:
        return "allow-same-origin" in self.sandbox

    def grants(self, permission: str) -> bool:
        return self.permissions is None or permission in self.permissions

    def accepted(self, entry: str) -> str | None:
        """A declared entry as the host puts it in the policy; None if it drops it."""
        if self.default_scheme and "://" not in entry and not entry.endswith(":"):
            entry = f"{self.default_scheme}://{entry}"
        if self.strips_paths and not re.search(r"[\s;,'\"]", entry):
            entry = re.sub(r"^((?:[\w+.-]+://)?[^/]*)/(?!/).*", r"\1", entry)
        dropped = any(re.search(pattern, entry, re.IGNORECASE) for pattern in self.drops_entries)
        return None if dropped else entry

    def headers(self, csp: Csp | None) -> list[str]:
        """The policies that the page runs under. A load must pass them all."""

        def fill(slot: re.Match[str]) -> str:
            entries = map(self.accepted, (csp or {}).get(f"{slot[1]}Domains", ()))
            return " ".join(filter(None, entries)) or slot[2] or ""

        templates = (self.policy_without_csp,) if csp is None and self.policy_without_csp else self.policies
        return ["; ".join(_SLOT.sub(fill, directive).strip() for directive in policy) for policy in templates]

    def honours(self, key: str) -> bool:
        probe = f"https://{urls.OWN_HOST}"
        return all(probe in header for header in self.headers({key: [probe]}))


def _as_fields(value: Any) -> Any:
    """JSON as the dataclasses take it: keys in snake case, and tuples for lists."""
    if isinstance(value, dict):
        return {re.sub("(?=[A-Z])", "_", key).lower(): _as_fields(inner) for key, inner in value.items()}
    return tuple(map(_as_fields, value)) if isinstance(value, list) else value


def _from_profile(name: str, profile: dict[str, Any]) -> Host:
    fields = {"name": name, "title": name, **_as_fields(profile)}
    domain, directory = fields.pop("domain", None), fields.pop("directory", {})
    return Host(**fields, domain=domain and DomainRule(**domain), directory=Directory(**directory))


@cache
def built_in(name: str) -> Host:
    return _from_profile(name, json.loads(Path(__file__).with_name("hosts").joinpath(f"{name}.json").read_bytes()))


def is_profile_path(name: str) -> bool:
    return name.lower().endswith(".json") or "/" in name or "\\" in name


def _from_file(path: Path, data: bytes) -> Host:
    source = files.decode(files.label(path), data)
    profile = json_text.parse(source)
    for violation in json_text.violations(profile, Path(__file__).with_name("host.schema.json")):
        raise InputError(violation.message, json_text.locate(source, violation.path), violation.hint)
    return _from_profile(path.stem, profile)


def select(names: Iterable[str], read: Callable[[Path], bytes] = files.read) -> tuple[Host, ...]:
    """Hosts by name, `all`, or the path of a profile."""
    known = (*BUILT_IN, *BY_NAME_ONLY, "all")
    hosts: list[Host] = []
    for name in names:
        if name.lower() in known:
            hosts += map(built_in, BUILT_IN if name.lower() == "all" else [name.lower()])
        elif is_profile_path(name):
            hosts.append(_from_file(Path(name), read(Path(name))))
        else:
            raise InputError(f"unknown host {name}", hint=suggestion(name, known))
    return tuple(dict.fromkeys(hosts))
