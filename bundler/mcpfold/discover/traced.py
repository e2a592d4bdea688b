"""The files behind the loads that the scanner traced."""

import re
from collections.abc import Iterable, Iterator, Set

from mcpfold_lint import files, urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.folded import could_be_a_file, key_of, url_of
from mcpfold_lint.loads import HOLE, Kind, Load, Trait
from mcpfold_lint.media_types import MEDIA_TYPES, extension, likely_kind
from mcpfold_lint.scan.page import Page

from ..site.files import Site
from . import choices
from .wanted import Wanted, is_media, is_private, is_secret, matches

_MOST_SHOWN = 5


def files_loaded(site: Site, page: Page, loads: Iterable[Load], included: Set[str]) -> Iterator[Wanted]:
    """`included` holds the keys that `--include` names."""
    base = page.embedded.base
    # Many sites may compute one name, and each look at its folder is costly.
    served: dict[tuple[object, ...], tuple[str, Load]] = {}
    for load in loads:
        if (url := _url(load, base)) and site.serves(url):
            served.setdefault((url, load.kind, load.traits, load.doubt), (site.own_url(url), load))
    spelled = {key_of(url) for url, _ in served.values()}
    for url, load in served.values():
        key, reason = key_of(url), f"{load.via} in {load.span.source.path}"
        if urls.is_web(url):
            if HOLE not in url and load.kind is not Kind.CONNECT and not load.doubt:
                yield Wanted(url, load.kind, reason, load.traits)
        elif HOLE in key:
            for found in _computed(site, page, load, url, included, spelled):
                yield Wanted(url_of(found), load.kind, f"a computed name: {reason}", load.traits, pattern=url)
        elif not (is_private(key) if load.doubt else is_secret(key)) and site.locate(key):
            yield Wanted(url, load.kind, reason, load.traits)


def _url(load: Load, base: str) -> str | None:
    """Where a load goes, if it is one that the helper could answer."""
    is_answerable = could_be_a_file(load) and Trait.HINT not in load.traits
    return urls.join(load.url, base) if is_answerable and Trait.BY_SCRIPT in load.traits else None


def _is_import(load: Load) -> bool:
    return load.kind is Kind.SCRIPT and Trait.MODULE in load.traits and Trait.ON_ELEMENT not in load.traits


def _is_script(key: str) -> bool:
    return likely_kind(url_of(key)) is Kind.SCRIPT or extension(url_of(key)) in ("ts", "tsx", "jsx")


def _can_use(load: Load, key: str) -> bool:
    """Whether a file is of a type that this load could use."""
    if load.kind is Kind.CONNECT:
        return not _is_script(key) and extension(url_of(key)) in MEDIA_TYPES
    if load.kind in (Kind.SCRIPT, Kind.WORKER):
        return _is_script(key) or (_is_import(load) and load.url.endswith(".json"))
    return likely_kind(url_of(key)) is load.kind


def _computed(site: Site, page: Page, load: Load, url: str, included: Set[str], spelled: Set[str]) -> list[str]:
    """What a computed name brings in: media, stylesheets, the chunks of an `import()`, and what the code lists."""
    found = {key: parts for key, parts in matches(site, page.embedded.base, url) if _can_use(load, key)}
    folder = key_of(url).partition(HOLE)[0].rpartition("/")[0] + "/"
    # The page's own folder holds the server's code as often as the page's.
    takes_scripts = _is_import(load) and not key_of(page.embedded.base).startswith(folder)
    taken = {
        key
        for key in found
        if is_media(key) or likely_kind(url_of(key)) is Kind.STYLE or (takes_scripts and _is_script(key))
    }
    others = {key: parts for key, parts in found.items() if key not in taken}
    listed = choices.listed(others, page) | (others.keys() & included)
    is_settled = listed or others.keys() <= spelled or not included.isdisjoint(found)
    if not is_settled and not load.doubt:
        raise _unlisted(site, load, url, sorted(others))
    return sorted(taken | listed)


def _unlisted(site: Site, load: Load, url: str, keys: list[str]) -> InputError:
    paths = [site.locate(key) or site.root for key in keys]
    shown = ", ".join(map(files.label, paths[:_MOST_SHOWN]))
    more = f" and {len(keys) - _MOST_SHOWN:,} more" if len(keys) > _MOST_SHOWN else ""
    public = "public/" if site.path_from_root(keys[0]).startswith("public/") and "/public/" not in url else ""
    glob = public + re.sub(f"{HOLE}+", "*", key_of(url).removeprefix(site.address.path).lstrip("/"))
    return InputError(
        f"{load.via} computes a name that could be {shown}{more}, and the code does not list which",
        load.span,
        f"Everyone who sees the app can read what is embedded. To embed them all, add --include '{glob}'; "
        "or name with --include only those that the page needs.",
    )
