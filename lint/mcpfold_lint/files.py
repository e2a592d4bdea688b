"""Reading a user's file, with a clear error when it cannot be read."""

import os
import stat
from pathlib import Path

import webencodings

from . import limits
from .errors import InputError
from .source import Source, Span, unify_newlines


def label(path: Path | str) -> str:
    """How messages name a file: from the working folder when it lies below it, with forward slashes."""
    return os.path.abspath(path).removeprefix(os.path.join(os.getcwd(), "")).replace(os.sep, "/")


def read(path: Path | str, at: Span | None = None, limit: int = limits.TOTAL_BYTES) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or device"
            raise InputError(f"{label(path)} is {kind}, not a regular file", at)
        if status.st_size > limit:
            limits.enforce(status.st_size, limit, f"the size of {label(path)}", at)
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except FileNotFoundError:
        raise InputError(f"{label(path)} does not exist", at, case_hint(path)) from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {label(path)}: {getattr(error, 'strerror', error)}", at) from None


def case_hint(path: Path | str) -> str:
    """Names the file that differs from a missing one only in letter case, if there is one."""
    parts = Path(os.path.abspath(path)).parts
    found = Path(parts[0])
    for part in parts[1:]:
        if os.path.exists(found / part):
            found /= part
            continue
        names = sorted(os.listdir(found)) if os.path.isdir(found) else []
        twin = next((name for name in names if name.casefold() == part.casefold()), None)
        if twin is None:
            return ""
        found /= twin
    return f"{label(found)} differs only in letter case, which matters on Linux and on the web."


def known_encoding(label: str) -> str | None:
    """The label, if a browser knows it."""
    return label if webencodings.lookup(label) else None


def decode(path: str, data: bytes, encoding: str = "utf-8") -> Source:
    """Decode as a browser does: a byte order mark outranks the given encoding."""
    if not data.isascii() or encoding.startswith("iso-2022"):
        decoded = webencodings.decode(data, encoding)[0].encode()
        # Callers tell an unchanged file by identity.
        data = data if decoded == data else decoded
    return Source(path, unify_newlines(data))
