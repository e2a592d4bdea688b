"""The smallest way to carry a file's bytes in a page."""

import json
import re
from base64 import b64encode

from mcpfold_lint import search

_UNSAFE_IN_SCRIPT = rb"(?i)</script|<!--|[\x00\r]"


def _as_text(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def json_in_script(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return re.sub(r"(?i)<(?=/script|!--)", r"\\u003c", text).encode()


def block(data: bytes) -> tuple[str, bytes]:
    """The content of an inert script that gives back exactly these bytes, and the name of its encoding."""
    text = _as_text(data)
    if text is not None and not search.pattern(_UNSAFE_IN_SCRIPT).search(data):
        return "", data
    choices = [("base64", b64encode(data)), *([("json", json_in_script(text))] if text else [])]
    return min(choices, key=lambda choice: len(choice[1]))
