"""Decides which files a script may ask for at run time. Nothing private may get in by a guess."""

import re
from collections.abc import Iterator

from mcpfold_lint import search, urls
from mcpfold_lint.folded import key_of, key_pattern, url_of
from mcpfold_lint.loads import HOLE, Kind, Load, Trait
from mcpfold_lint.media_types import MEDIA_TYPES, extension, likely_kind
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.js import strings
from mcpfold_lint.scan.js.evaluate import Evaluator
from mcpfold_lint.scan.js.syntax import STRINGS, callee_name, key_name
from mcpfold_lint.scan.js.tree import Node, Script

from ..site.files import Site
from .runtime_files import Wanted

_PRIVATE = re.compile(
    r"(?i)/\.|\.(map|pem|key|p12|pfx|jks|env|sqlite3?|db|log|bak)$|\.(meta\.json|config\.\w+|test\.\w+|spec\.\w+)$"
    r"|/(servers?|secrets?|credentials?|private|id_rsa|id_ed25519|service[-_]?account)([-_./]|$)"
    r"|/(package(-lock)?|[tj]sconfig[\w.]*|client_secret[\w.-]*|tokens?|keys?)\.json$"
)
_NEVER_BY_NAME = re.compile(r"(?i)/\.|\.(pem|key|p12|pfx|jks|env)$|/id_(rsa|ed25519)$")
# A build tool's hash: eight characters that no word would have, or a long run of hex digits.
_HASHED = re.compile(r"(?:[.-](?=[\w-]{0,7}\d|(?:[\w-]{0,7}[A-Z]){2})[\w-]{8}|[/.-][0-9a-f]{16,32})\.\w+$")
_PASSIVE_TYPES = ("image/", "font/", "audio/", "video/", "model/", "text/vtt")
_NAME_END = rf"""\.(?i:{"|".join(MEDIA_TYPES)})["'`?#) \\]""".encode()
_NAME_START = re.compile(rb"""["'`}\\\n<>=,;]|url\(""")
_JOINED = re.compile(rb"""(\+|\.concat\(.*,)\s*["'`]$""")
_IN_NEW_URL = re.compile(rb"""new URL\(\s*["'`]$""")
_LOADING_WORD = re.compile(r"(?i)(?<!un)(?<!down)(?<!up)load|fetch|json|csv|tsv|xml|request|ajax|^(get|url|src)$")
_CHUNK_GLOBAL = rb"(?:webpack|rspack)(?:Chunk|Jsonp)[\w$]*"
# RE2 skips ahead only to a fixed start.
_NAMES_CHUNKS = rb"pack(?:Chunk|Jsonp)"
_CHUNK_LOADER = rb"\.f\.(?:j|miniCss)\s*="
_CHUNK_HEAD = re.compile(
    rb"(?:webpack|rspack)(?:Chunk|Jsonp)[\w$]*.{0,200}?\)\.push\(\[|export (?:const|var) (?:__\w+_)?(?:esm_)?ids?",
    re.DOTALL,
)


def is_passive(key: str) -> bool:
    return MEDIA_TYPES.get(extension(url_of(key)), "").startswith(_PASSIVE_TYPES)


def _fits(key: str, kind: Kind | None) -> bool:
    """Whether a file is of a type that a load of this kind could use."""
    own = likely_kind(url_of(key))
    if kind is Kind.CONNECT:
        return own is not Kind.SCRIPT and extension(url_of(key)) in MEDIA_TYPES
    if kind in (Kind.SCRIPT, Kind.WORKER):
        return own is Kind.SCRIPT or extension(url_of(key)) in ("ts", "tsx", "jsx")
    return is_passive(key) if kind is None else own is kind


def _file_names(data: bytes) -> Iterator[tuple[str, bytes, int]]:
    """Each text that ends as a file name does, with what precedes it and the offset of its last letter."""
    for match in search.pattern(_NAME_END).finditer(data):
        end = match.end() - 1
        window = data[max(0, end - 300) : end].replace(b"\\/", b"/")
        name = _NAME_START.split(window)[-1]
        yield name.decode(errors="replace").strip(), window[: len(window) - len(name)][-24:], end - 1


class Discovery:
    def __init__(self, site: Site, base: str) -> None:
        self.site = site
        self.base = base
        self.page_folder = key_of(base).rpartition("/")[0] + "/"

    def is_own_request(self, wanted: Wanted) -> bool:
        """Vendored code is scanned with the user's, but only what the user's own text names may be local."""
        if not self.site.vendor:
            return True
        if urls.is_web(wanted.url):
            name = wanted.url.split("/")[2] if self.site.vendor.is_private(wanted.url) else ""
        else:
            known = key_of(wanted.pattern or wanted.url).partition(HOLE)[0]
            name = known.rstrip("/").rpartition("/")[2]
        return any(name.encode() in data for data in self.site.inputs.contents.values())

    def _matches(self, url: str, kind: Kind | None) -> Iterator[str]:
        """The files that a computed name can produce, when its folder is fixed."""
        key = key_of(url)
        folder, _, prefix = key.partition(HOLE)[0].rpartition("/")
        beside_page = self.page_folder.startswith(folder + "/")
        if not key.startswith("/") or (beside_page and not prefix):
            return
        pattern = key_pattern(key)
        for found in self.site.walk(folder + "/"):
            allowed = is_passive(found) if beside_page and kind is not Kind.CONNECT else True
            if (
                pattern.fullmatch(found)
                and allowed
                and _fits(found, kind)
                and not _PRIVATE.search(found)
                and self.site.locate(found)
            ):
                yield url_of(found)

    def from_load(self, load: Load) -> Iterator[Wanted]:
        """The files behind a load that the scanner traced."""
        url = urls.join(load.url, self.base)
        if not url or Trait.BY_SCRIPT not in load.traits or Trait.HINT in load.traits:
            return
        if load.kind in (Kind.FRAME, Kind.OBJECT, Kind.BASE) or not self.site.serves(url):
            return
        reason = f"{load.via} in {load.span.source.path}"
        wanted = Wanted(url, load.kind, reason, load.traits)
        if urls.is_web(url):
            if HOLE not in url and load.kind is not Kind.CONNECT and not load.doubt:
                yield wanted
        elif HOLE in key_of(url):
            wanted = wanted._replace(reason=f"a computed name: {reason}", pattern=url)
            yield from (wanted._replace(url=found) for found in self._matches(url, load.kind))
        elif not (_PRIVATE if load.doubt else _NEVER_BY_NAME).search(key_of(url)) and self.site.locate(key_of(url)):
            yield wanted

    def from_literals(self, script: Script, document: Document, bases: list[str]) -> list[Wanted]:
        """Files that a script names, where the scanner cannot follow the name to its load."""
        return script.read(lambda: list(self._from_literals(script, Evaluator([script], document), bases)))

    def _existing(self, written: str, folders: list[str]) -> str | None:
        """The first local file that a name can mean."""
        candidates = (urls.join(written, folder) or "" for folder in folders if urls.is_relative(written))
        keys = (key_of(url) for url in candidates if url.startswith(urls.OWN_ORIGIN))
        return next((url_of(key) for key in keys if self.site.locate(key) and not _PRIVATE.search(key)), None)

    def _from_literals(self, script: Script, evaluator: Evaluator, bases: list[str]) -> Iterator[Wanted]:
        folders = list(dict.fromkeys([self.base, urls.OWN_ORIGIN + "/", *bases]))
        for name, before, last in _file_names(script.data):
            is_joined = before.endswith(b"}") or _JOINED.search(before)
            is_expression = _IN_NEW_URL.search(before) or (is_joined and is_passive(name))
            found = list(self._from_expression(script.node_at(last), evaluator)) if is_expression else []
            yield from found
            url = None if found else self._existing(name, folders)
            if url and self._is_reference(script.node_at(last), key_of(url)):
                yield Wanted(url, None, f"named in {script.source.path}")

    def from_data(self, data: bytes, label: str, bases: list[str]) -> Iterator[Wanted]:
        """Media that JSON, a text template or a `data-` attribute names, for a script to load."""
        for name, _, _ in _file_names(data):
            is_model_part = label.endswith(".gltf") and name.endswith(".bin")
            if (is_passive(name) or is_model_part) and (url := self._existing(name, [self.base, *bases])):
                yield Wanted(url, None, f"named in {label}")

    @staticmethod
    def _is_reference(node: Node, key: str) -> bool:
        """A label may spell a file's name too, so only media, styles and build output are taken at their word."""
        string = node if node.type in STRINGS else node.parent
        if string.type not in STRINGS:
            return False
        kind = likely_kind(url_of(key))
        if is_passive(key) or kind is Kind.STYLE or _HASHED.search(key):
            return True
        holder = string.parent
        word = (
            callee_name(holder.parent)
            if holder.type == "arguments"
            else key_name(holder["key"])
            if holder.field("value") is string and holder.type == "pair"
            else ""
        )
        return kind is not Kind.SCRIPT and extension(key) != "html" and bool(_LOADING_WORD.search(word or ""))

    def _from_expression(self, node: Node, evaluator: Evaluator) -> Iterator[Wanted]:
        expression = strings.whole_string(node)
        call = expression and expression.parent.parent
        is_url = bool(call and call.type == "new_expression" and callee_name(call) == "URL")
        evaluator.start_site()
        values = evaluator.texts(call) if call and is_url else ()
        if expression and not is_url:
            values = evaluator.texts(expression)
        for value in values:
            # An unknown start, such as a base URL, leaves the folder after it fixed.
            url = urls.join(value.text.lstrip(HOLE), self.base) if 0 < len(value.text.strip(HOLE)) < 300 else None
            if url and url.startswith(urls.OWN_ORIGIN):
                exact = [url] if self.site.locate(key_of(url)) and not _PRIVATE.search(key_of(url)) else []
                reason = f"named in {node.script.source.path}"
                found = self._matches(url, None) if HOLE in url else exact
                # A script that new URL() names is a worker or a module, which the scanner traces to its use.
                yield from (
                    Wanted(each, None, reason, pattern=url)
                    for each in found
                    if likely_kind(each) is not Kind.SCRIPT and extension(each) in MEDIA_TYPES
                )

    def chunks(self, loaders: list[Script]) -> Iterator[Wanted]:
        """The lazy chunks of a webpack build, whose names its loader puts together from tables."""
        packed = [script.code.data for script in loaders if search.pattern(_NAMES_CHUNKS).search(script.code.data)]
        names = {name for code in packed for name in search.pattern(_CHUNK_GLOBAL).findall(code)}
        if not names and not any(search.pattern(_CHUNK_LOADER).search(script.code.data) for script in loaders):
            return
        for key in self.site.walk("/"):
            kind = likely_kind(url_of(key))
            if kind not in (Kind.SCRIPT, Kind.STYLE) or _PRIVATE.search(key):
                continue
            # Every part of the name is in the loader's tables, which leaves out stale builds.
            words = re.findall(r"[A-Za-z0-9]+", key.rpartition(".")[0])
            if not all(
                any(next(search.occurrences(s.data, word), None) is not None for s in loaders) for word in words
            ):
                continue
            file = self.site.find(url_of(key))
            head = file and _CHUNK_HEAD.search(file.data[:1000])
            if kind is Kind.STYLE or (head and (head[0].startswith(b"export") or head[0].startswith(tuple(names)))):
                is_module = bool(head and head[0].startswith(b"export"))
                yield Wanted(url_of(key), kind, "a chunk of this build", frozenset({Trait.MODULE} if is_module else ()))
