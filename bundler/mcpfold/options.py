"""The options that the API, the command line and the config file share."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, cast

from mcpfold_lint.errors import InputError, suggestion

StrPath = str | os.PathLike[str]


class CheckOptions(TypedDict, total=False):
    meta: Mapping[str, Any] | StrPath | None
    hosts: Sequence[str]
    strict: bool
    ignore: Sequence[str]
    loopback: Literal["allow", "warn", "deny"]
    max_size: int | None
    online: bool
    cache: bool


class BuildOptions(CheckOptions, total=False):
    root: StrPath | None
    include: Sequence[str]
    define: Mapping[str, object]
    vendor: bool | Sequence[str]
    lock: StrPath | None
    locked: bool
    update_lock: bool
    check: bool


Options = TypeVar("Options", bound=CheckOptions)


def normalised(options: Options, allowed: type) -> Options:
    """Refuses a misspelt option, and takes a lone string where a list is expected."""
    given = dict(options)
    for name, value in given.items():
        if name not in allowed.__annotations__:
            raise InputError(f"unknown option {name}", hint=suggestion(name, allowed.__annotations__))
        if name in ("hosts", "ignore", "include", "vendor") and isinstance(value, str):
            given[name] = [value]
    if given.get("loopback", "warn") not in ("allow", "warn", "deny"):
        raise InputError('loopback must be "allow", "warn" or "deny"')
    return cast(Options, given)


def metadata_beside(page: Path) -> Path:
    return page.parent / f"{page.stem}.meta.json"
