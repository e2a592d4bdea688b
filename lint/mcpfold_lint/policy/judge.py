"""Decides what a host does with a load."""

from enum import Enum, auto
from typing import NamedTuple

from .. import urls
from ..loads import HOLE, Kind, Load, Trait
from ..urls import Target
from .csp import Policy
from .host import Host
from .metadata import Csp, Metadata, list_for


class Reason(Enum):
    ALLOWED = auto()
    UNKNOWN = auto()
    UNDECLARED = auto()
    """Declaring the origin is the cure."""
    REFUSED = auto()
    """A remote origin that no declaration lets in."""
    UNSERVED = auto()
    MIXED_CONTENT = auto()
    SCHEME = auto()
    EVAL = auto()
    WASM = auto()
    INLINE = auto()


_BY_SCHEME = {"eval": Reason.EVAL, "wasm-eval": Reason.WASM, "inline": Reason.INLINE}
_LOADS_NOTHING = ("about", "javascript")


class Verdict(NamedTuple):
    reason: Reason
    target: Target | None = None
    directive: str = ""
    """The deciding directive, with its sources."""

    @property
    def is_blocked(self) -> bool:
        return self.reason not in (Reason.ALLOWED, Reason.UNKNOWN)


def csp_on(host: Host, metadata: Metadata) -> Csp | None:
    """The declaration that a host builds its policy from."""
    return metadata.csp_with_legacy if host.reads_openai_keys else metadata.csp


class Judge:
    """One host, under one declaration, for a page with the given `<base href>`."""

    def __init__(self, host: Host, csp: Csp | None, base: str = "") -> None:
        self.host = host
        self.policies = [Policy(part) for header in host.headers(csp) for part in header.split(",")]
        self.base = urls.OWN_ORIGIN + "/"
        self._verdicts: dict[tuple[object, ...], Verdict] = {}
        wanted = urls.target(base) if base else None
        if wanted and wanted.is_remote and self._by_policy(Kind.BASE, wanted).reason is Reason.ALLOWED:
            self.base = urls.join(base) or self.base

    def _by_policy(self, kind: Kind, target: Target, redirected: bool = False) -> Verdict:
        reason = Reason.ALLOWED
        for policy in self.policies:
            allowed = policy.allows(kind, target, redirected)
            if allowed is False:
                return Verdict(_BY_SCHEME.get(target.scheme, Reason.SCHEME), target, policy.describe(kind, target))
            reason = Reason.UNKNOWN if allowed is None else reason
        return Verdict(reason, target)

    def verdict(self, load: Load) -> Verdict:
        target = urls.target(load.url, urls.OWN_ORIGIN if load.kind is Kind.BASE else self.base)
        key = (load.kind, target, load.traits, load.redirected)
        if key not in self._verdicts:
            self._verdicts[key] = self._decide(load, target) if target else Verdict(Reason.UNKNOWN)
        return self._verdicts[key]

    def _upgraded(self, load: Load, target: Target) -> Target:
        if target.scheme not in ("http", "ws") or load.kind is Kind.BASE or target.is_loopback:
            return target
        passive = load.kind is Kind.IMAGE and Trait.NOT_UPGRADED not in load.traits and not target.is_address
        everything = all(policy.upgrades for policy in self.policies)
        return target._replace(scheme=target.scheme + "s") if passive or everything else target

    def _decide(self, load: Load, target: Target) -> Verdict:
        if target.scheme in _LOADS_NOTHING:
            return Verdict(Reason.ALLOWED, target)
        if target.is_own:
            harmless = load.kind is Kind.BASE or Trait.REMOTE_ONLY in load.traits
            return Verdict(Reason.ALLOWED if harmless else Reason.UNSERVED, target)
        target = self._upgraded(load, target)
        if Trait.SAME_ORIGIN in load.traits and (target.is_remote or load.kind is Kind.IMAGE):
            return Verdict(Reason.REFUSED, target)
        verdict = self._by_policy(load.kind, target, load.redirected)
        if verdict.is_blocked and Trait.ANY_ELEMENT in load.traits:
            as_frame = self._by_policy(Kind.FRAME, target)
            verdict = verdict if as_frame.is_blocked else as_frame
        is_plain = target.scheme in ("http", "ws") and not target.is_loopback and load.kind is not Kind.BASE
        if verdict.is_blocked and target.is_remote:
            if is_plain and load.kind is not Kind.MEDIA:
                return verdict._replace(reason=Reason.MIXED_CONTENT)
            declared = Judge(self.host, {list_for(load.kind): [target.word]})
            helps = not declared._by_policy(load.kind, target._replace(path=HOLE)).is_blocked
            return verdict._replace(reason=Reason.UNDECLARED if helps else Reason.REFUSED)
        if is_plain and not (load.kind is Kind.MEDIA and not target.is_address):
            return Verdict(Reason.MIXED_CONTENT, target)
        is_module_worker = load.kind is Kind.WORKER and Trait.MODULE in load.traits
        if is_module_worker and not verdict.is_blocked and not self.host.has_own_origin:
            return Verdict(Reason.SCHEME, target)
        return verdict
