"""The smallest way to carry a file's bytes in a page."""

import json
import re
from base64 import b64encode

from mcpfold_lint import search

_UNSAFE_IN_URL = r'[\x00-\x1f\x7f%#"\\&]| $'
_UNSAFE_IN_SCRIPT = rb"(?i)</script|<!--|[\x00\r]"


def base64_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(data).decode()}"


def _as_text(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def data_url(media_type: str, data: bytes, spaces: bool = True) -> str:
    """Safe between double quotes in HTML and CSS. `srcset` allows no spaces."""
    choices = [base64_url(media_type, data)]
    if text := _as_text(data):
        unsafe = _UNSAFE_IN_URL + ("" if spaces else "| |,$")
        choices.append(f"data:{media_type}," + re.sub(unsafe, lambda char: f"%{ord(char[0]):02X}", text))
    return min(choices, key=lambda url: len(url.encode()))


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
