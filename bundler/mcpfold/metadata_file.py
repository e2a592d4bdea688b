"""The `.meta.json` that is written beside a built page. A stamp in it ties it to that page, and shows hand edits."""

import json
from pathlib import Path
from typing import Any

from mcpfold_lint import files, json_text, limits
from mcpfold_lint.errors import InputError
from mcpfold_lint.protocol import LEGACY
from mcpfold_lint.source import Source, unify_newlines

from .errors import OutputError
from .site.inputs import digest

STAMP = "mcpfold/built"
_DIGEST_LENGTH = 16


def _unstamped(meta: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in meta.items() if key != STAMP}


def _serialised(meta: dict[str, Any]) -> bytes:
    return (json.dumps(meta, indent=2) + "\n").encode()


def _page_digest(page: bytes) -> str:
    """A checkout with CRLF line ends still matches."""
    return digest(unify_newlines(page))[:_DIGEST_LENGTH]


def _meta_digest(meta: dict[str, Any]) -> str:
    return digest(json.dumps(_unstamped(meta), sort_keys=True).encode())[:_DIGEST_LENGTH]


def _source(path: Path) -> Source:
    return files.decode(files.label(path), files.read(path, limit=limits.METADATA_BYTES))


def stamped(meta: dict[str, Any], page: bytes) -> bytes:
    """The file's content."""
    return _serialised(_unstamped(meta) | {STAMP: {"page": _page_digest(page), "meta": _meta_digest(meta)}})


def read(path: Path, page: Source) -> dict[str, Any]:
    """The `_meta` to publish with a page. Release 0.1 wrote no stamp, so a file without one is taken on trust."""
    source = _source(path)
    meta = json_text.parse(source)
    if not isinstance(meta, dict) or not isinstance(meta.get("ui"), dict):
        raise InputError("this is not metadata that mcpfold build wrote", source.span(0, 1))
    stamp = meta.get(STAMP)
    if stamp is not None and not (isinstance(stamp, dict) and stamp.get("page") == _page_digest(page.data)):
        hint = "One of the two was changed or replaced after the build. Build again, and deploy both together."
        raise InputError(f"{source.path} was not written for this {page.path}", hint=hint)
    return _unstamped(meta)


def _is_as_we_wrote_it(meta: Any, text: bytes) -> bool:
    if not isinstance(meta, dict):
        return False
    if isinstance(meta.get(STAMP), dict):
        return bool(meta[STAMP].get("meta") == _meta_digest(meta))
    # With no stamp, the marks of release 0.1 are its exact layout and a copy of the origins for ChatGPT.
    return list(meta)[:1] == ["ui"] and LEGACY in meta and _copies_origins(meta) and text == _serialised(meta)


def _copies_origins(meta: dict[str, Any]) -> bool:
    try:
        csp = meta["ui"].get("csp", {})
        kinds = ("connect", "resource")
        return all(meta[LEGACY][f"{kind}_domains"] == csp.get(f"{kind}Domains", []) for kind in kinds)
    except (AttributeError, KeyError, TypeError):
        return False


def _is_within(part: Any, whole: Any) -> bool:
    """Whether everything that `part` says, `whole` says too."""
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and _is_within(value, whole[key]) for key, value in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return all(item in whole for item in part)
    return bool(part == whole)


def refuse_to_lose(path: Path, meta: dict[str, Any]) -> None:
    """Refuses to replace a file in which a person wrote something that `meta` does not say."""
    text = _source(path).data if path.is_file() else b""
    if not text.strip():
        return
    try:
        present = json.loads(text)
    except (ValueError, RecursionError):
        present = None
    is_kept = isinstance(present, dict) and _is_within(_unstamped(present), meta)
    if not is_kept and not _is_as_we_wrote_it(present, text):
        hint = "Move what it declares to the metadata beside the entry and delete it, or choose another name with -o."
        raise OutputError(f"{files.label(path)} was written or changed by hand, and would be overwritten", hint=hint)
