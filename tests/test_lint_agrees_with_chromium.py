"""The errors are exactly what Chromium blocks."""

import json
import re

import pytest

from mcpfold_lint.scan.js import natives
from support import FIXTURES, blocked, check, page, rules

A, B = "https://a.example.test", "https://b.example.test"
SCRIPTS = {
    "reassigned": "let u = 'A/'; u = 'B/'; fetch(u)",
    "appended": "let u = 'A'; u += '/x'; u += location.hash; fetch(u)",
    "assigned-later": "var u; function init() { u = 'A/'; } init(); fetch(u)",
    "constant-switch": "const DEV = false; fetch(DEV ? 'http://localhost:3000/' : 'A/')",
    "hostname-switch": "fetch(location.hostname === 'localhost' ? 'http://localhost:3000/' : 'A/')",
    "dead-branch": "if (false) fetch('A/'); if (typeof process !== 'undefined') eval('1'); typeof window == 'undefined' && fetch('B/')",
    "fallback": "fetch((window.API_BASE || 'A') + '/x'); const given = 'B'; fetch(given || 'https://c.example.test')",
    "window-global": "window.CONFIG = {api: 'A'}; fetch(CONFIG.api + '/x'); globalThis.cdn = 'B'; new Image().src = window.cdn + '/a.png'",
    "absolute-or-joined": "const BASE = 'A'; const get = u => fetch(u.startsWith('http') ? u : BASE + u); get('/x'); get('B/y')",
    "joined-in-place": "function get(u) { if (!/^https?:/.test(u)) u = 'A' + u; return fetch(u); } get('/x')",
    "default-parameter": "function get(path, base = 'A') { fetch(base + path); } get('/x'); function put(base = 'https://c.example.test') { fetch(base); } put('B/')",
    "options-object": "function request({url, method = 'GET'}) { fetch(url, {method}); } request({url: 'A/'})",
    "two-wrappers": "const raw = u => fetch(u), api = p => raw('A' + p), user = id => api(`/u/${id}`); user(1)",
    "url-builder": "function link(p) { return `A/${p}`; } const label = p => 'B/' + p; document.title = label('x'); fetch(link('x'))",
    "object-method": "const api = {base: 'A', get(p) { return fetch(this.base + p); }}; api.get('/x')",
    "constructor-argument": "class C { constructor(base) { this.base = base; } go() { fetch(this.base + '/x'); } } new C('A').go()",
    "private-and-static": "class C { static BASE = 'A'; #ws = 'wss://b.example.test'; get url() { return C.BASE + '/x'; } go() { fetch(this.url); new WebSocket(this.#ws); } } new C().go()",
    "subclass": "class P { constructor(u) { this.u = u; } go() { fetch(this.u); } } class C extends P { constructor() { super('A/'); } } new C().go()",
    "prototype": "function C() { this.u = 'A/'; } C.prototype.go = function () { fetch(this.u); }; new C().go()",
    "array-loops": "for (const u of ['A/']) fetch(u); ['B/'].forEach(u => { new Image().src = u; })",
    "array-of-objects": "const items = [{img: 'A/1.png', link: 'B/'}]; for (const {img} of items) new Image().src = img",
    "map-fetch": "Promise.all(['A/', 'B/'].map(u => fetch(u)))",
    "joined-array": "fetch(['A', 'v1', location.hash].join('/'))",
    "concat-and-replace": "fetch('A'.concat('/x')); new WebSocket('B/s'.replace(/^http/, 'ws')); new Image().src = 'https://{s}.example.test/t.png'.replace('{s}', 'c')",
    "frozen-spread": "const base = Object.freeze({api: 'https://c.example.test', cdn: 'B'}), c = {...base, api: 'A'}; fetch(c.api); fetch(c.cdn)",
    "self-spread": "let o = {u: 'A/'}; function grow() { o = {...o}; } grow(); let l = ['B/']; function more() { l = [...l]; } more(); fetch(o.u); l.forEach(u => fetch(u))",
    "destructuring-assignment": "var u, f; ({u} = {u: 'A/'}); fetch(u); ({fetch: f} = window); f('B/')",
    "enum": "var E; (function (E) { E.Api = 'A/'; })(E || (E = {})); fetch(E.Api)",
    "iife": "(function (w, d, u) { var s = d.createElement('script'); s.src = u; d.head.appendChild(s); })(window, document, 'A/t.js')",
    "script-loader": "const load = src => new Promise(r => { const s = document.createElement('script'); s.src = src; document.head.append(s); }); load('A/lib')",
    "tag-parameter": "function add(tag, url) { const e = document.createElement(tag); e.src = url; document.body.append(e); } add('iframe', 'A/x')",
    "object-assign": "document.head.append(Object.assign(document.createElement('link'), {rel: 'stylesheet', href: 'A/x'}))",
    "link-that-loads-nothing": "const l = document.createElement('link'); l.href = 'A/x.css'; l.rel = 'preconnect'; document.head.append(l)",
    "indirect-calls": "(0, fetch)('A/'); fetch.call(window, 'B/'); const {fetch: f} = window; f('https://c.example.test/')",
    "optional-calls": "window.fetch?.('A/'); navigator?.sendBeacon?.('B/')",
    "injected-fetch": "class C { constructor(o = {}) { this.f = o.fetch ?? fetch.bind(window); } go() { this.f('A/'); } } new C().go()",
    "method-named-fetch": "const store = {fetch(k) {}}; store.fetch('A/'); class M { fetch() {} open(a, b) {} } new M().fetch('B/'); new M().open('GET', 'B/')",
    "shadowed-by-parameter": "(function (fetch, eval, Function) { fetch('A/'); eval('x'); Function('y'); })(String, String, String)",
    "hoisted-shadow": "(function () { if (1) { var fetch = String; } fetch('A/'); })()",
    "block-shadow-ends": "{ const fetch = String; fetch('A/'); } fetch('B/')",
    "socket-from-https": "new WebSocket('A/s')",
    "socket-alias": "const S = window.WebSocket || window.MozWebSocket; new S('wss://a.example.test:8443/')",
    "escaped-string": r"fetch('https:\/\/\x61.example\u002etest/')",
    "url-origin": "const u = new URL('A/x/y'); fetch(u.origin + '/z'); fetch(new URL('//b.example.test/', u).href)",
    "indirect-eval": "(0, eval)('1 + 1')",
    "aliased-function": "const F = Function; F('return 1')()",
    "caught-eval-is-still-blocked": "try { document.title = eval(location.hash + '1'); } catch (e) {}",
    "bare-return-this": "var g = Function('return this')()",
    "interval-string": "const code = 'document.title = 1'; window.setInterval(code, 10)",
    "json-fallback": "const parse = s => typeof JSON !== 'undefined' && JSON.parse ? JSON.parse(s) : new Function('return ' + s)(); parse('1')",
    "constructor-of-a-function": "const AsyncFunction = Object.getPrototypeOf(async function () {}).constructor; new AsyncFunction('return 1')",
    "wasm-module": "new WebAssembly.Module(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]))",
    "wasm-validate": "WebAssembly.validate(new Uint8Array(8)); new WebAssembly.Memory({initial: 1})",
    "data-worker": "new Worker('data:text/javascript,1')",
    "blob-import": "import(URL.createObjectURL(new Blob([''], {type: 'text/javascript'})))",
    "blob-fetch": "fetch(URL.createObjectURL(new Blob([''])))",
    "canvas-data-url": "const u = document.createElement('canvas').toDataURL(); new Image().src = u; fetch(u)",
    "audio": "new Audio('A/x.mp3')",
    "by-id-and-selector": "document.getElementById('v').poster = 'A/p'; document.querySelector('.pic').src = 'B/x'; f.src = 'https://c.example.test/'",
    "srcset-property": "document.querySelector('img').srcset = 'A/1.png 1x'",
    "all-images": "document.querySelectorAll('img').forEach(i => i.setAttribute('src', 'A/x'))",
    "anchor-href": "const a = document.createElement('a'); a.href = 'A/x.css'; a.setAttribute('href', 'B/')",
    "svg-image": "const i = document.createElementNS('http://www.w3.org/2000/svg', 'image'); i.setAttributeNS('http://www.w3.org/1999/xlink', 'xlink:href', 'A/x'); s.append(i)",
    "markup-appended": "let h = '<ul>'; h += '<li><img src=\"' + 'A/' + 1 + '\">'; p.innerHTML = h",
    "markup-pushed": "const rows = []; rows.push(`<img src=\"A/x\">`); p.insertAdjacentHTML('beforeend', rows.join(''))",
    "markup-with-constant": "const CDN = 'A'; function row() { return `<div style=\"background:url(${CDN}/x)\">x</div>`; } p.innerHTML = row()",
    "markup-as-text": "p.textContent = '<img src=\"A/x\">'; console.log('<link rel=stylesheet href=B/x>')",
    "script-in-inner-html-never-runs": "p.innerHTML = '<script src=\"A/x.js\"><\\/script>'",
    "document-write": "document.write('<script src=\"A/x.js\"><\\/script>')",
    "srcdoc-property": "f.srcdoc = '<img src=\"A/x\"><script>fetch(\"B/\")<\\/script>'",
    "style-forms": "p.style.cssText = 'background:url(A/x)'; document.body.style.setProperty('background', `url('B/x')`)",
    "style-element": "const e = document.createElement('style'); e.textContent = '@import url(A/x.css);'; document.head.append(e)",
    "adopted-sheet": "const c = new CSSStyleSheet; c.replaceSync('p{background:url(A/x)}'); document.adoptedStyleSheets = [c]",
    "relative-image": "new Image().src = 'img/' + 1 + '.png'",
    "own-origin": "fetch(location.origin + '/api')",
    "regex-and-comment": "/fetch\\(url\\)/.test(''); // fetch('B/')",
    "json-import-call": "import('A/x.json', {with: {type: 'json'}})",
    "hyperscript": "const h = (t, p) => document.body.append(Object.assign(document.createElement(t), p)); const Pic = ({url}) => h('img', {src: url}); Pic({url: 'A/x'})",
    "logical-assignments": "const i = new Image; i.src ||= 'A/x'; v.poster = 'about:blank'; v.poster &&= 'B/p'; let u; u ??= 'https://c.example.test/'; fetch(u)",
    "logical-assignment-of-a-property": "const c = {}; c.api ??= 'A/'; fetch(c.api); p.style.background ||= 'url(B/x)'",
    "defines-process-by-alias": "(function (g) { g.process = {env: {}}; })(window); if (typeof process === 'object') fetch('A/')",
    "defines-process-by-assign": "Object.assign(globalThis, {process: {}}); typeof process != 'undefined' && fetch('A/')",
    "defines-process-by-property": "Object.defineProperty(window, 'process', {value: {}}); if (window.process) fetch('A/')",
    "defines-deno-if-missing": "globalThis.Deno ??= {}; if ('Deno' in window) fetch('A/')",
    "method-named-process": "const q = {}; q.process = function () {}; const o = {process: 1}; if (typeof process !== 'undefined') fetch('A/')",
    "document-collections": "document.images[0].src = 'A/x'; for (const i of document.images) i.cloneNode().src = 'B/x'",
    "collection-item": "document.images.item(0).src = 'A/x'; [...document.getElementsByTagName('video')].forEach(e => { e.poster = 'B/p'; })",
    "by-class-name": "document.getElementsByClassName('pic')[0].src = 'A/x'; Array.from(document.getElementsByClassName('pic')).at(-1).cloneNode().src = 'B/x'",
    "relatives": "v.nextElementSibling.src = 'A/x.png'; document.body.children[0].poster = 'B/p'",
    "event-target": "const i = document.images[0]; i.addEventListener('ping', e => { e.target.src = 'A/x'; }); i.dispatchEvent(new Event('ping'))",
    "listener-this": "v.addEventListener('ping', function () { this.poster = 'A/x'; }); v.dispatchEvent(new Event('ping'))",
    "after-return": "(function () { return; fetch('A/'); })(); (function () { if (window.fetch) { p.title = 1; return; } eval('1'); })()",
    "after-throw-and-break": "try { throw 1; fetch('A/'); } catch {} for (;;) { break; fetch('B/'); } switch (1) { case 1: break; fetch('B/'); }",
    "hoisted-after-return": "(function () { return go(); function go() { fetch('A/'); } })()",
    "return-that-is-not-taken": "(function () { if (!window.fetch) return; fetch('A/'); if (location.hash) return; fetch('B/'); })()",
    "return-in-both-branches": "(function () { if (typeof self == 'undefined') { p.title = 1; } else { return; } fetch('A/'); })()",
    "flag-and-early-return": "const LIVE = false, LEVEL = 0; (function () { if (LIVE !== true) return; fetch('A/'); })(); if (LEVEL === 1) fetch('B/')",
    "polyfill-by-write": "window.Promise || document.write('<script src=\"A/p.js\"><\\/script>'); if (!Array.prototype.includes || !Object.assign) import('B/p.js')",
    "polyfill-by-in": "if (!('IntersectionObserver' in window) || !('noModule' in HTMLScriptElement.prototype)) { const e = document.createElement('script'); e.src = 'A/p.js'; p.append(e); }",
    "polyfill-by-typeof": "if (typeof ResizeObserver === 'undefined' || typeof window.customElements != 'object') import('A/p.js'); if (window.Map === undefined || self.Set == null) import('B/p.js')",
    "polyfill-in-a-function": "function add() { import('A/p.js'); } const fill = () => add(); if (!window.fetch) fill()",
    "polyfill-for-what-is-missing": "function add() { import('A/p.js'); } if (!window.fetch) add(); if (!window.Chart) add()",
    "polyfill-as-a-default": "window.structuredClone ??= x => eval(x); JSON.parse = JSON.parse || function (s) { return eval(s); }; if (document.documentMode) fetch('A/')",
    "supported-flag": "const modern = 'fetch' in window && !!window.Promise; if (!modern) import('A/p.js'); else fetch('B/')",
    "placeholder-by-return": "function show(u = 'none') { if (u === 'none') return; new Image().src = u; } show(); show('A/x')",
    "placeholder-in-a-list": "function show(u) { if (u && !['empty', 'blur'].includes(u)) p.style.background = `url(${u})`; } show('empty'); show('blur')",
    "placeholder-as-a-property": "const o = {icon: 'none'}; if (o.icon != 'none' && o.icon) new Image().src = o.icon",
    "placeholder-replaced-after-its-test": "let u = 'none'; if (u === 'none') { u = 'A/x'; new Image().src = u; }",
    "class-like-zods": "const jitless = false; class Doc { content = []; compile() { const F = Function; return new F(...[], this.content.join('')); } } (() => new Doc().compile())()",
    "chained-over-lines": "const e = new Image; e\n  .src /* lazily */ = 'A/x'; f\n  .setAttribute( // a frame\n 'src', 'B/')",
    "own-address-and-a-fragment": "s.innerHTML = '<rect id=r width=9 height=9 />'; r.style.fill = `url(${location.href}#paint)`",
    "spread-and-apply": "const get = (...all) => fetch(...all); get('A/'); function old() { fetch.apply(window, arguments); } old('B/')",
    "promised": "const base = async () => 'A/'; base().then(u => fetch(u)); Promise.resolve('B/').then(fetch)",
    "object-entries": "for (const [name, u] of Object.entries({'https://c.example.test': 'A/'})) fetch(u)",
    "parsed-json": """fetch(JSON.parse('{"api": "A/", "docs": "B/"}').api)""",
    "development-switches": "if (location.protocol === 'file:' || location.hostname.includes('localhost') || ['localhost', '127.0.0.1'].includes(location.hostname) || /^localhost$/.test(location.hostname)) fetch('A/'); else fetch('B/')",
    "setting-in-an-object": "const C = {debug: false}, D = {on: false}; D.on = true; if (C.debug) fetch('A/'); if (D.on) fetch('B/')",
    "switch-on-a-constant": "const ENV = 'live'; switch (ENV) { case 'dev': fetch('A/'); break; case 'live': case 'staging': fetch('B/'); }",
    "eval-of-no-string": "eval(1); eval({})",
    "object-data": "const o = document.createElement('object'); o.data = 'A/x'; p.append(o)",
    "many-callers": "var H = 'A', K = 'B'; const api = u => fetch(u); " + "".join(f"function c{n}(id) {{ let u = H; api(u + '/{n}/' + id); }} c{n}(1);" for n in range(150)) + "function z() { let u = 1; u = K; api(`${u}/z`); } z()",
}  # fmt: skip
STAGE = "<video id=v></video><img class=pic><iframe id=f></iframe><p id=p>x</p><svg id=s></svg>"
MARKUP = {
    "icons": "<link rel=icon href=A/i.png><link rel=manifest href=B/m.json>",
    "prefetch": "<link rel=prefetch href=A/x>",
    "embed-and-input": "<embed src=A/x.pdf><input type=image src=B/x><input type=text src=https://c.example.test/x>",
    "picture": "<picture><source srcset=A/x.png><img alt=''></picture><audio preload=auto><source src=B/x.mp3></audio>",
    "srcset-replaces-src": "<img src=A/x srcset='B/x 1x'>",
    "noscript-and-nomodule": "<noscript><img src=A/x></noscript><script nomodule src=B/x.js></script>",
    "stamped-template": "<template id=t><img src=A/x></template><script>document.body.append(t.content.cloneNode(true))</script>",
    "shadow-template": "<p><template shadowrootmode=open><img src=A/x></template></p>",
    "unused-rule": "<style>.gone{background:url(A/x)} @media print{p{background:url(B/x)}}</style><p>x</p>",
    "class-from-script": "<style>.on{background:url(A/x)}</style><p id=p>x</p><script>p.className = 'on'</script>",
    "variable-and-cursor": "<style>:root{--a:url(A/x);--b:url(B/x)} p{background:var(--a)}</style><p>x</p>",
    "nested-rule": "<style>body{ & p{mask-image:url(A/x)} }</style><p>x</p>",
    "late-import": "<style>p{} @import 'A/x.css';</style>",
    "font-formats": "<style>@font-face{font-family:F;src:url(A/x.eot);src:url(A/x.eot) format('embedded-opentype'),local(x),url(B/x.woff)}</style>",
    "odd-urls": "<img src=' https:\\\\a.example.test\\x '><img src='ht&#x74;ps://b.example.test/x'><img src=''>",
    "http-passive": "<img src=http://a.example.test/x><img srcset=http://b.example.test/x><video src=http://c.example.test/x></video>",
    "blank-frames": "<iframe></iframe><iframe src=about:blank></iframe><iframe srcdoc='<p>x' src=A/x></iframe>",
    "svg-paint-and-script": "<svg><rect width=9 height=9 fill='url(A/x.svg#p)'/><script href='B/x.js'></script></svg>",
    "javascript-link": "<a id=l href=\"javascript:void fetch('A/')\">x</a><script>l.click()</script>",
    "unused-import-map": '<script type=importmap>{"imports":{"a":"A/a.js","b":"B/b.js"}}</script><script type=module>import("b")</script>',
    "module-scope-is-private": "<script type=module>const fetch = String</script><script type=module>fetch('A/')</script>",
    "fallback-in-a-handler": "<img src='data:,' onerror=\"this.onerror = null; this.src = 'A/x'\"><img src='data:,' onerror=\"event.target.onerror = null; event.target.src = 'B/x'\">",
    "named-in-a-string-handler": "<p id=p></p><script>function go() { fetch('A/'); } if (false) go(); p.innerHTML = '<b onclick=\"go()\"></b>'; p.firstChild.click()</script>",
    "element-named-process": "<p id=process></p><script>if (typeof process != 'undefined') fetch('A/')</script>",
    "resolved-through-the-import-map": '<script type=importmap>{"imports":{"a":"A/a.js"}}</script><script type=module>fetch(import.meta.resolve("a"))</script>',
    "settings-in-markup": """<meta name=api content="A/"><p id=p data-api-url="B/"></p><script id=c type=application/json>{"u": "https://c.example.test"}</script>"""
    "<script>fetch(document.querySelector('meta[name=api]').content); fetch(p.dataset.apiUrl); fetch(JSON.parse(c.textContent).u)</script>",
    "refresh": "<meta http-equiv=refresh content='0;url=A/'>",
}  # fmt: skip


def spelled_out(text):
    return re.sub(r"(?<![\w.])([AB])(?=[/'])", lambda letter: {"A": A, "B": B}[letter[1]], text)


def agree(witness, body, csp=None):
    html = page(spelled_out(body))
    assert blocked(check(html, csp or {})) == witness.sandboxed(html, csp or {}, wait=100).blocked


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(name, witness):
    agree(witness, f"{STAGE}<script>{SCRIPTS[name]}</script>")


@pytest.mark.parametrize("name", MARKUP)
def test_markup(name, witness):
    agree(witness, MARKUP[name])


def test_the_table_of_built_ins(witness):
    tests = [f"typeof {name} == '{kind}'" for name, kind in natives.PRESENT.items()]
    tests += ["'{2}' in {0}".format(*name.rpartition(".")) for name in natives.PRESENT_ON_ELEMENTS]
    tests += [f"typeof {name} == 'undefined'" for name in natives.ABSENT]
    failed = ", ".join(f"{test} || {json.dumps(test)}" for test in tests)
    assert witness.sandboxed(page(f"<script>testResult = [{failed}].filter(x => x !== true)</script>")).result == []


# Each is over the size from which a script is parsed in part, and mentions the names that the cases use.
PADDING = "".join(
    f"window.f{n} = (map, u, url, o) => {{ /* {n} */ u = map.get(url); map.go(u); o.base = o.u = o.api = u; }} // {n}\n"
    for n in range(300)
)


@pytest.mark.parametrize("name", SCRIPTS)
def test_size_changes_no_verdict(name):
    def verdicts(code):
        report = check(page(f"{STAGE}<script>{code}</script>"), {})
        return blocked(report), rules(report)

    code = spelled_out(SCRIPTS[name])
    assert verdicts(f"{PADDING};{code};\n{PADDING}") == verdicts(code)


def test_padding_between_a_wrapper_and_its_caller():
    code = f"const api = {{get: path => send(path)}}, send = path => fetch(path);\n{PADDING}api.get(`${{BASE}}/a`)"
    assert blocked(check(page(f"<script>const BASE = '{A}'; {code}</script>"))) == {("connect-src", A)}


def test_a_unicode_host_breaks_the_directive(witness):
    html, csp = page("<style>p{}</style><script>1</script>"), {"resourceDomains": ["https://bücher.example"]}
    assert blocked(check(html, csp)) - {(None, None)} == witness.sandboxed(html, csp, wait=100).blocked != set()


@pytest.mark.parametrize("file", sorted((FIXTURES / "conformance/lint").iterdir()), ids=lambda file: file.stem)
def test_recorded_case(file):
    html = file.read_text("utf-8")
    recorded = json.loads(html[len("<!--") : html.index("-->")])
    assert blocked(check(html, recorded["csp"])) == set(map(tuple, recorded["blocked"]))
