"""Files that scripts name, where the scanner cannot follow the name to its load.

A label may spell a file's name too. So a name counts only if the page has a load with an unknown URL that could be
given it, and the name of a data file only if something more shows that it is meant for one.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from mcpfold_lint import urls
from mcpfold_lint.folded import key_of, url_of
from mcpfold_lint.loads import HOLE, Kind, Load, Trait
from mcpfold_lint.media_types import MEDIA_TYPES, extension, likely_kind
from mcpfold_lint.scan.js import strings
from mcpfold_lint.scan.js.evaluate import Evaluator
from mcpfold_lint.scan.js.syntax import STRINGS, callee_name, literal
from mcpfold_lint.scan.js.tree import Node, Script

from . import beside, call_sites
from .file_names import LONGEST_NAME, existing, names_in
from .reach import Reach
from .wanted import Wanted, is_media, is_private, matches

_JOINED = re.compile(rb"""(\+|\.concat\(.*,)\s*["'`]$|\}$""")
_IN_NEW_URL = re.compile(rb"""new URL\(\s*["'`]$""")
# As in "locales/{{lng}}.json" and "tiles/{z}/{x}/{y}.png", which a library fills in.
_PLACEHOLDER = re.compile(r"\{\{?[\w.-]+\}\}?")


def in_script(reach: Reach, script: Script, folders: Sequence[str]) -> list[Wanted | Load]:
    """The files that a script names, and loads for its URL templates and for the data that it may or may not load.

    `folders` are the URLs that a name may be relative to, besides the page, the root and the script.
    """
    base = reach.page.embedded.base
    bases = list(dict.fromkeys([base, reach.site.address.root_url, script.url or base, *folders]))
    return [*script.read(partial(_in_script, reach, script, bases)), *beside.files_beside(reach, script)]


def _in_script(reach: Reach, script: Script, bases: list[str]) -> list[Wanted | Load]:
    evaluator = Evaluator([script], reach.page.document)
    names = list(names_in(script.data))
    keys = existing(reach.site, (name for name, _, _ in names), bases)
    found: list[Wanted | Load] = []
    files_at = cache(partial(_files_at, reach, script.source.path))
    computed: dict[str, None] = {}
    for name, start, end in names:
        before = script.data[max(0, start - 24) : start]
        is_expression = _IN_NEW_URL.search(before) or (is_media(name) and _JOINED.search(before))
        texts = _texts_around(script.node_at(end - 1), evaluator) if is_expression else []
        # The link writes each module's own URL in place of `import.meta.url`.
        is_module_url = name.startswith(urls.OWN_ORIGIN) and keys.get(name) in reach.linked
        if name in keys and not is_module_url and not any(map(files_at, texts)):
            found += _from_string(reach, script.node_at(end - 1), keys[name], evaluator)
        if before.endswith(b"}"):
            found += _from_url_template(reach, script.node_at(end - 1))
        computed |= dict.fromkeys(texts)
    return [*found, *(wanted for text in computed for wanted in files_at(text))]


def _from_string(reach: Reach, node: Node, key: str, evaluator: Evaluator) -> Iterator[Wanted | Load]:
    string = node if node.type in STRINGS else node.parent
    if string.type not in STRINGS:
        return
    if reach.covers(key) or (reach.may_add_script(key) and call_sites.is_given_to_a_script_loader(string)):
        yield Wanted(url_of(key), None, f"named in {node.script.source.path}")
    elif likely_kind(url_of(key)) is None and reach.data:
        yield from _from_data_name(reach, string, key, evaluator)


def _from_data_name(reach: Reach, string: Node, key: str, evaluator: Evaluator) -> Iterator[Wanted | Load]:
    is_request = call_sites.is_called_like_a_request(string)
    if call_sites.is_given_to_a_loader(string, evaluator) or (is_request and reach.is_published(key)):
        yield Wanted(url_of(key), None, f"named in {string.script.source.path}")
    elif is_request or call_sites.is_labelled_as_a_url(string):
        yield reach.possible_load(key, string.span)


def _from_url_template(reach: Reach, node: Node) -> Iterator[Load]:
    """A template is as good as a computed name, so it becomes a load of one."""
    string = node if node.type in STRINGS else node.parent
    url = _PLACEHOLDER.sub(HOLE, literal(string) or "")
    kind = likely_kind(url) or Kind.CONNECT
    if HOLE in url and len(url) < LONGEST_NAME and (reach.media if is_media(url) else reach.data):
        yield Load(kind, url, "a URL template", string.span, frozenset({Trait.BY_SCRIPT}))


def _texts_around(node: Node, evaluator: Evaluator) -> list[str]:
    """What `new URL(name, base)` may be, or a name that is put together from parts."""
    expression = strings.whole_string(node)
    if expression is None:
        return []
    call = expression.parent.parent
    is_url = call.type == "new_expression" and callee_name(call) == "URL"
    evaluator.start_site()
    texts = (value.text for value in evaluator.texts(call if is_url else expression))
    return [text for text in texts if 0 < len(text.strip(HOLE)) < LONGEST_NAME]


def _files_at(reach: Reach, label: str, text: str) -> list[Wanted]:
    site, base = reach.site, reach.page.embedded.base
    # An unknown start, such as a base URL, leaves the folder after it fixed.
    url = site.own_url(urls.join(text.lstrip(HOLE), base) or "")
    key = key_of(url)
    if not site.is_local(url):
        return []
    if HOLE in key:
        keys = [found for found, _ in matches(site, base, url) if is_media(found) and reach.media]
    else:
        is_data = HOLE not in text and extension(url) in MEDIA_TYPES and reach.data
        # A script that new URL() names is a worker or a module, which the scanner traces to its use.
        is_taken = likely_kind(url) is not Kind.SCRIPT and (is_data or reach.covers(key)) and not is_private(key)
        keys = [key] if is_taken and site.locate(key) else []
    return [Wanted(url_of(each), None, f"named in {label}", pattern=url) for each in keys]
