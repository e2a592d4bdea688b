"""The address that a build's output was made for, which `--base` gives."""

from typing import NamedTuple

from mcpfold_lint import urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.folded import key_of, url_of


class Address(NamedTuple):
    path: str = "/"
    """Where on the page's own origin the root is served."""
    asset_base: str = ""
    """The URL of a folder on another server that also means the root."""

    @property
    def root_url(self) -> str:
        return url_of(self.path)


def parse_address(base: str | None) -> Address:
    url = urls.join((base or "").rstrip("/") + "/")
    if not url or not url.startswith("http") or url != urls.without_query(url):
        raise InputError(f"--base {base} is not the address of a folder", hint="Give a path, such as /app/, or a URL.")
    return Address(asset_base=url) if urls.is_web(url) else Address(key_of(url))
