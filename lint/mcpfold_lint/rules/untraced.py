"""The rule for a URL that the page spells out, and that a dependency may load in a way that cannot be followed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from .. import folded, search, urls
from ..findings import Severity
from ..loads import HOLE, Kind, Load
from ..media_types import likely_kind
from ..owners import owner_of
from ..policy.metadata import list_for
from ..scan.page import Page
from ..source import Span
from .context import Context
from .registry import Problem, rule

_SCHEME = rb"(?:http|ws)s?"
_AFTER_SCHEME = rb"""://[\w-]+(?:(?:\.[\w-]+)+(?::\d+)?|:\d+)(?:[/?#][^\s"'`\\$<>]*)?"""
_URL = re.compile(_SCHEME + _AFTER_SCHEME)
# RE2 skips to a literal start five times faster than it tries every quote, so the scheme is sought backwards.
_REST_OF_A_STRING = rb"""%b["'`\\$]""" % _AFTER_SCHEME
_QUOTE_AND_SCHEME = re.compile(rb"""["'`]%b\Z""" % _SCHEME)
# Namespaces, schema ids, placeholders and the pages that explain a framework's errors. Nearly every bundle has some.
_ONLY_A_NAME = re.compile(
    rb"\w+://(?:(?:www\.)?(?:w3\.org|json-schema\.org|purl\.org|github\.com)|schemas\.[\w.-]+|[\w.-]+\.invalid"
    rb"|react\.dev|reactjs\.org|nextjs\.org|vuejs\.org|svelte\.dev|angular\.dev|angular\.io)(?:/|$)"
)
_LINKED_SHOWN_OR_COMPARED = re.compile(
    rb"""(?:\b(?:href|textContent|innerText|placeholder|title|label|children|\$?(?:id|ref|schema))["']?\s*[:=]"""
    rb"""|openLink\(\{\s*url:|\b(?:Error|open|startsWith|includes)\(|[=!]=)[\s\\]*\Z"""
)
_MEANS_OF_LOADING = (
    rb"""\b(?:fetch|XMLHttpRequest|WebSocket|EventSource|sendBeacon)\b|\.src\s*=[^=]|["'`](?:script|link|img)["'`]"""
)
_MOST_ORIGINS = 20


def _spelt_urls(page: Page) -> Iterator[Span]:
    """In scripts, and in the attributes that only scripts read."""
    for script in page.scripts:
        for rest in search.pattern(_REST_OF_A_STRING, captures=False).finditer(script.data):
            if quote := _QUOTE_AND_SCHEME.search(script.data, max(0, rest.start() - len('"https')), rest.start()):
                at = quote.start()
                url, before = script.source.span(at + 1, rest.end() - 1), script.data[max(0, at - 24) : at]
                if not _ONLY_A_NAME.match(url.data) and not _LINKED_SHOWN_OR_COMPARED.search(before):
                    yield url
    for element in page.document.elements:
        for name, value in element.attributes.items():
            is_for_scripts = name.startswith("data-") or ("-" in element.tag and name != "href")
            is_url = is_for_scripts and "://" in value and _URL.fullmatch(value.encode(errors="replace"))
            if is_url and not name.startswith(folded.HELPER):
                yield element.value(name).span()


def _untraced(context: Context) -> Iterator[tuple[Load, str]]:
    """For each origin, the first URL that no known load explains and that the host would block."""
    page, embedded, origins = context.page, context.page.embedded, set()
    known_paths = defaultdict(set)
    for known in filter(None, (urls.target(load.url) for load in page.requested)):
        known_paths[known.host].add(known.path.partition(HOLE)[0])
    for span in _spelt_urls(page):
        url = span.data.decode(errors="replace")
        target = urls.target(url)
        if not target or not target.is_remote or target.word in origins:
            continue
        is_traced = any(map(target.path.startswith, known_paths[target.host])) or any(
            path.startswith(target.path) for path in known_paths[target.host]
        )
        is_folded = folded.key_of(url) in embedded.keys or folded.own_url(url, embedded.asset_base) != url
        # The string may be only the start of the URL.
        load = Load(likely_kind(url) or Kind.CONNECT, url + HOLE, "", span)
        if not is_traced and not is_folded and not context.passes(load):
            origins.add(target.word)
            yield load, target.word


def _has_a_loading_dependency(page: Page) -> bool:
    """Minified code of unknown source may be one."""
    return any(
        not owner_of(script.source.span(*match.span()), page.document.source.path).is_app
        for script in page.scripts
        for match in search.pattern(_MEANS_OF_LOADING).finditer(script.data)
    )


@rule("untraced-url", Severity.NOTE)
def untraced_url(context: Context) -> Iterator[Problem]:
    """The page spells out a URL that the host would block, and a dependency may load it.

    A library can carry a URL further than the check can follow, so the page is run. If the browser blocks the URL,
    that is an error. Otherwise this note stays, since the URL may be only a link or a label.
    """
    untraced = list(islice(_untraced(context), _MOST_ORIGINS))
    for load, origin in untraced if untraced and _has_a_loading_dependency(context.page) else ():
        fix = f"if it is loaded, declare it in {list_for(load.kind)}; a run with --tool-result or --click can tell"
        why = "no load of it was found, but the page has a dependency that loads URLs"
        yield Problem(f"{origin} would be blocked if it were loaded", load.span, fix, why, blocked=origin, is_lead=True)
