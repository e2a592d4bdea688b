"""What the scanner reports of clients, map tiles, navigation and the bridge, each beside its near misses."""

import random
import re

import pytest

from mcpfold_lint.loads import HOLE, INLINE, Feature
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.js.syntax import OWNER_WRAPPER
from mcpfold_lint.scan.page import scan_page
from mcpfold_lint.source import Source
from test_lint_agrees_with_chromium import SCRIPTS, spelled_out


def scanned(code):
    html = code if code.startswith("<") else f"<script type=module>{code}</script>"
    return scan_page(Document(Source("page", html.encode())))


def shown(text, doubt):
    """With `*` for what is unknown, and `?` after what is in doubt."""
    return text.replace(HOLE, "*") + "?" * bool(doubt)


LOADS = {
    "const api = axios.create({baseURL: 'https://a.example/v1'}); api.get('/x')": {"connect-src https://a.example/v1/*"},
    "axios.defaults.baseURL = 'https://a.example'; axios.post('/x')": {"connect-src https://a.example/*"},
    "axios.get('/x'); axios({url: 'https://a.example'})": {"connect-src /x", "connect-src https://a.example"},
    "const prefixUrl = 'https://a.example', o = {prefixUrl}; ky.extend(o)": {"connect-src https://a.example/*"},
    "supabase.createClient('https://a.example', key)": {"connect-src https://a.example/*"},
    "io('https://a.example', {transports: ['websocket']})": {"connect-src wss://a.example/*"},
    "$.ajax({url: 'https://a.example'})": {"connect-src https://a.example"},
    "await q.get('https://a.example'); q.get('https://b.example')": {"connect-src https://a.example", "connect-src https://b.example?"},
    "(0, q.default).getJSON('/a'); q('p').append('<img src=https://a.example>')": {"connect-src /a", "img-src https://a.example"},
    "const U = 'https://a.example'; q.get(`${U}/a`).json(); cache.get('/b').json()": {"connect-src https://a.example/a"},
    "new Link({uri: 'https://a.example'}); app.readServerResource({uri: 'https://b.example'})": {"connect-src https://a.example"},
    "function to(b) { fetch(isRelative ? location.origin + b : b) } to('https://a.example')": {"connect-src https://a.example", "connect-src *"},
    "new Map().get('https://a.example'); const $ = {get() {}}; $.get('/x')": set(),
    "const links = o => o.baseUrl; links({baseUrl: 'https://a.example'}); $.extend({}, {baseUrl: 'https://b.example'})": set(),
    "<b hx-get=/x data-hx-post=https://a.example hx-target=#y hx-put=''></b>": {"connect-src /x", "connect-src https://a.example"},
    'p.innerHTML = `<b hx-get="https://a.example/${id}">`': {"connect-src https://a.example/*"},
    "L.tileLayer('https://{s}.example/{z}/{x}/{y}')": {f"img-src https://{s}.example/*/*/*" for s in "abc"},
    "const u = 'https://t{s}.example/{z}/{x}'; L.tileLayer(u, {subdomains: '12'})": {f"img-src https://t{s}.example/*/*" for s in "12"},
    "new XYZ({url: 'https://{a-b}.example/{z}/{x}'})": {f"img-src https://{s}.example/*/*" for s in "ab"},
    "class O extends X { constructor(o) { const url = o.url ?? 'https://a.example/{z}/{x}'; super({url}) } }": {"img-src https://a.example/*/*"},
    "map.addSource('a', {tiles: ['https://a.example/{z}/{x}.png']})": {"connect-src https://a.example/*/*.png"},
    "const all = {a: 'https://a.example/{z}/{x}'}; Object.keys(all)": {"img-src https://a.example/*/*?"},
    "p.style.fill = `url(${location.href}#a)`; p.style.mask = 'url(' + location.origin + location.pathname + '#a)'": set(),
    "let u = '/a'; if (x) { u = 'https:'; u += '//a.example' } fetch(u)": {"connect-src /a", "connect-src https://a.example"},
    "let u = '/a'; x && (u = 'https:', u += '//a.example'); fetch(u)": {"connect-src /a", "connect-src https://a.example"},
    "let u = '/a'; if (x) { u = '/b'; if (y) u += '/c' } fetch(u)": {f"connect-src {u}" for u in ("/a", "/b", "/b/c")},
    "let u = '/a'; while (x) { u = '/b'; if (y) break; u += '/c' } fetch(u)": {f"connect-src {u}" for u in ("/a", "/b", "/b/c")},
    "let u = '/a'; if (x) { u = '/b' } else u = '/c'; fetch(u)": {"connect-src /b", "connect-src /c"},
    "let u = '/a'; x ? u = '/b' : (f(), u = '/c'); fetch(u)": {"connect-src /b", "connect-src /c"},
    "let u = '/a'; if (x) u = '/b'; else if (y) u = '/c'; fetch(u)": {f"connect-src /{u}" for u in "abc"},
    "let u = '/a'; x ? u = '/b' : y && (u = '/c'); fetch(u)": {f"connect-src /{u}" for u in "abc"},
    "for (const e of document.querySelectorAll('img, iframe')) e.src = 'https://a.example/a.png'": {"img-src https://a.example/a.png"},
    "document.querySelector(':is(p, div) iframe').src = 'https://a.example/a.png'": {"frame-src https://a.example/a.png"},
    "document.createElement('iframe').src = result.url": {"frame-src *"},
}  # fmt: skip


@pytest.mark.parametrize("code", LOADS)
def test_loads(code):
    loads = [load for load in scanned(code).loads if load.url != INLINE]
    assert {f"{load.kind} {shown(load.url, load.doubt)}" for load in loads} == LOADS[code]


def test_a_url_that_is_handed_on_remembers_where_it_was_spelt():
    load = scanned("const get = url => fetch(url); get('https://a.example')").loads[-1]
    assert (load.span.data, load.spelt_at.data) == (b"url", b"'https://a.example'")


USES = {
    Feature.VIEW_EXIT: {
        "<a href=about.html>a</a><a href=b onclick=go()>b</a><form action=/c></form>": {"about.html", "b?", "/c?"},
        "<a href=#a></a><a href=data:,a download></a><a href=mailto:a@a.example></a><form></form>": set(),
        "<a href=/a></a><script>onclick = e => history.pushState(0, '', e.target.href)</script>": {"/a?"},
        "location.href = '/a'; location.assign('https://a.example'); location.reload()": {"/a", "https://a.example", ""},
        f"window.location = url; {OWNER_WRAPPER}(globalThis).location.search = 'a=1'": {"*?", "?a=1"},
        "location.href = '#a'; location.hash = 'a'; const place = {}; place.location = '/a'; location.href += '#a'": set(),
        "jsx('a', {href: '/a'}); jsx('a', {href: '/b', onClick}); p.innerHTML = '<a href=\"c.html\">'": {"/a", "c.html"},
    },
    Feature.DOWNLOAD: {"<a href=a.csv download></a><a href=data:,a download></a>": {"a.csv"}},
    Feature.HANDSHAKE: {
        "parent.postMessage({method: 'ui/initialize'}, '*')": {"ui/initialize"},
        "import 'https://a.example/sdk.js'": {"https://a.example/sdk.js?"},
        "parent.postMessage({method: 'initialize'}, '*'); eval('1')": set(),
    },
    Feature.OPENAI_GLOBAL: {
        "show(window.openai.toolOutput)": {"window.openai"},
        "window.openai?.toolOutput; if (window.openai) openai.go(); const o = window.openai; o && o.go()": {"window.openai?"},
        "const openai = {}; openai.go(); models.openai.go()": set(),
        "window.openai = {}; window.openai.go()": set(),
    },
    Feature.TOOL_CALL: {
        "app.callServerTool({name: 'a'}); window.openai.callTool('b', {})": {"a", "b"},
        "parent.postMessage({method: 'tools/call', params: {name: 'a'}})": {"a"},
        "const call = name => send('tools/call', {name}); call('a'); call(`b${n}`); other.callTool('c')": {"a"},
    },
}  # fmt: skip


@pytest.mark.parametrize(("feature", "code"), [(feature, code) for feature in USES for code in USES[feature]])
def test_uses(feature, code):
    assert {shown(use.detail, use.doubt) for use in scanned(code).uses if use.feature is feature} == USES[feature][code]


@pytest.mark.parametrize("seed", range(4))
def test_damaged_code_is_scanned_and_each_finding_has_a_place(seed):
    draw = random.Random(seed)
    samples = [*LOADS, *(code for cases in USES.values() for code in cases), *map(spelled_out, SCRIPTS.values())]
    samples = [re.findall(r"\w+|.", code) for code in samples if len(code) < 1000]
    for _ in range(400):
        tokens, other = list(draw.choice(samples)), draw.choice(samples)
        for _ in range(draw.randint(1, 3)):
            at, start = draw.randrange(len(tokens)), draw.randrange(len(other))
            tokens[at : at + draw.randint(0, 3)] = other[start : start + draw.randint(0, 4)]
        page = scanned("".join(tokens))
        assert all(found.span.place().line >= 1 for found in (*page.loads, *page.uses))
