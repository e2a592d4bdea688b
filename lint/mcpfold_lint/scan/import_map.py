"""Module specifiers, resolved as the HTML standard's import maps do."""

import json
from typing import Any

from .. import urls


def _is_url_like(specifier: str) -> bool:
    return specifier.startswith(("/", "./", "../")) or bool(urls.scheme_of(specifier))


class ImportMap:
    def __init__(self) -> None:
        self.scopes: dict[str, dict[str, str]] = {}

    def __bool__(self) -> bool:
        return bool(self.scopes)

    def add(self, text: bytes, base: str) -> None:
        """Merge one `<script type=importmap>`; earlier entries win. Raises ValueError if it is not JSON."""
        parsed = json.loads(text)
        if not isinstance(parsed, dict):
            raise ValueError("an import map must be a JSON object")
        self._add_scope("", parsed.get("imports"), base)
        scopes = parsed.get("scopes")
        for prefix, entries in scopes.items() if isinstance(scopes, dict) else ():
            self._add_scope(urls.join(prefix, base) or prefix, entries, base)

    def _add_scope(self, prefix: str, entries: Any, base: str) -> None:
        for key, address in entries.items() if isinstance(entries, dict) else ():
            if isinstance(address, str) and _is_url_like(address) and (url := urls.join(address, base)):
                name = urls.join(key, base) or key if _is_url_like(key) else key
                self.scopes.setdefault(prefix, {}).setdefault(name, url)

    def mapped(self, specifier: str, referrer: str) -> str | None:
        """The URL that the map gives a specifier, if it has an entry for it."""
        name = urls.join(specifier, referrer) or specifier if _is_url_like(specifier) else specifier
        for prefix in sorted(self.scopes, key=len, reverse=True):
            if referrer == prefix or (referrer.startswith(prefix) and prefix[-1:] in ("", "/")):
                entries = self.scopes[prefix]
                if name in entries:
                    return entries[name]
                folders = [key for key in entries if key.endswith("/") and name.startswith(key)]
                if folders:
                    key = max(folders, key=len)
                    url = urls.join("./" + name.removeprefix(key), entries[key])
                    # `..` may not climb out of the mapped folder.
                    return url if url and url.startswith(entries[key]) else None
        return None

    def resolve(self, specifier: str, referrer: str) -> str | None:
        """The URL to load; None for a bare specifier that nothing maps."""
        return self.mapped(specifier, referrer) or (specifier if _is_url_like(specifier) else None)
