"""Scripts and compiled links that would take the frame to another page, which ends the view."""

from collections.abc import Iterator

from ... import urls
from ...findings import Severity
from ...loads import HOLE, Doubt, Feature, Use
from ..html import MAY_BE_ROUTED, leads_to_a_page_of_the_site
from .evaluate import Evaluator
from .syntax import ASSIGNMENTS, arguments, callee, entries, member_name
from .tree import Node

_MAY_STAY = Doubt("its URL is known only at run time, and may be only a fragment", Severity.NOTE)
_WEB = ("", "http", "https")
_PREFIXES = {"href": "", "pathname": "", "search": "?"}


def _to(evaluator: Evaluator, value: Node, site: Node, prefix: str = "") -> Iterator[Use]:
    choices = [prefix + each.text.strip().removeprefix(prefix) for each in evaluator.texts(value)]
    leaving = [url for url in choices if not urls.is_fragment_of_the_page(url) and urls.scheme_of(url) in _WEB]
    known = [url for url in leaving if not url.removeprefix(urls.OWN_ORIGIN).lstrip("/").startswith(HOLE)]
    if known:
        # A router has such code as its last resort, for a URL that it works out or for the root.
        is_spelt_out = len(choices) == 1 and known[0] != "/"
        yield Use(Feature.VIEW_EXIT, known[0], site.span, None if is_spelt_out else MAY_BE_ROUTED)
    elif leaving:
        yield Use(Feature.VIEW_EXIT, HOLE, site.span, _MAY_STAY)


def location_use(evaluator: Evaluator, location: Node) -> Iterator[Use]:
    """An assignment to `location` or to a part of it, or a call of one of its methods."""
    name = member_name(location.parent) if location.parent["object"] is location else None
    subject = location.parent if name else location
    site = subject.parent
    is_written = site.type in ASSIGNMENTS and site["left"] is subject
    is_called = site.type == "call_expression" and callee(site) is subject
    is_variable_set = name is None and location.type == "identifier" and evaluator.scopes.binding(location).declarations
    evaluator.glance()
    if not (is_written or is_called) or is_variable_set or "location" not in evaluator.globals_of(location):
        return
    if is_written and (name is None or name in _PREFIXES) and site.operator != "+=":
        yield from _to(evaluator, site["right"], site, _PREFIXES[name or "href"])
    elif is_called and name in ("assign", "replace") and arguments(site):
        yield from _to(evaluator, arguments(site)[0], site)
    elif is_called and name == "reload":
        yield Use(Feature.VIEW_EXIT, "", site.span, MAY_BE_ROUTED)


def compiled_link(evaluator: Evaluator, tag: Node) -> Iterator[Use]:
    """`jsx("a", { href })`, under whatever name the factory goes."""
    given = tag.parent.children if tag.parent.type == "arguments" else []
    written = dict(entries(given[1])) if len(given) > 1 and given[1].type == "object" else {}
    if "href" in written and not written.keys() & {"download", "target", "onClick", "onclick"}:
        evaluator.glance()
        for url in evaluator.texts(written["href"]):
            if leads_to_a_page_of_the_site(url.text):
                yield Use(Feature.VIEW_EXIT, url.text, written["href"].span, MAY_BE_ROUTED)
