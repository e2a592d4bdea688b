"""Files that scripts and data name, where the scanner cannot follow the name to its load.

A label may spell a file's name too. So a name counts only if the page has a load with an unknown URL that could be
given it, and the name of a data file only if something more shows that it is meant for one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from mcpfold_lint import search, urls
from mcpfold_lint.folded import key_of, url_of
from mcpfold_lint.loads import HOLE, Doubt, Kind, Load, Trait
from mcpfold_lint.media_types import MEDIA_TYPES, extension, likely_kind
from mcpfold_lint.scan.js import strings
from mcpfold_lint.scan.js.evaluate import Evaluator
from mcpfold_lint.scan.js.syntax import STRINGS, callee, callee_name, key_name, member_name
from mcpfold_lint.scan.js.tree import Node, Script
from mcpfold_lint.scan.js.values import Is
from mcpfold_lint.scan.page import Page

from ..link.module_text import is_minified, is_package_file
from ..site.files import File, Site
from .wanted import Wanted, is_media, is_private, matches

_LONGEST_NAME = 300
_NAME_END = rf"""\.(?i:{"|".join(MEDIA_TYPES)})["'`?#) \\]""".encode()
_NAME_BACKWARDS = re.compile(rb"""(?:[^"'`}\\\n<>=,;(/]+|/\\?|\((?!lru))*""")
_JOINED = re.compile(rb"""(\+|\.concat\(.*,)\s*["'`]$|\}$""")
_IN_NEW_URL = re.compile(rb"""new URL\(\s*["'`]$""")
# A build tool's hash: eight characters that make neither a word nor a date, or a long run of hex digits.
_HASHED = re.compile(r"(?:[.-](?![\d_-]{8})(?=[\w-]{0,7}\d|(?:[\w-]{0,7}[A-Z]){2})[\w-]{8}|[/.-][0-9a-f]{16,32})\.\w+$")
_LOADING_METHODS = ("load", "loadAsync", "getJSON", "json", "csv", "tsv", "xml")
_LOADING_FUNCTION = re.compile(r"load[A-Z]\w*")
_LIKE_A_LOAD = re.compile(r"(?i)^(pre)?load|^fetch|^(ajax|request|url|src|path)$")
_SETS_ANY_ATTRIBUTE = rb"\.setAttribute\(\s*[\w$.]+\s*,"
_SETS_HREF = rb"""\.href\s*=[^=]|["'`]href["'`]\s*,"""
_WORTH_LISTING_A_FOLDER = 50


@dataclass(frozen=True)
class Reach:
    """What a page's loads with unknown URLs could ask for."""

    site: Site
    page: Page

    @cached_property
    def _open_kinds(self) -> set[Kind]:
        kinds = {load.kind for load in self.page.requested if load.url.lstrip("./").startswith(HOLE)}
        # Nothing is known of the loads in a script that stays remote.
        remote = (load for load in self.page.requested if load.kind is Kind.SCRIPT and not urls.is_relative(load.url))
        addresses = (self.site.own_url(urls.join(load.url) or "") for load in remote)
        return set(Kind) if any(map(urls.is_web, addresses)) else kinds

    def _mentions(self, regex: bytes) -> bool:
        return any(search.pattern(regex).search(script.data) for script in self.page.scripts)

    @cached_property
    def data(self) -> bool:
        return Kind.CONNECT in self._open_kinds

    @cached_property
    def media(self) -> bool:
        kinds = {Kind.IMAGE, Kind.MEDIA, Kind.FONT, Kind.CONNECT}
        return bool(kinds & self._open_kinds) or self._mentions(_SETS_ANY_ATTRIBUTE)

    @cached_property
    def stylesheets(self) -> bool:
        has_link = any(element.node.tag == "link" for element in self.page.document.elements)
        return Kind.STYLE in self._open_kinds or self._mentions(b"stylesheet" + (b"|" + _SETS_HREF) * has_link)

    @cached_property
    def build_output(self) -> bool:
        """Only a build tool gives files hashed names, and it minifies the scripts that use them."""
        read = self.site.inputs.contents.items()
        return any(
            path.suffix in (".js", ".mjs") and not is_package_file(path) and is_minified(data) for path, data in read
        )

    def covers(self, key: str) -> bool:
        """Whether a file's name alone is enough to embed it."""
        kind = likely_kind(url_of(key))
        if is_media(key):
            return self.media
        if _HASHED.search(key) and self.build_output:
            return kind is not None or self.data
        return kind is Kind.STYLE and self.stylesheets


def in_script(reach: Reach, script: Script, folders: Sequence[str]) -> list[Wanted | Load]:
    """The files that a script names. A data file that it may or may not load becomes a doubtful load, to be warned of.

    `folders` are the URLs that a name may be relative to, besides the page, the root and the script.
    """
    base = reach.page.embedded.base
    bases = list(dict.fromkeys([base, reach.site.address.root_url, script.url or base, *folders]))
    return script.read(partial(_in_script, reach, script, bases))


def _in_script(reach: Reach, script: Script, bases: list[str]) -> list[Wanted | Load]:
    evaluator = Evaluator([script], reach.page.document)
    names = list(_file_names(script.data))
    existing = _existing(reach.site, (name for name, _, _ in names), bases)
    found: list[Wanted | Load] = []
    for name, start, end in names:
        before = script.data[max(0, start - 24) : start]
        is_expression = _IN_NEW_URL.search(before) or (is_media(name) and _JOINED.search(before))
        computed = list(_from_expression(reach, script.node_at(end - 1), evaluator)) if is_expression else []
        found += computed
        if not computed and name in existing:
            found += _from_string(reach, script.node_at(end - 1), existing[name], evaluator)
    return found


def _from_string(reach: Reach, node: Node, key: str, evaluator: Evaluator) -> Iterator[Wanted | Load]:
    string = node if node.type in STRINGS else node.parent
    if string.type not in STRINGS:
        return
    may_be_loaded = likely_kind(url_of(key)) is None and extension(url_of(key)) != "html" and reach.data
    if reach.covers(key) or (may_be_loaded and _is_given_to_a_loader(string, evaluator)):
        yield Wanted(url_of(key), None, f"named in {node.script.source.path}")
    elif may_be_loaded and _LIKE_A_LOAD.search(_word_before(string)):
        doubt = Doubt(f"the name may be only a label; if the page loads it, add --include {key[1:]}", likely=False)
        yield Load(Kind.CONNECT, key, "a possible load", string.span, frozenset({Trait.BY_SCRIPT}), doubt)


def _word_before(string: Node) -> str:
    """The function that a string is passed to, or the key that it is the value of."""
    holder = string.parent
    if holder.type == "arguments":
        return callee_name(holder.parent)
    return key_name(holder["key"]) or "" if holder.type == "pair" else ""


def _is_given_to_a_loader(string: Node, evaluator: Evaluator) -> bool:
    """As in `loader.load(name)`, or `loadJSON(name)` from a library whose code is not in the page."""
    if string.parent.type != "arguments":
        return False
    function = callee(string.parent.parent)
    if member_name(function) in _LOADING_METHODS:
        return True
    evaluator.start_site()
    is_foreign = all(value.kind is Is.GLOBAL for value in evaluator.value(function))
    return is_foreign and function.type == "identifier" and bool(_LOADING_FUNCTION.fullmatch(function.text))


def _from_expression(reach: Reach, node: Node, evaluator: Evaluator) -> Iterator[Wanted]:
    """The files behind `new URL(name, base)`, or behind a name that is put together from parts."""
    expression = strings.whole_string(node)
    if expression is None:
        return
    call = expression.parent.parent
    is_url = call.type == "new_expression" and callee_name(call) == "URL"
    base, reason = reach.page.embedded.base, f"named in {node.script.source.path}"
    evaluator.start_site()
    for value in evaluator.texts(call if is_url else expression):
        # An unknown start, such as a base URL, leaves the folder after it fixed.
        url = urls.join(value.text.lstrip(HOLE), base) if 0 < len(value.text.strip(HOLE)) < _LONGEST_NAME else None
        if not url or not reach.site.is_local(url):
            continue
        url = reach.site.own_url(url)
        key = key_of(url)
        if HOLE in key:
            keys = [found for found, _ in matches(reach.site, base, url) if is_media(found) and reach.media]
        else:
            is_data = HOLE not in value.text and extension(url) in MEDIA_TYPES and reach.data
            keys = [key] if (reach.covers(key) or is_data) and not is_private(key) and reach.site.locate(key) else []
        # A script that new URL() names is a worker or a module, which the scanner traces to its use.
        yield from (
            Wanted(url_of(k), None, reason, pattern=url) for k in keys if likely_kind(url_of(k)) is not Kind.SCRIPT
        )


def in_markup(reach: Reach) -> Iterator[Wanted]:
    """Media that a `data-` attribute, a block of JSON or a text template names, for a script to load."""
    document, code = reach.page.document, {script.source for script in reach.page.scripts}
    texts = [value.encode() for e in document.elements for name, value in e.attributes.items() if name[:5] == "data-"]
    blocks = (e.text for e in document.elements if e.tag == "script" and "/" in e.get("type"))
    texts += [block.data for block in blocks if block not in code]
    return _media_in(reach, b'"'.join([*texts, b""]), document.source.path, [reach.page.embedded.base])


def in_file(reach: Reach, file: File) -> Iterator[Wanted]:
    """Media that an embedded data file names."""
    is_data = file.path and ("json" in file.media_type or file.media_type in ("text/html", "text/csv"))
    return _media_in(reach, file.data if is_data else b"", file.label, [reach.page.embedded.base, file.url])


def _media_in(reach: Reach, data: bytes, label: str, bases: list[str]) -> Iterator[Wanted]:
    names = (name for name, _, _ in _file_names(data))
    for key in _existing(reach.site, names, bases).values():
        if (is_media(key) and reach.media) or (label.endswith(".gltf") and key.endswith(".bin")):
            yield Wanted(url_of(key), None, f"named in {label}")


def _file_names(data: bytes) -> Iterator[tuple[str, int, int]]:
    """Each text that ends as a file name does, with its start and end."""
    for match in search.pattern(_NAME_END).finditer(data):
        end = match.end() - 1
        backwards = _NAME_BACKWARDS.match(data[max(0, end - _LONGEST_NAME) : end][::-1])
        start = end - (backwards.end() if backwards else 0)
        yield data[start:end].replace(b"\\/", b"/").decode(errors="replace").strip(), start, end


def _existing(site: Site, names: Iterable[str], bases: list[str]) -> dict[str, str]:
    """The key of the first local file that each name can mean."""
    by_folder: dict[str, set[str]] = defaultdict(set)
    for name in names:
        by_folder[name[: name.rfind("/") + 1]].add(name)
    found: dict[str, str] = {}
    for base in bases:
        for folder, in_folder in by_folder.items():
            url = site.own_url(urls.join(folder or ".", base) or "")
            if not site.is_local(url):
                continue
            if len(in_folder) > _WORTH_LISTING_A_FOLDER:
                there = {folder + key.rpartition("/")[2] for key in site.walk(key_of(url), depth=1)}
                in_folder = {name for name in in_folder if name in there or "%" in name}
            for name in sorted(in_folder - found.keys()):
                key = key_of(site.own_url(urls.join(name, base) or ""))
                if key.startswith("/") and not is_private(key) and site.locate(key):
                    found[name] = key
    return found
