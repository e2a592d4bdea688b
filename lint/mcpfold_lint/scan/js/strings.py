"""Markup and CSS inside strings. Where the string ends up decides whether it loads anything."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto

from ...findings import Severity
from ...loads import HOLE, Doubt, Found, Kind, Load
from ...source import Source, Span
from .. import css
from ..attributes import HTMX_REQUESTS
from . import flow
from .dom import FINDERS
from .evaluate import Evaluator
from .syntax import (
    ASSIGNMENTS,
    CALLS,
    MEMBERS,
    STRINGS,
    arguments,
    callee,
    callee_name,
    is_discarded,
    key_name,
    literal,
    member_name,
    template_parts,
)
from .tree import Node
from .values import UNKNOWN, Is, Values, as_text, concatenate, text

MarkupScanner = Callable[[Source, bool], Iterator[Found]]
"""Scans markup; the flag says whether its scripts run."""

URL_TAGS = "img|script|link|iframe|video|audio|source|track|object|embed|image|use|input"
HTMX_NAMES = "|".join(HTMX_REQUESTS)
# Matches text after which a URL, or something that decides how one is loaded, may come next.
_OPEN_PLACE = re.compile(
    rf"""(?is)(?:\b(?:src|srcset|srcdoc|href|poster|data|rel|as|type|style|{HTMX_NAMES})\s*=\s*(?:"[^"]*|'[^']*|[^\s"'>]*)"""
    rf"""|<(?:{URL_TAGS})\b(?:[^>"']|"[^"]*"|'[^']*')*+|<script\b[^<]*"""
    r"""|(?:url|format)\([^)]*|(?:@import|image-set\()[^;]*)\Z"""
)
_IN_DATA_URL = re.compile(r"""["'(=]data:[^"')\s]*\Z""")
_CONTEXT = 400
# A minifier renames the `html` and `css` tags of Lit and its like.
_LONGEST_MINIFIED_TAG = 3
_TAG = re.compile(r"<[a-zA-Z][\w-]*[\s>/]")
_CSS_PROPERTY = re.compile(
    r"(?i)(webkit|-webkit-)?(background|mask|border-?image|list-?style|cursor|content|--|style|css)"
)
_UNTRACED = Doubt("the string may never be put into the page")


class Fate(Enum):
    DOCUMENT = auto()
    """Parsed as a document: its scripts run."""
    LIVE = auto()
    FONT = auto()
    INERT = auto()
    UNKNOWN = auto()


_BY_PROPERTY = {
    "srcdoc": Fate.DOCUMENT,
    **dict.fromkeys(("innerHTML", "outerHTML", "cssText", "style", "__html"), Fate.LIVE),
    **dict.fromkeys(("value", "title", "children", "placeholder"), Fate.INERT),
}
_BY_CALLEE = {
    **dict.fromkeys(("write", "writeln", "createContextualFragment"), Fate.DOCUMENT),
    **dict.fromkeys(("insertAdjacentHTML", "setHTMLUnsafe", "insertRule", "replaceSync", "setProperty"), Fate.LIVE),
    **dict.fromkeys(("html", "svg", "css", "setAttribute", "jQuery"), Fate.LIVE),
    **dict.fromkeys(("log", "warn", "error", "info", "debug", "Error", "TypeError", "writeText"), Fate.INERT),
    **dict.fromkeys(("includes", "startsWith", "endsWith", "indexOf", "split", "RegExp", "Blob"), Fate.INERT),
    **dict.fromkeys(("encodeURIComponent", "btoa", "stringify"), Fate.INERT),
    "FontFace": Fate.FONT,
}


def whole_string(node: Node) -> Node | None:
    """The string at a node, with all that is concatenated to it."""
    if node.type in ("string_fragment", "escape_sequence"):
        node = node.parent
    if node.type not in STRINGS:
        return None
    while True:
        parent = node.parent
        if parent.type == "binary_expression" and parent.operator == "+":
            node = parent
        elif member_name(parent) == "concat" and parent.parent.type == "call_expression":
            node = parent.parent
        else:
            return node


def _pieces(node: Node) -> Iterator[str | Node]:
    """The texts and the other expressions that a string expression joins, in order."""
    pending: list[str | Node] = [node]
    while pending:
        piece = pending.pop()
        if isinstance(piece, str) or (written := literal(piece)) is not None:
            yield piece if isinstance(piece, str) else written or ""
        elif piece.type == "template_string":
            pending += reversed(template_parts(piece))
        elif piece.type == "binary_expression" and piece.operator == "+":
            pending += [piece["right"], piece["left"]]
        elif piece.type == "call_expression" and member_name(callee(piece)) == "concat":
            pending += [*reversed(arguments(piece)), callee(piece)["object"]]
        else:
            yield piece


def _parts_that_matter(evaluator: Evaluator, node: Node) -> Iterator[Values]:
    """The value of each piece of a string. Those that cannot be part of a URL are not worked out."""
    before = ""
    for piece in _pieces(node):
        if isinstance(piece, str):
            values = text(piece)
        elif _OPEN_PLACE.search(before) and not _IN_DATA_URL.search(before):
            evaluator.start_site()
            evaluator.budget.lower()
            values = evaluator.value(piece)
        else:
            values = UNKNOWN
        yield values
        before = (before + as_text(values)[0].text[-_CONTEXT:])[-_CONTEXT:]


def _may_be_jquery(owner: Node) -> bool:
    """It is named as jQuery's objects are, or a function with a minified name was called for it."""
    is_looked_up = owner.type == "call_expression" and callee_name(owner) not in (*FINDERS, "createElement")
    return is_looked_up or owner.text.startswith("$")


def _fate(evaluator: Evaluator, end: Node, is_markup: bool) -> Fate:
    parent = end.parent
    if parent.type in ASSIGNMENTS and parent["left"].type in MEMBERS:
        name, owner = member_name(parent["left"]) or "", parent["left"]["object"]
        if name in ("textContent", "innerText"):
            tags = {value.text for value in evaluator.value(owner) if value.kind is Is.ELEMENT and value.text}
            return Fate.LIVE if "style" in tags else Fate.INERT if tags or is_markup else Fate.UNKNOWN
        return Fate.LIVE if member_name(owner) == "style" else _BY_PROPERTY.get(name, Fate.UNKNOWN)
    if parent.type == "pair":
        name = key_name(parent["key"]) or ""
        if not is_markup and _CSS_PROPERTY.match(name):
            return Fate.LIVE
        return Fate.DOCUMENT if name == "srcDoc" else _BY_PROPERTY.get(name, Fate.UNKNOWN)
    call = parent.parent if parent.type == "arguments" else parent
    if call.type in CALLS and callee(call) is not end:
        name = callee_name(call)
        if name in ("write", "writeln") and "document" not in callee(call).text.lower():
            return Fate.UNKNOWN
        if end.type == "template_string" and call is parent and len(name) <= _LONGEST_MINIFIED_TAG:
            return Fate.LIVE
        # jQuery parses what these are given. The DOM's methods of the same names insert text.
        if name in ("append", "prepend", "before", "after") and _may_be_jquery(callee(call)["object"]):
            return Fate.LIVE
        if name == "createTextNode":
            return Fate.INERT if is_markup else Fate.LIVE
        return _BY_CALLEE.get(name, Fate.UNKNOWN)
    is_tested = parent.type in ("binary_expression", "unary_expression", "if_statement")
    return Fate.INERT if is_tested or is_discarded(end) or member_name(parent) == "length" else Fate.UNKNOWN


def _source_of(content: str, node: Node) -> Source:
    """A string's value, reported at its own text where that can be found in the code."""
    data = content.encode(errors="replace")

    def trace(start: int, end: int) -> Span:
        known = data[start:end].partition(HOLE.encode())[0]
        at = node.script.data.find(known, node.start, node.end) if known else -1
        return node.span if at < 0 else Span(node.script.source, at, at + len(known))

    return Source(node.script.source.path, data, trace)


def _css_loads(source: Source, is_font: bool) -> Iterator[Load]:
    # A lone value is read as a declaration's.
    is_value = b"{" not in source.data and not source.data.lstrip().startswith(b"@")
    opening = b"@font-face{src:" if is_font else b"a:" * is_value
    for reference in css.Sheet(source.edited([(0, 0, opening)])).references:
        if reference.kind is not Kind.FONT or reference.font_rank is not None:
            yield Load(reference.kind, reference.url, "CSS set by script", reference.span)


def embedded_loads(evaluator: Evaluator, node: Node, scan_markup: MarkupScanner) -> Iterator[Found]:
    """What the string expression `node` loads once it is used as markup or CSS."""
    texts = [value.text for value in as_text(concatenate(_parts_that_matter(evaluator, node)))]
    is_markup = any(_TAG.search(content) for content in texts)

    def scan(fates: set[Fate]) -> list[Found]:
        sources = [_source_of(content, node) for content in texts]
        if is_markup:
            return [found for source in sources for found in scan_markup(source, Fate.DOCUMENT in fates)]
        return [load for source in sources for load in _css_loads(source, Fate.FONT in fates)]

    # Following the string is the costly part, so first see whether it holds anything.
    most = scan({Fate.DOCUMENT})
    if all(isinstance(found, Load) and found.url.strip(HOLE) == "" for found in most):
        yield from (found._replace(doubt=_UNTRACED) for found in most)
        return
    evaluator.start_site()
    evaluator.budget.lower()
    ends, complete = flow.final_uses(evaluator, node, is_text=True)
    fates = {_fate(evaluator, end, is_markup) for end in ends}
    if fates <= {Fate.INERT} and (complete or fates):
        return
    is_live = bool(fates & {Fate.DOCUMENT, Fate.LIVE, Fate.FONT})
    for found in scan(fates):
        if is_live:
            yield found
        elif isinstance(found, Load):
            is_url = "/" in found.url or "." in found.url
            yield found._replace(doubt=_UNTRACED if is_url else _UNTRACED._replace(severity=Severity.NOTE))
