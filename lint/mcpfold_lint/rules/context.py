"""What the page and metadata rules are given."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from ..loads import Feature, Kind, Load, Use
from ..policy.hops import Hop, hops_from
from ..policy.host import BUILT_IN, Host, built_in
from ..policy.judge import Judge, Reason, Verdict, csp_on
from ..policy.metadata import Metadata
from ..remarks import Remark, Topic
from ..scan.page import Page
from ..source import Source
from .registry import Problem


class Settings(NamedTuple):
    hosts: tuple[Host, ...] = ()
    """Empty for the default: the spec decides, and the other known hosts give warnings."""
    strict: bool = False
    ignore: tuple[str, ...] = ()
    loopback: Literal["allow", "warn", "deny"] = "warn"
    max_size: int | None = None
    server_url: str | None = None
    app_tools: Mapping[str, bool] | None = None
    """When a server is checked: its tools, and whether an app may call each."""

    @property
    def chosen(self) -> tuple[Host, ...]:
        return self.hosts or (built_in("spec"),)

    @property
    def others(self) -> tuple[Host, ...]:
        return () if self.hosts else tuple(map(built_in, BUILT_IN[1:]))


class Ruling(NamedTuple):
    """A load, and the hosts that treat it alike."""

    load: Load
    verdict: Verdict
    hosts: tuple[Host, ...]

    @property
    def host_names(self) -> tuple[str, ...]:
        return tuple(host.name for host in self.hosts)


class Followed(NamedTuple):
    """What `--online` learnt by following the page's URLs."""

    urls: frozenset[tuple[Kind, str]] = frozenset()
    loads: tuple[Load, ...] = ()
    """Each redirect and each onward load."""
    uses: tuple[Use, ...] = ()


@dataclass(frozen=True)
class Context:
    page: Page
    text: Source
    """The page as a host receives it."""
    metadata: Metadata
    settings: Settings
    remarks: tuple[Remark, ...] = ()
    followed: Followed = field(default_factory=Followed)

    @cached_property
    def loads(self) -> list[Load]:
        return [*self.page.loads, *self.followed.loads]

    @cached_property
    def judges(self) -> list[Judge]:
        return list(map(self.judge_for, self.settings.chosen))

    def judge_for(self, host: Host) -> Judge:
        return Judge(host, csp_on(host, self.metadata), self.page.base)

    @cached_property
    def hops(self) -> list[Hop]:
        return list(hops_from(self.page.loads, self.judges[0].base))

    def rulings_on(self, load: Load, judges: list[Judge]) -> list[Ruling]:
        alike: dict[object, Ruling] = {}
        for judge in judges:
            verdict = judge.verdict(load)
            ruling = alike.get(verdict[:2]) or Ruling(load, verdict, ())
            alike[verdict[:2]] = ruling._replace(hosts=(*ruling.hosts, judge.host))
        return list(alike.values())

    @cached_property
    def all_rulings(self) -> list[Ruling]:
        return [ruling for load in self.loads for ruling in self.rulings_on(load, self.judges)]

    def rulings(self, reason: Reason) -> Iterator[Ruling]:
        return (ruling for ruling in self.all_rulings if ruling.verdict.reason is reason)

    def passes(self, load: Load) -> bool:
        return not any(judge.verdict(load).is_blocked for judge in self.judges)

    def uses(self, *features: Feature) -> Iterator[Use]:
        return (use for use in (*self.page.uses, *self.followed.uses) if use.feature in features)

    def remarks_on(self, topic: Topic) -> Iterator[Problem]:
        return (Problem(r.message, r.span, r.fix, r.why) for r in self.remarks if r.topic is topic)

    def hosts_without(self, flag: str) -> tuple[str, ...]:
        """The hosts whose sandbox lacks a flag: the chosen ones, or failing that, other known ones."""
        chosen, others = (
            [h.name for h in hosts if flag not in h.sandbox] for hosts in (self.settings.chosen, self.settings.others)
        )
        return tuple(chosen or others)
