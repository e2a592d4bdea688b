"""Opens the file that a tag names, as a browser would."""

import hashlib
import re
from base64 import b64encode

from mcpfold_lint.errors import InputError
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan.document import Element

from .files import File, Site


def open_tagged(site: Site, url: str, element: Element, attribute: str, kind: Kind) -> File:
    """A browser would refuse a file that fails its tag's `integrity`."""
    at = element.value(attribute).span()
    file = (
        site.decode_data_url(url, at) if url.startswith("data:") else site.open(url, at, kind, element.get(attribute))
    )
    hashes = re.findall(r"\b(sha(?:256|384|512))-([\w+/-]+)", element.get("integrity"))
    if hashes:
        strongest = max(name for name, _ in hashes)
        actual = b64encode(hashlib.new(strongest, file.data).digest()).decode()
        wanted = {value.replace("-", "+").replace("_", "/") for name, value in hashes if name == strongest}
        if actual.rstrip("=") not in wanted:
            hint = f"If the change is expected, write {strongest}-{actual}"
            raise InputError(f"{file.label} does not match its integrity", element.value("integrity").span(), hint)
    return file
