"""The text that marks a place in a script as worth parsing."""

import re
from collections.abc import Iterator

from ... import search
from . import base_urls, clients
from .strings import HTMX_NAMES, URL_TAGS
from .tree import Script

_QUOTE = "[\"'`]"
_GAP = search.GAP.decode()
_DOT = rf"{_GAP}\??\.{_GAP}"
_CALLED = rf"{_GAP}(\?\.)?\("
_ASSIGNED = rf"{_GAP}(\|\||&&|\?\?)?=[^=]"
_CLIENT_METHOD = f"({'|'.join(clients.METHODS)})"
_LOADS = (
    r"\b(fetch|WebSocket|EventSource|WebTransport|Worker|SharedWorker|importScripts|sendBeacon|addModule)\b",
    rf"\b(Audio|open|import){_CALLED}|\b(import|from){_GAP}{_QUOTE}|\bserviceWorker{_DOT}register",
    rf"(\.{_GAP}|\[{_QUOTE})(src|srcset|href|poster|ping|baseVal)({_QUOTE}\])?{_ASSIGNED}",
    rf"\b(setAttribute|attr|prop){_CALLED}{_GAP}{_QUOTE}(?i:src|srcset|href|xlink:href|poster|data|ping){_QUOTE}",
    rf"\.setAttributeNS\([^()]+href{_QUOTE}|\.assign\(",
    rf"{_QUOTE}({URL_TAGS}){_QUOTE}{_GAP},{_GAP}\{{|{_QUOTE}src{_QUOTE}\s*,\s*{_QUOTE}",
    rf"(?i:url\(|@import|image-set\(|<({URL_TAGS})\s|<script>)|({HTMX_NAMES})=|[^$]\{{z\}}",
)
_CLIENTS = (
    rf"\b(axios|ky){_GAP}[.(]|(\$|\bjQuery|\bd3){_DOT}{_CLIENT_METHOD}{_CALLED}",
    rf"\.{_CLIENT_METHOD}\({_GAP}{_QUOTE}https?://|\({_QUOTE}https?://[^()]*\)\s*\.json\(",
    rf"\b({'|'.join(base_urls.OPTIONS)})\s*([:,}}]|=[^=])|\bisAxiosError\s*=[^=]",
    rf"\.({'|'.join(clients.ONLY_IN_JQUERY)})\(|\.{_CLIENT_METHOD}\([^()]+\)\s*\.json\(|\buri:\s*{_QUOTE}https?://",
    rf"\bio\(\s*({_QUOTE}|[A-Za-z_]\w{{2}})|\bcreateClient\(|{_QUOTE}/socket\.io{_QUOTE}",
)
_CODE_EXECUTION = (
    rf"\b(eval|Function)\b|\b(setTimeout|setInterval){_CALLED}|\bWebAssembly{_DOT}\w+|\}}\)?\)\.constructor\b",
)
_SANDBOX = (
    r"\b(localStorage|sessionStorage|indexedDB|getUserMedia|getCurrentPosition|watchPosition)\b",
    rf"\b(alert|confirm|prompt){_CALLED}|\b(clipboard{_DOT}write(Text)?|document{_DOT}cookie)|{_QUOTE}_blank{_QUOTE}",
    rf"\blocation((\.(href|pathname|search))?{_ASSIGNED}|{_DOT}(assign|replace|reload)\()",
    rf"{_QUOTE}a{_QUOTE}\s*,\s*\{{[^{{}}]*\bhref:\s*{_QUOTE}[\w./?]|<a\s[^<>]*href=\\?[\"'][\w./-]+[\\\"']",
)
_BRIDGE = (rf"\bopenai\b|\b(callServerTool|callTool){_CALLED}|{_QUOTE}tools/call{_QUOTE}",)
_SITE = "|".join((*_LOADS, *_CLIENTS, *_CODE_EXECUTION, *_SANDBOX, *_BRIDGE)).encode()
# `.data =` is everywhere, and loads only on an <object>.
_DATA_SITE = rb"|\.data\s*=[^=]"
_MAKES_AN_OBJECT = rf"[Ee]lement\({_QUOTE}object{_QUOTE}|<object\b".encode()
# Skips from the start of a match to the word that matters.
_LEAD_IN = re.compile(
    rf"""(?:(?:WebAssembly|serviceWorker|clipboard|document){_DOT}|.(?=\{{z)|[.\["'`}})]+{_GAP})?""".encode(), re.DOTALL
)
# What follows a name when it plainly is not called, or is called with nothing that loads.
_HARMLESS = re.compile(
    rb"(?:Function|Worker|WebSocket|fetch)(?:\.(?!bind|call|apply)| [a-z])|Function\]"
    rb"|set[TI]\w+\(\s*(?:\(*function\b|\(*async\b|\(*\([^()]*\)\s*=>|[\w$]+\s*=>)|url\((?:\\?[\"']?#|\)|\w\)\{)"
    rb"|\.assign\((?![^;]{0,400}?\b(?:src|href|srcset|poster)[\"']?\s*[:,}])"
)
_HARMLESS_BEFORE = (b"instanceof ", b"typeof ", b"location")


def matches(script: Script, page_has_object: bool) -> Iterator[tuple[int, bytes]]:
    """The offset of each word that is worth a look, with the text that matched there."""
    data, position = script.data, 0
    has_object = page_has_object or search.pattern(_MAKES_AN_OBJECT).search(script.code.data)
    regex = search.pattern(_SITE + _DATA_SITE if has_object else _SITE, captures=False)
    while match := regex.search(data, position):
        start, matched = match.start(), match[0]
        lead_in = _LEAD_IN.match(matched)
        position = start + (lead_in.end() if lead_in else 0)
        if not _HARMLESS.match(data, start) and not data.endswith(_HARMLESS_BEFORE, 0, start):
            yield position, matched
        position += 1
