"""Follows a page's URLs on the web, adding each redirect and each onward load for the rules to judge."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from mcpfold_lint import files, limits, urls
from mcpfold_lint.loads import HOLE, Doubt, Feature, Found, Kind, Load, Trait, Use
from mcpfold_lint.rules.context import Context, Followed
from mcpfold_lint.scan import css
from mcpfold_lint.scan.css_usage import Usage
from mcpfold_lint.scan.js import sites
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.scan.page import Page, sheet_loads
from mcpfold_lint.source import shorten

from ..errors import RemoteError
from . import client
from .addresses import Addresses

MOST_URLS = 2_000
_IN_LIBRARY = Doubt("the remote script may never run that code", likely=False)


def _onward(load: Load, response: client.Response, page: Page) -> Iterator[Load]:
    """What a fetched stylesheet or module loads."""
    here = response.chain[-1]
    source = files.decode(here, response.data)
    if load.kind is Kind.STYLE:
        sheet = css.Sheet(source)
        found = list(sheet_loads(sheet, Usage(page.document, [script.data for script in page.scripts], [sheet])))
    else:
        scanned = sites.scan([Script(source, True, here)], page.document, lambda markup, runs: iter(()))
        found = [inner for _, inner in scanned if isinstance(inner, Load)]
    for inner in found:
        url: str | None = inner.url
        if Trait.SPECIFIER in inner.traits:
            url = page.imports.resolve(inner.url, here)
        elif load.kind is Kind.SCRIPT and urls.is_relative(inner.url):
            continue
        absolute = url and urls.join(url, here)
        if absolute and (urls.is_web(absolute) or load.kind is Kind.STYLE):
            is_sure = load.kind is Kind.STYLE or inner.via == "import"
            doubt = load.doubt or (inner.doubt if is_sure else _IN_LIBRARY)
            yield inner._replace(url=absolute, span=load.span, doubt=doubt, chain=(*load.chain, *response.chain))


def _visit(web: client.Client, load: Load, url: str, page: Page) -> list[Found]:
    has_code = load.kind is Kind.STYLE or (load.kind is Kind.SCRIPT and Trait.MODULE in load.traits)
    try:
        if load.chain:
            web.addresses.guard(load.chain[-1], url)
        # An API may act on a GET.
        response = web.fetch(url, "HEAD" if load.kind is Kind.CONNECT else "GET", has_code)
    except RemoteError as error:
        raise RemoteError(error.message, load.span, error.hint) from None
    found: list[Found] = [
        load._replace(url=hop, chain=(*load.chain, *response.chain[:index]), redirected=True)
        for index, hop in enumerate(response.chain)
        if index
    ]
    if response.status >= 400 and load.kind is not Kind.CONNECT:
        doubt = load.doubt if response.status in (404, 410) else Doubt("a browser may be treated differently")
        found.append(
            Use(Feature.UNREACHABLE, f"{shorten(response.chain[-1])} answers HTTP {response.status}", load.span, doubt)
        )
    elif has_code:
        found += _onward(load, response, page)
    return found


def follow(context: Context) -> Followed:
    page, judges = context.page, context.judges
    followed: set[tuple[Kind, str]] = set()
    loads: list[Load] = []
    uses: list[Use] = []
    pending = list(page.loads)

    def address(load: Load) -> str | None:
        """Where a browser would send the request, if it would send one."""
        verdicts = (judge.verdict(load) for judge in judges)
        target = next((verdict.target for verdict in verdicts if not verdict.is_blocked), None)
        url = urls.join(load.url, judges[0].base)
        skipped = load.redirected or load.kind is Kind.BASE or (load.doubt and not load.doubt.likely)
        if skipped or not (target and url and urls.is_web(url)) or HOLE in url or (load.kind, url) in followed:
            return None
        followed.add((load.kind, url))
        return target.scheme + url[url.index(":") :]

    with closing(client.Client(Addresses())) as web, ThreadPoolExecutor(client.PARALLEL) as pool:
        while visits := [pool.submit(_visit, web, load, url, page) for load in pending if (url := address(load))]:
            limits.enforce(len(followed), MOST_URLS, "the number of URLs to follow")
            found = [item for visit in visits for item in visit.result()]
            pending = [item for item in found if isinstance(item, Load)]
            loads += pending
            uses += [item for item in found if isinstance(item, Use)]
    return Followed(frozenset(followed), tuple(loads), tuple(uses))
