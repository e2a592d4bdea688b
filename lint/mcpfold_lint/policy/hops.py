"""Origins that are known to redirect to, or load from, other origins. second_hops.json lists them."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .. import urls
from ..loads import EVAL, HOLE, Kind, Load


class Hop(NamedTuple):
    first: Load
    """The page's own load, which starts the chain."""
    onward: tuple[Load, ...]
    """Where the chain goes next. It is one of these, and only its owner knows which."""


@cache
def _rows() -> list[dict[str, Any]]:
    return list(json.loads(Path(__file__).with_name("second_hops.json").read_bytes()))


@cache
def _any_start() -> re.Pattern[str]:
    return re.compile("|".join(row["url"] for row in _rows()))


def _onward(load: Load, kind: Kind, destination: str) -> Load:
    url = EVAL if destination == "eval" else destination.replace("*", HOLE)
    return Load(kind, url, load.via, load.span, doubt=load.doubt, redirected=True)


def hops_from(loads: Iterable[Load], base: str) -> Iterator[Hop]:
    """Every later step of each chain that one of the loads starts."""
    for load in loads:
        url = urls.join(load.url, base) or ""
        for row in _rows() if _any_start().match(url) else ():
            if re.match(row["url"], url) and load.kind in row["from"]:
                for step in row["then"]:
                    # A redirect keeps the kind of the load.
                    kind = Kind(step.get("loads", load.kind))
                    yield Hop(load, tuple(_onward(load, kind, destination) for destination in step["to"]))
