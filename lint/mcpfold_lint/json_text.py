"""JSON that a user wrote: parsed with clear errors, located by path, and validated against a schema."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError, suggestion
from .source import Source, Span

JsonPath = Sequence[str | int]
_SPACE = re.compile(r"[\s,:]*")
_TYPE_NAMES = {"array": "a list", "object": "an object", "boolean": "true or false", "integer": "a whole number"}


class Member(NamedTuple):
    """Character offsets of a key, or of the value where there is none, and of the value."""

    key: int
    start: int
    end: int


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged = dict(pairs)
    if len(merged) < len(pairs):
        keys = [key for key, _ in pairs]
        raise KeyError(next(key for key in merged if keys.count(key) > 1))
    return merged


def _span(source: Source, text: str, start: int, end: int) -> Span:
    if text.isascii():
        return source.span(start, end)
    return source.span(len(text[:start].encode()), len(text[:end].encode()))


def parse(source: Source) -> Any:
    text = source.data.decode()
    try:
        return json.loads(text, object_pairs_hook=_refuse_repeats)
    except json.JSONDecodeError as error:
        at, cause = error.pos, error.msg.removesuffix(" at").removesuffix(" starting")
        comma = len(text[: at + 1].rstrip().removesuffix("]").removesuffix("}").rstrip()) - 1
        if text.startswith(("//", "/*", "#"), at):
            cause = "JSON allows no comments"
        elif text[comma : comma + 1] == "," and text[comma + 1 :].lstrip()[:1] in ("]", "}"):
            at, cause = comma, "JSON allows no trailing comma"
        elif text[at : at + 1] in ("'", "\u201c"):
            cause = "JSON strings take straight double quotes"
        elif not text.strip():
            cause = "the file is empty"
        raise InputError(f"invalid JSON: {cause}", _span(source, text, at, at + 1)) from None
    except KeyError as error:
        at = max(0, text.rfind(json.dumps(error.args[0])))
        raise InputError(f"the key {error} appears twice, so one is lost", _span(source, text, at, at + 1)) from None
    except (RecursionError, ValueError):
        raise InputError("invalid JSON: it is nested too deeply, or a number is too long", source.span(0, 1)) from None


def members(text: str, container: int) -> Iterator[tuple[str | int, Member]]:
    """The entries of the object or array that starts at `container`."""
    decoder = json.JSONDecoder()

    def skip(position: int) -> int:
        match = _SPACE.match(text, position)
        return match.end() if match else position

    position, index = skip(container + 1), 0
    while text[position] not in "]}":
        key, start = index, position
        if text[container] == "{":
            key, after = decoder.raw_decode(text, position)
            start = skip(after)
        end = decoder.raw_decode(text, start)[1]
        yield key, Member(position, start, end)
        position, index = skip(end), index + 1


@lru_cache(maxsize=16)
def _members_by_key(text: str, container: int) -> dict[str | int, Member]:
    """Kept, because each entry of a long list may need a place."""
    return dict(members(text, container))


@lru_cache(maxsize=4)
def _text_of(source: Source) -> str:
    return source.data.decode()


def find(text: str, path: JsonPath) -> tuple[Member, int]:
    """The deepest member on the path that exists, and how many steps lead to it."""
    start = len(text) - len(text.lstrip())
    found = Member(start, start, len(text.rstrip()))
    for depth, step in enumerate(path):
        inner = _members_by_key(text, found.start).get(step) if text[found.start] in "[{" else None
        if inner is None:
            return found, depth
        found = inner
    return found, len(path)


def locate(source: Source, path: JsonPath) -> Span:
    """The entry at a path. It is looked up only when a message needs it."""

    def trace(start: int, end: int) -> Span:
        text = _text_of(source)
        member = find(text, path)[0]
        return _span(source, text, member.key, member.end)

    return Source(source.path, b"{", trace).span()


class Violation(NamedTuple):
    path: tuple[str | int, ...]
    message: str
    known_keys: tuple[str, ...] = ()
    """For an unknown key, the keys allowed in its place."""

    @property
    def hint(self) -> str:
        return suggestion(str(self.path[-1]), self.known_keys) if self.known_keys else ""


def dotted(path: JsonPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")


def violations(value: Any, schema: Path) -> list[Violation]:
    from jsonschema import Draft202012Validator

    checker = Draft202012Validator.FORMAT_CHECKER
    found = []
    for error in Draft202012Validator(json.loads(schema.read_bytes()), format_checker=checker).iter_errors(value):
        path, part = tuple(error.absolute_path), error.schema
        name = dotted(path) or "the top level"
        if error.validator == "additionalProperties" and isinstance(part, dict) and isinstance(error.instance, dict):
            known = tuple(part["properties"])
            unknown = [(*path, key) for key in error.instance if key not in known]
            found += [Violation(key, f"unknown key {dotted(key)}", known) for key in unknown]
        elif error.validator == "type":
            types = error.validator_value if isinstance(error.validator_value, list) else [error.validator_value]
            wanted = " or ".join(_TYPE_NAMES.get(str(each), f"a {each}") for each in types)
            found.append(
                Violation(path, f"{name} must be {wanted}, not {json.dumps(error.instance, default=str)[:60]}")
            )
        else:
            found.append(Violation(path, f"{name}: {error.message[:200]}"))
    return sorted(found, key=lambda violation: dotted(violation.path))
