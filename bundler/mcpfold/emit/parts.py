"""Chooses the parts of the helper that a page needs, so that it pays for no others."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mcpfold_lint import search, urls
from mcpfold_lint.loads import Feature, Kind, Trait
from mcpfold_lint.scan.document import Element
from mcpfold_lint.scan.page import Page

from . import address
from .helpers import HelperPart, with_required

_PART_FOR_KIND: dict[Kind | None, HelperPart] = {
    Kind.STYLE: HelperPart.LINKS,
    Kind.SCRIPT: HelperPart.SCRIPTS,
    Kind.WORKER: HelperPart.WORKERS,
    Kind.FONT: HelperPart.FONTS,
}
_MEDIA_TAGS = frozenset({"img", "source", "video", "audio", "track", "input", "image", "iframe"})
_LINKS = (Feature.FRAGMENT_LINK, Feature.VIEW_EXIT, Feature.NAVIGATION, Feature.DOWNLOAD)


def _sign(*alternatives: str) -> bytes:
    """A pattern to look for in scripts, in which `'` stands for any quote, escaped or not."""
    return "|".join(alternatives).replace("'", r"""(?:\\?["'`])""").encode()


# A sign that is there by chance costs some bytes, and changes nothing else.
_ZOD = _sign("__zod_globalConfig")
_IMPORTS = _sign(r"__mcpfold\.(?:import|resolve|run|register)\(")
_FETCHES = _sign(r"\bfetch\b", r"\bXMLHttpRequest\b")
_SETS_STYLES = _sign(r"url\(", "@import")
_USES_HISTORY = _sign(r"\b(?:pushState|replaceState|hashchange)\b", r"\bhistory\.(?:back|forward|go)\(")
_SETS_UP_ROUTES = _sign(r"[Rr]outer?s?\b")
_READS_ADDRESS = _sign(r"\bdocument\.URL\b", r"\.(?:documentURI|baseURI)\b")
_READS_A_URL = _sign(r"\.(?:href|pathname)\b\s*(?:[^=\s]|==|$)")
_MAKES_LINKS = _sign(
    r"href'?\s*[:=,]\s*'#", r"<a\s[^<>]*href", r"<form\b", r"'(?:a|form)'\s*,\s*\{", r"Element\('(?:a|form)'"
)
_MAKES_DOWNLOADS = _sign(r"\.download\s*=", r"[{,]\s*'?download'?\s*:", r"\('download'", r"<a\s[^<>]*\bdownload\b")
_READS_SOURCES = _sign(
    r"\.(?:src|srcset|currentSrc|poster)\b\s*(?:[^=\s]|==|$)",
    r"[(\[]'?(?:src|srcset|poster)\b",
    r"[{,]\s*src\s*(?:[,}]|:\s*[\w$]+\s*(?:,[^{}]*)?\}\s*\)?\s*=)",
)
_FINDS_SCRIPTS = _sign(
    "currentScript", r"\bdocument\.scripts\b", r"\bscript\[", r"(?:Name|Selector|All|\$)\('(?:head )?script"
)
_FINDS_LINKS = _sign(
    r"\bstyleSheets\b",
    r"(?:Selector|All|\$)\('(?:head )?link'",
    r"\blink\[[^\]]*(?:\]\[|href|title|media|icon)",
    r"\[rel[~*]?='?(?:stylesheet|alternate)",
)
_LISTS_LINKS = _sign(r"TagName\('link'")
_CREATES_LINKS = _sign(r"createElement\('link'")
_CHANGES_LINKS = _sign(r"\.(?:href|disabled|media|rel|sheet|remove)\b", r"\('(?:href|disabled|media|rel)'")
_FINDS_BASE = _sign(r"(?:Name|Selector|All|\$)\('(?:head )?base\b")
_RULE_TESTS_A_SOURCE = rb"""\[(?:src|srcset|poster)[~|^$*]?=["']?[^"'\]]"""
# Each of these carries what another part does to a further way of asking.
_EXTENSIONS = (
    (HelperPart.FETCH, HelperPart.XHR, _sign(r"\bXMLHttpRequest\b")),
    (HelperPart.TAGS, HelperPart.SELECTORS, _sign(r"\[(?:src|srcset|href|poster)[\]=~|^$*]")),
    (
        HelperPart.ELEMENTS,
        HelperPart.MARKUP,
        _sign("(?:inner|outer|Adjacent)HTML|HTMLUnsafe|ContextualFragment|DOMParser", r"\.write(?:ln)?\("),
    ),
)


class Helper(NamedTuple):
    """What a page gets. With no parts, it has no helper script."""

    parts: frozenset[HelperPart]
    marked_tags: frozenset[str]
    """The kinds of element that keep their URLs as written, for scripts to read back."""


def choose(page: Page, asked_for: set[Kind | None], forced: Iterable[HelperPart], changed: Sequence[Element]) -> Helper:
    """`asked_for` has the kinds of the files that scripts name, and `changed` the elements that lost their URLs."""
    marked = set(_tags_looked_at(page, changed))
    # A script that has read an image's URL may ask for that file, as if it had named it.
    kinds = asked_for | ({Kind.IMAGE} if marked & _MEDIA_TAGS else set())
    parts = {*forced, *_for_the_address(page), *_for_loads(page), *_for_files(page, kinds)}
    parts |= {
        part for part, sign in ((HelperPart.ZOD, _ZOD), (HelperPart.MODULES, _IMPORTS)) if _code_mentions(page, sign)
    }
    if Kind.IMAGE in kinds and _styles_by_source(page):
        parts.add(HelperPart.RULES)
    parts = with_required(parts | {HelperPart.LINKS if tag == "link" else HelperPart.TAGS for tag in marked})
    parts |= {extension for part, extension, sign in _EXTENSIONS if part in parts and _may_use(page, sign)}
    # A loader looks for a tag before it adds one, so that nothing loads twice.
    marked |= {tag for tag, part in (("link", HelperPart.LINKS), ("script", HelperPart.SCRIPTS)) if part in parts}
    return Helper(frozenset(parts), frozenset(marked))


def _code_mentions(page: Page, sign: bytes) -> bool:
    return any(search.pattern(sign).search(script.code.data) for script in page.scripts)


def _mentions(page: Page, sign: bytes) -> bool:
    """In long strings too, which may be markup or CSS."""
    return any(search.pattern(sign).search(script.data) for script in page.scripts)


def _has_remote_script(page: Page) -> bool:
    scripts = (load.url for load in page.requested if load.kind is Kind.SCRIPT)
    return any("//" in url and not url.startswith(urls.OWN_ORIGIN) for url in scripts)


def _may_use(page: Page, sign: bytes) -> bool:
    """A remote script may use anything."""
    return _has_remote_script(page) or _mentions(page, sign)


def _for_the_address(page: Page) -> Iterator[HelperPart]:
    """Each of these parts requires the next."""
    if any(map(address.reads_location, page.scripts)) or _code_mentions(page, _READS_ADDRESS) or _reads_links(page):
        yield HelperPart.LOCATION
    elif _mentions(page, _USES_HISTORY) or (_has_remote_script(page) and _code_mentions(page, _SETS_UP_ROUTES)):
        yield HelperPart.HISTORY
    elif _can_leave(page):
        yield HelperPart.NAVIGATION


def _reads_links(page: Page) -> bool:
    """A browser resolves a relative link against the page's address."""
    links = (element.get("href") for element in page.document.elements if element.tag in ("a", "area"))
    return any(url and urls.is_relative(url) for url in links) and _code_mentions(page, _READS_A_URL)


def _can_leave(page: Page) -> bool:
    """Whether a link or a form may load another document in the view."""
    if any(use.feature in _LINKS for use in page.uses):
        return True
    return any(element.tag == "form" for element in page.document.elements) or _mentions(page, _MAKES_LINKS)


def _for_loads(page: Page) -> Iterator[HelperPart]:
    for load in page.requested:
        is_data = Trait.BY_SCRIPT in load.traits and load.url.startswith("data:")
        if is_data and load.kind in (Kind.CONNECT, Kind.FONT):
            yield HelperPart.FETCH if load.kind is Kind.CONNECT else HelperPart.STYLES
        if load.kind is Kind.SCRIPT and "@modelcontextprotocol/ext-apps" in load.url:
            yield HelperPart.ZOD


def _for_files(page: Page, kinds: set[Kind | None]) -> Iterator[HelperPart]:
    """A script may ask for a file in any way that its code knows."""
    yield from (_PART_FOR_KIND.get(kind, HelperPart.ELEMENTS) for kind in kinds if kind not in (None, Kind.CONNECT))
    if kinds and _may_use(page, _FETCHES):
        yield HelperPart.FETCH
    if kinds & {Kind.IMAGE, Kind.FONT, Kind.STYLE} and _may_use(page, _SETS_STYLES):
        yield HelperPart.STYLES
    if kinds and (any(use.feature is Feature.DOWNLOAD for use in page.uses) or _mentions(page, _MAKES_DOWNLOADS)):
        yield from (HelperPart.NAVIGATION, HelperPart.ELEMENTS)


def _tags_looked_at(page: Page, changed: Sequence[Element]) -> Iterator[str]:
    tags = {element.tag for element in changed}
    named = {element.tag for element in changed if _has_name(element)}
    if tags & _MEDIA_TAGS and _styles_by_source(page):
        yield from tags & _MEDIA_TAGS
    if tags & {*_MEDIA_TAGS, "script"} and _code_mentions(page, _READS_SOURCES):
        yield from tags & _MEDIA_TAGS
        if "script" in named or ("script" in tags and _code_mentions(page, _FINDS_SCRIPTS)):
            yield "script"
    if ("link" in named and _code_mentions(page, _CHANGES_LINKS)) or ("link" in tags and _finds_links(page)):
        yield "link"
    if "base" in tags and _code_mentions(page, _FINDS_BASE):
        yield "base"


def _styles_by_source(page: Page) -> bool:
    sheets = [element.text for element in page.document.elements if element.tag == "style"]
    sheets += [text for role, text in page.embedded.code.values() if role == "style"]
    return any(search.pattern(_RULE_TESTS_A_SOURCE).search(sheet.data) for sheet in sheets)


def _has_name(element: Element) -> bool:
    """Whether a script can find the element without naming its tag."""
    return any(name in ("id", "class", "title", "disabled") or name.startswith("data-") for name in element.attributes)


def _finds_links(page: Page) -> bool:
    # Code that also creates links is a loader, which lists them only when it has a sheet to load.
    is_listing = _code_mentions(page, _LISTS_LINKS) and not _code_mentions(page, _CREATES_LINKS)
    return is_listing or _code_mentions(page, _FINDS_LINKS)
