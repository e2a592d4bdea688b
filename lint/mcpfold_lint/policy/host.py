"""A host, as data: the policy that it builds from `ui.csp`, and how it frames the page."""

import json
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from .. import files, json_text, urls
from ..errors import InputError, suggestion
from .metadata import Csp

BUILT_IN = ("spec", "claude", "chatgpt", "vscode", "goose")
_SLOT = re.compile(r"\{(connect|resource|frame|baseUri)(?:\|([^}]*))?\}")


class Host:
    def __init__(self, name: str, profile: dict[str, Any]) -> None:
        self.name = name
        self.profile = profile
        self.title: str = profile.get("title", name)
        self.sandbox: list[str] = profile.get("sandbox", ["allow-scripts", "allow-same-origin"])
        self.mount: str = profile.get("mount", "srcdoc")
        self.max_bytes: int | None = profile.get("maxBytes")
        self.reads_listing: bool = profile.get("readsListing", False)

    def accepted(self, entry: str) -> str | None:
        """A declared entry as the host puts it in the policy; None if it drops it."""
        scheme = self.profile.get("defaultScheme")
        if scheme and "://" not in entry and not entry.endswith(":"):
            entry = f"{scheme}://{entry}"
        if self.profile.get("stripsPaths") and not re.search(r"[\s;,'\"]", entry):
            entry = re.sub(r"^((?:[\w+.-]+://)?[^/]*)/(?!/).*", r"\1", entry)
        dropped = any(re.search(pattern, entry, re.IGNORECASE) for pattern in self.profile.get("dropsEntries", ()))
        return None if dropped else entry

    def headers(self, csp: Csp | None) -> list[str]:
        """The policies that the page runs under. A load must pass them all."""

        def fill(slot: re.Match[str]) -> str:
            entries = map(self.accepted, (csp or {}).get(f"{slot[1]}Domains", ()))
            return " ".join(filter(None, entries)) or slot[2] or ""

        plain = self.profile.get("policyWithoutCsp") if csp is None else None
        templates = [plain] if plain else self.profile["policies"]
        return ["; ".join(_SLOT.sub(fill, directive).strip() for directive in policy) for policy in templates]

    @property
    def has_own_origin(self) -> bool:
        return "allow-same-origin" in self.sandbox

    def honours(self, key: str) -> bool:
        probe = f"https://{urls.OWN_HOST}"
        return all(probe in header for header in self.headers({key: [probe]}))


@cache
def built_in(name: str) -> Host:
    return Host(name, json.loads(Path(__file__).with_name("hosts").joinpath(f"{name}.json").read_bytes()))


def is_profile_path(name: str) -> bool:
    return name.lower().endswith(".json") or "/" in name or "\\" in name


def _from_file(path: Path, data: bytes) -> Host:
    source = files.decode(files.label(path), data)
    profile = json_text.parse(source)
    for violation in json_text.violations(profile, Path(__file__).with_name("host.schema.json")):
        raise InputError(violation.message, json_text.locate(source, violation.path), violation.hint)
    return Host(path.stem, profile)


def select(names: Iterable[str], read: Callable[[Path], bytes] = files.read) -> tuple[Host, ...]:
    """Hosts by name, `all`, or the path of a profile."""
    hosts: list[Host] = []
    for name in names:
        if name.lower() in (*BUILT_IN, "all"):
            hosts += map(built_in, BUILT_IN if name.lower() == "all" else [name.lower()])
        elif is_profile_path(name):
            hosts.append(_from_file(Path(name), read(Path(name))))
        else:
            raise InputError(f"unknown host {name}", hint=suggestion(name, (*BUILT_IN, "all")))
    return tuple(dict.fromkeys(hosts))
