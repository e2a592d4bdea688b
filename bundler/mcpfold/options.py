"""The options that the API, the command line and the config file share."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Protocol, TypedDict

from mcpfold_lint.errors import InputError, suggestion

StrPath = str | os.PathLike[str]
JsonOrFile = Mapping[str, Any] | StrPath | None
_LISTS = ("hosts", "ignore", "include", "vendor", "click", "headers")
_JSON = ("meta", "tool_input", "tool_result")
_CHOICES = {"loopback": ("allow", "warn", "deny"), "theme": ("light", "dark")}


@dataclass(frozen=True)
class Options:
    """Everything that steers one job. Each stage reads the fields that concern it."""

    # Judging.
    meta: JsonOrFile = None
    hosts: Sequence[str] = ()
    strict: bool = False
    ignore: Sequence[str] = ()
    loopback: Literal["allow", "warn", "deny"] = "warn"
    max_size: int | None = None
    online: bool = False
    cache: bool = True
    run_folder: Path | None = None
    """Where the project's own build ran, if the page is what it made."""

    # Folding.
    root: StrPath | None = None
    base: str | None = None
    """The address that the build output was made for. It means the root."""
    include: Sequence[str] = ()
    define: Mapping[str, object] = field(default_factory=dict)
    vendor: bool | Sequence[str] = False
    lock: StrPath | None = None
    locked: bool = False
    update_lock: bool = False
    check: bool = True
    verify: bool = False
    """Always run the built page, and fail if `verify` would."""

    # Running the page.
    browser: bool | str = True
    """False never starts one; a string names the program."""
    tool_input: JsonOrFile = None
    tool_result: JsonOrFile = None
    click: Sequence[str] = ()
    offline: bool = False
    theme: Literal["light", "dark"] = "light"
    width: int = 800
    timeout: float = 20

    # The MCP server that is checked, or that answers the page's calls.
    server: Any = None
    """Its URL, or a server object of a Python SDK."""
    stdio: str | Sequence[str] | None = None
    """The command that starts it."""
    server_folder: StrPath | None = None
    """Where the command runs, and where its source is sought. Default: the working folder."""
    headers: Sequence[str] = ()
    """Each as `Name: value`."""
    tool: str | None = None
    """The tool to call for the result that its view is given."""


class SdkModel(Protocol):
    """Such as `ResourceCsp` of `mcp`, or `ResourceCSP` and `AppConfig` of `fastmcp`."""

    def model_dump(self) -> dict[str, Any]: ...


class JudgingKeywords(TypedDict, total=False):
    hosts: Sequence[str]
    strict: bool
    ignore: Sequence[str]
    loopback: Literal["allow", "warn", "deny"]
    max_size: int | None
    browser: bool | str
    tool_input: JsonOrFile
    tool_result: JsonOrFile
    click: Sequence[str]
    timeout: float


class CheckKeywords(JudgingKeywords, total=False):
    meta: JsonOrFile | SdkModel
    online: bool
    cache: bool


class BuildKeywords(CheckKeywords, total=False):
    root: StrPath | None
    base: str | None
    include: Sequence[str]
    define: Mapping[str, object]
    vendor: bool | Sequence[str]
    lock: StrPath | None
    locked: bool
    update_lock: bool
    check: bool
    verify: bool


class ConfigKeywords(TypedDict, total=False):
    run: str | None
    app: str
    env: str | None
    config: StrPath | None


class AppKeywords(BuildKeywords, ConfigKeywords, total=False):
    pass


class VerifyKeywords(JudgingKeywords, ConfigKeywords, total=False):
    meta: JsonOrFile | SdkModel
    headers: Sequence[str]
    tool: str | None
    offline: bool
    theme: Literal["light", "dark"]
    width: int


class ServerKeywords(JudgingKeywords, total=False):
    online: bool
    headers: Sequence[str]
    server_folder: StrPath | None


def _plain(value: Any) -> Any:
    """The SDKs' own objects, such as `ResourceCsp`, are pydantic models."""
    if isinstance(value, Mapping):
        return dict(value)
    if not hasattr(value, "model_dump"):
        raise TypeError(f"a {type(value).__name__} is not JSON")
    return value.model_dump(mode="json", by_alias=True, exclude_none=True)


def _as_json(name: str, value: object) -> dict[str, Any]:
    try:
        plain = json.loads(json.dumps(value, default=_plain))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be plain JSON data: {error}") from None
    if not isinstance(plain, dict):
        raise InputError(f"{name} must be a mapping or a path, not a {type(value).__name__}")
    return plain


def validated(keywords: Mapping[str, Any], allowed: type) -> dict[str, Any]:
    """Refuses a misspelt option, and takes a lone string where a list is expected."""
    given = dict(keywords)
    for name, value in given.items():
        if name not in allowed.__annotations__:
            raise InputError(f"unknown option {name}", hint=suggestion(name, allowed.__annotations__))
        if name in _CHOICES and value not in _CHOICES[name]:
            raise InputError(f"{name} cannot be {value}", hint=suggestion(str(value), _CHOICES[name]))
        if name in _LISTS and isinstance(value, str):
            given[name] = [value]
        if name in _JSON and not isinstance(value, str | os.PathLike | None):
            given[name] = _as_json(name, value)
    return given


def naming_a_server(target: object) -> dict[str, Any]:
    """The field of `Options` that a server object, a URL or a command belongs in."""
    is_url = isinstance(target, str) and target.lower().startswith(("http://", "https://"))
    return {"stdio" if isinstance(target, str | list | tuple) and not is_url else "server": target}


def names_a_server(options: Options) -> bool:
    return options.server is not None or options.stdio is not None or bool(options.headers)


def overridden(configured: Options, given: Mapping[str, Any]) -> Options:
    """What the caller gives outranks the config, but ignores, includes and defines add to it."""
    options = replace(configured, **given)
    is_about_the_lock = given.get("locked") or given.get("update_lock")
    return replace(
        options,
        vendor=options.vendor or bool(is_about_the_lock),
        ignore=(*configured.ignore, *given.get("ignore", ())),
        include=(*configured.include, *given.get("include", ())),
        define={**configured.define, **given.get("define", {})},
    )


def metadata_beside(page: Path) -> Path:
    return page.parent / f"{page.stem}.meta.json"


def result_beside(page: Path) -> Path:
    """The sample tool result that a run of the page uses unless another is named."""
    return page.parent / f"{page.stem}.result.json"
