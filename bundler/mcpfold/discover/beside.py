"""Files beside a script that cuts a base URL from its own, in a way that the scanner cannot follow."""

from collections.abc import Iterator

from mcpfold_lint import search, urls
from mcpfold_lint.folded import could_be_a_file, key_of, url_of
from mcpfold_lint.loads import HOLE, Load, Trait
from mcpfold_lint.media_types import likely_kind
from mcpfold_lint.scan.js.tree import Script

from .modules import OWN_URL
from .reach import Reach
from .wanted import Wanted, is_media, is_private, matches

_FINDS_SCRIPTS = rb"""currentScript|\bdocument\.scripts\b|(?:Name|Selector|All|\$)\(\s*["'`](?:head )?script"""


def may_read_own_url(code: bytes) -> bool:
    """Of a classic script."""
    return bool(search.pattern(_FINDS_SCRIPTS).search(code) and search.pattern(rb"\bsrc\b").search(code))


def files_beside(reach: Reach, script: Script) -> Iterator[Wanted | Load]:
    """What the script loads from an unknown base, if it reads its own URL and has such a file in its folder.

    The base may as well be an API's, so a data file is taken only if it is known to be meant for every visitor.
    """
    loads = reach.from_unknown_bases.get(script.source, [])
    for own_url in _urls_read(reach, script) if loads else ():
        for load in loads:
            if could_be_a_file(load) and Trait.HINT not in load.traits:
                url = urls.join("./" + load.url.lstrip(HOLE).lstrip("/"), own_url) or ""
                reason = f"{load.via} in {script.source.path}, beside the script"
                for key in _keys(reach, url, own_url):
                    if likely_kind(url_of(key)) or is_media(key) or reach.is_published(key):
                        yield Wanted(url_of(key), load.kind, reason, load.traits)
                    else:
                        yield reach.possible_load(key, load.span)


def _urls_read(reach: Reach, script: Script) -> list[str]:
    # The link writes each module's own URL in place of `import.meta.url`.
    spelt = (match[0].decode() for match in search.pattern(OWN_URL).finditer(script.data))
    of_modules = [url for url in dict.fromkeys(spelt) if key_of(url) in reach.linked]
    return [*of_modules, script.url] if script.url and may_read_own_url(script.data) else of_modules


def _keys(reach: Reach, url: str, own_url: str) -> list[str]:
    site, key = reach.site, key_of(url)
    if not site.is_local(url):
        return []
    if HOLE in key:
        return [found for found, _ in matches(site, own_url, url) if is_media(found)]
    return [key] if not is_private(key) and site.locate(key) else []
