"""A folded page gives, in the sandbox, the `testResult` that its folder gives on a web server."""

import pytest

import mcpfold
from support import FIXTURES, FONT, blocked, module, page, png, script

WIDTH = "const width = url => new Promise(done => { const i = new Image; i.onload = i.onerror = () => done(i.naturalWidth); i.src = url; });"
BACKGROUND = WIDTH + "const background = e => width(getComputedStyle(e).backgroundImage.slice(5, -2));"
PAUSE = "await new Promise(go => setTimeout(go, 200));"
SPRITE = '<svg xmlns="http://www.w3.org/2000/svg"><symbol id="a"><rect width="15" height="5"/></symbol><script>window.ran = 1</script></svg>'
STYLED_SPRITE = '<svg xmlns="http://www.w3.org/2000/svg"><style>{css}</style><g id="{id}"><rect class="st0" width="2" height="2"/></g></svg>'
LOG = "<script>window.log = []</script>"


def app(code, body="", head="", **files):
    return {
        "index.html": module(body=body, head=head),
        "main.js": code,
        **{name.replace("__", "/").replace("_", "."): data for name, data in files.items()},
    }


CASES = {
    "inner-html-image": app("box.innerHTML = `<img src='img/a.png'>`; await box.firstChild.decode(); window.testResult = box.firstChild.naturalWidth", "<p id=box></p>", img__a_png=png(3)),
    "computed-image-name": app(WIDTH + "window.testResult = await Promise.all(box.dataset.n.split(' ').map(n => width(`img/${n}.png`)))", "<p id=box data-n='a b'></p>", img__a_png=png(3), img__b_png=png(4)),
    "computed-name-through-unknown-code": app(WIDTH + "const o = JSON.parse('{}'); o[box.id] = 'icons/' + box.dataset.n + '.png'; window.testResult = await width(Object.values(o).pop())", "<p id=box data-n=a></p>", icons__a_png=png(5)),
    "style-property": app(BACKGROUND + "box.style.backgroundImage = 'url(a.png)'; window.testResult = await background(box)", "<p id=box>x</p>", a_png=png(6)),
    "style-element-from-script": app(BACKGROUND + "const s = document.createElement('style'); s.textContent = 'p{background:url(\"a.png\")}'; document.head.append(s); window.testResult = await background(box)", "<p id=box>x</p>", a_png=png(7)),
    "linked-sheet-given-a-computed-name": app("const use = name => document.getElementById('theme').setAttribute('href', `themes/${name}.css`); use(location.hash.slice(1) || 'dark');" + PAUSE + "window.testResult = getComputedStyle(document.body).color", head="<link id=theme rel=stylesheet href=themes/light.css>", themes__light_css="body{color:red}", themes__dark_css="body{color:blue}"),
    "names-derived-from-a-tags-own-url": app("theme.href = theme.href.replace('light', 'dark'); icon.src = icon.src.replace('_off', '_on');" + PAUSE + "window.testResult = [getComputedStyle(document.body).color, icon.naturalWidth]", "<img id=icon src=a_off.png>", "<link id=theme rel=stylesheet href=light.css>", light_css="body{color:red}", dark_css="body{color:blue}") | {"a_off.png": png(1), "a_on.png": png(2)},
    "font-face-from-script": app("const f = new FontFace('F', 'url(f.woff2)'); document.fonts.add(await f.load()); window.testResult = box.offsetWidth", "<span id=box style='font:10px F'>AAA</span>", f_woff2=FONT),
    "font-in-supports-and-lazy-sheet": app("const l = Object.assign(document.createElement('link'), {rel: 'stylesheet', href: 'f.css'}); await new Promise(r => { l.onload = r; document.head.append(l); }); await document.fonts.load('10px \"F F\"', 'A'); window.testResult = box.offsetWidth", "<span id=box>AAA</span>", f_css="@supports (color:red){@font-face{font-family:'F F';font-weight:100 900;src:url(f.woff2)}}span{font:10px 'F F'}", f_woff2=FONT),
    "shared-large-image": app(BACKGROUND + "await one.decode(); window.testResult = [one.naturalWidth, await background(box), await background(own), await width('a.png')]", "<img id=one src=a.png><p id=box>x</p><p id=own style='background:url(a.png)'>x</p>", "<style>#box{background:url(a.png)}</style>", a_png=png(60, 60)),
    "shared-image-in-picture": app("await Promise.all([one.decode(), two.decode()]); window.testResult = [one.naturalWidth, two.naturalWidth]", "<picture><source srcset='a.png'><img id=one src=b.png></picture><img id=two srcset='a.png 2x'>", a_png=png(60, 60), b_png=png(2)),
    "svg-as-image": app(BACKGROUND + "await one.decode(); window.testResult = [one.naturalWidth, two.naturalWidth, await width('a.svg')]", "<img id=one src=a.svg><img id=two srcset='a.svg 1x'>", a_svg='<?xml version="1.0"?>\r\n<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><style>a{fill:#f00}</style><text>5% &amp; é</text></svg>\n'),
    "fetch-bytes-and-text": app("const get = n => fetch(n).then(r => r.arrayBuffer()).then(b => [...new Uint8Array(b)]); window.testResult = [await get('a.bin'), await get('b.txt'), await get(new Request('c.csv'))]", a_bin=bytes(range(256)), b_txt=b"\xef\xbb\xbfa\r\n</script><!--\0", c_csv=b"\n1,2\n"),
    "fetch-relative-to-module": {"index.html": module("js/m.js"), "js/m.js": "window.testResult = await (await fetch(new URL('./d.json', import.meta.url))).json()", "js/d.json": "[2]"},
    "fetch-from-location": app("window.testResult = [await (await fetch(location.origin + '/d.json')).json(), await (await fetch(new URL('d.json', document.baseURI))).json(), await (await fetch(new URL('d.json', location.href))).json()]", d_json="[3]"),
    "fetch-data-url": app("window.testResult = [await (await fetch('data:text/plain,a%20é')).text(), await (await fetch('data:;base64,aGk=')).text()]"),
    "xhr-forms": app("const x = new XMLHttpRequest; x.open('GET', 'd.json', false); x.send(); const y = new XMLHttpRequest; y.open('GET', 'd.json'); y.responseType = 'json'; y.onreadystatechange = () => { if (y.readyState == 4) window.testResult = [x.responseText, y.status, y.response]; }; y.send()", d_json="[4]"),
    "audio-constructor": {**app("const a = new Audio('beep.wav'); a.onloadedmetadata = () => window.testResult = Math.round(a.duration * 1000)"), "beep.wav": (FIXTURES / "conformance/bundle/audio-and-video-sources/media/beep.wav").read_bytes()},
    "import-from-classic-script": {"index.html": page("<script src=js/a.js></script>"), "js/a.js": "import('./m.js').then(m => window.testResult = m.x)", "js/m.js": "import {y} from './n.js'; export const x = y + 1", "js/n.js": "export const y = 1"},
    "import-from-inline-script-and-handler": {"index.html": page("<button id=b onclick=\"import('./m.js').then(m => window.testResult = m.next())\"></button><script>import('./m.js').then(m => { m.next(); b.click(); })</script>"), "m.js": "let n = 0; export const next = () => ++n"},
    "import-from-a-table": app("const routes = {a: './a.js', b: './b.js'}; window.testResult = (await import(routes[box.id])).default", "<p id=b></p><script>var box = b</script>", a_js="export default 1", b_js="export default 2"),
    "import-concatenated": app("window.testResult = (await import('./pages/' + box.id + '.js')).default", "<p id=box></p>", pages__box_js="import {n} from '../n.js'; export default n", n_js="export const n = 5"),
    "import-text-is-left-alone": app("class A { import(x) { return x; } }; window.testResult = [new A().import(1), 'import(x) import.meta.url', `import.meta`, /import.meta/.source]"),
    "import-meta-resolve": app(WIDTH + "window.testResult = [await width(import.meta.resolve('./a.png')), import.meta.url.split('/').pop()]", a_png=png(8)),
    "import-css-module-script": app("import s from './a.css' with {type: 'css'}; document.adoptedStyleSheets = [s]; window.testResult = getComputedStyle(document.body).marginTop", a_css="body{margin:3px}"),
    "import-map-scopes": {"index.html": module(head='<script type="importmap">{"imports":{"v":"./v1.js"},"scopes":{"./old/":{"v":"./v0.js"}}}</script>'), "main.js": "import v from 'v'; import w from './old/w.js'; window.testResult = [v, w, (await import('v')).default]", "old/w.js": "export {default} from 'v'", "v0.js": "export default 0", "v1.js": "export default 1"},
    "universal-script-sets-its-global": app("import './u.js'; window.testResult = [Lib.n, typeof this]", u_js="(function(f){typeof exports=='object'&&typeof module<'u'?f(exports):f(globalThis.Lib={})})(e=>{e.n=4})"),
    "function-names": app("class Widget {}; function helper() {}; window.testResult = [Widget.name, helper.name, new Widget().constructor.name]"),
    "same-module-twice-runs-once": {"index.html": page(LOG + "<script type=module src=a.js></script><script type=module src=a.js></script><script type=module>window.testResult = log</script>"), "a.js": "log.push('a')"},
    "shared-modules-keep-order-with-defer": {"index.html": page(LOG + "<script type=module src=a.js></script><script defer src=d.js></script><script type=module src=b.js></script><script>addEventListener('DOMContentLoaded', () => window.testResult = log)</script>"), "a.js": "import './s.js'; log.push('a')", "b.js": "import './s.js'; log.push('b')", "s.js": "log.push('s')", "d.js": "log.push('d')"},
    "a-module-that-throws-spares-the-next": {"index.html": page("<script type=module src=a.js></script><script type=module src=b.js></script>"), "a.js": "import './s.js'; throw 1", "b.js": "import {s} from './s.js'; window.testResult = s", "s.js": "export const s = 1"},
    "onload-of-module-and-defer": {"index.html": page(LOG + "<script type=module src=a.js onload=\"log.push('la')\"></script><script defer src=d.js onload=\"log.push('ld'); window.testResult = log\"></script>"), "a.js": "log.push('a')", "d.js": "log.push('d')"},
    "current-script-src": {"index.html": page("<script src='lib/w.js?mode=x'></script>"), "lib/w.js": WIDTH + "const u = new URL(document.currentScript.src); width(new URL('a.png', u)).then(w => window.testResult = [w, u.pathname, u.search])", "lib/a.png": png(9)},
    "module-element-added-at-run-time": app("const s = document.createElement('script'); s.type = 'module'; s.src = 'p.js'; s.onload = () => window.testResult = window.p; document.head.append(s)", p_js="import {n} from './n.js'; window.p = n", n_js="export const n = 6"),
    "ordered-run-time-scripts": {"index.html": page(LOG + "<script>for (const n of ['a', 'b']) { const s = document.createElement('script'); s.async = false; s.setAttribute('src', 'js/' + n + '.js'); document.body.append(s); }</script>"), "js/a.js": "log.push('a')", "js/b.js": "log.push('</script>'); window.testResult = log"},
    "document-write-script": {"index.html": page("<script>document.write('<script src=\"a.js\"><\\/script>')</script><script>window.testResult = a</script>"), "a.js": "var a = 7"},
    "theme-link-is-switched": app(f"const c = () => getComputedStyle(document.body).marginTop, a = c(); theme.href = 'dark.css'; {PAUSE} const b = c(); theme.setAttribute('href', 'light.css'); {PAUSE} window.testResult = [a, b, c()]", head="<link id=theme rel=stylesheet href=light.css>", light_css="body{margin:1px}", dark_css="body{margin:2px}"),
    "disabled-link-is-enabled": app(f"const c = () => getComputedStyle(document.body).marginTop, a = c(); x.disabled = false; {PAUSE} window.testResult = [a, c()]", head="<link id=x rel=stylesheet href=x.css disabled>", x_css="body{margin:2px}"),
    "preload-becomes-stylesheet": app(f"{PAUSE} window.testResult = getComputedStyle(document.body).marginTop", head="<link rel=preload as=style href=x.css onload=\"this.onload=null;this.rel='stylesheet'\">", x_css="body{margin:2px}"),
    "link-in-shadow-markup": app(f"const r = box.attachShadow({{mode: 'open'}}); r.innerHTML = '<link rel=\"stylesheet\" href=\"x.css\"><b></b>'; {PAUSE} window.testResult = getComputedStyle(r.lastChild).marginTop", "<p id=box></p>", x_css="b{margin:2px}"),
    "unclosed-imported-sheet": app(f"{PAUSE} window.testResult = [getComputedStyle(document.body).marginTop, getComputedStyle(document.body).paddingTop]", head="<style>@import 'x.css'; body{padding:3px}</style>", x_css="body{margin:2px /* open"),
    "late-import-is-ignored": app(f"{PAUSE} window.testResult = getComputedStyle(document.body).marginTop", head="<style>p{} @import 'x.css';</style>", x_css="body{margin:2px}"),
    "data-url-script-and-sheet": {"index.html": page("<script src='data:text/javascript,window.testResult=getComputedStyle(document.body).marginTop'></script>", "<link rel=stylesheet href='data:text/css,body{margin:4px}'>")},
    "hash-link-and-history": app(f"go.click(); {PAUSE} const a = location.hash; history.pushState({{n: 1}}, '', '#/b'); window.testResult = [a, location.hash, history.state, document.querySelector(':target').id]", "<a id=go href='#x'>x</a><p id=x></p>"),
    "sprite-set-by-script": app(f"u.setAttribute('href', 's.svg#a'); {PAUSE} window.testResult = [u.getBBox().width, window.ran ?? 0]", "<svg><use id=u /></svg>", s_svg=SPRITE),
    "sprite-id-collides": app(f"{PAUSE} window.testResult = [u.getBBox().width, a.tagName, window.ran ?? 0]", "<p id=a></p><svg><use id=u href='s.svg#a' /></svg>", s_svg=SPRITE),
    "svg-script-and-style": {"index.html": page("<svg><style>@import 'x.css';</style><script href='a.js'></script><script>window.b = 1 &lt; 2</script></svg><script>onload = () => window.testResult = [a, b, getComputedStyle(document.body).marginTop]</script>"), "a.js": "var a = 1 < 2 && '<b>&amp;'", "x.css": "html > body{margin:5px}"},
    "local-frame": {"index.html": page("<iframe src='sub/child.html'></iframe><script>onmessage = e => window.testResult = e.data</script>"), "sub/child.html": page("<img id=i src=a.png><script src=c.js></script>"), "sub/c.js": "onload = () => parent.postMessage([i.naturalWidth, '\"&amp;'], '*')", "sub/a.png": png(10)},
    "no-head-no-doctype": {"index.html": "<!-- <head> --><header>x</header><script src=a.js></script>", "a.js": "window.testResult = document.body.firstChild.outerHTML"},
    "legacy-script-charset": {"index.html": page("<script charset=windows-1252 src=a.js></script>"), "a.js": "window.testResult = 'é'".encode("cp1252")},
    "html-comment-tokens-in-classic-script": {"index.html": page("<script src=a.js></script>"), "a.js": "<!-- hide <script>\nvar n = 3, r = /(?<!--)<script/; window.testResult = [n-->0, r.source, 'a\0b']\n--> done"},
    "declarative-shadow-root": app(f"{PAUSE} const i = box.shadowRoot.querySelector('img'); window.testResult = [i.naturalWidth, getComputedStyle(i).marginTop]", "<div id=box><template shadowrootmode=open><link rel=stylesheet href=x.css><img src=a.png></template></div>", x_css="img{margin:2px}", a_png=png(11)),
    "lazy-image-attribute": app("i.src = i.dataset.src; await i.decode(); window.testResult = i.naturalWidth", "<img id=i data-src='img/a.png'>", img__a_png=png(13)),
    "image-named-in-fetched-json": app(WIDTH + "window.testResult = await width((await (await fetch('d.json')).json()).photo)", d_json='{"photo": "img\\/a.png"}', img__a_png=png(14)),
    "same-name-beside-page-and-module": {"index.html": module("js/m.js"), "js/m.js": WIDTH + "const all = JSON.parse('[]'); all.push(new URL('./a.png', import.meta.url), new URL(`./i/${document.title || 'b'}.png`, import.meta.url)); window.testResult = [await width(all.pop()), await width(all.pop())]", "a.png": png(2), "js/a.png": png(15), "js/i/b.png": png(16)},
    "defer-adds-no-element": {"index.html": page(LOG + "<script defer src=d.js></script><p id=b></p><script type=module src=m.js onload=0></script><script>log.push(document.scripts.length)</script>"), "d.js": "window.testResult = [...log, document.body.children.length, document.currentScript.nextElementSibling.id]", "m.js": "log.length"},
    "deferred-tag-has-a-load-listener": {"index.html": page("<script id=s defer src=d.js></script><script>s.addEventListener('load', () => window.testResult = ran)</script>"), "d.js": "var ran = 1"},
    "deferred-tag-is-removed-before-it-runs": {"index.html": page(LOG + "<p id=box><script defer src=d.js></script></p><script type=module>log.push('m')</script><script defer src=e.js></script><script>box.innerHTML = ''</script>"), "d.js": "log.push('d')", "e.js": "window.testResult = [...log, document.scripts.length]"},
    "base-cut-from-the-last-script-tag": {"index.html": page("<script src=lib/w.js></script>"), "lib/w.js": WIDTH + "const all = document.getElementsByTagName('script'), base = all[all.length - 1].src.split('/').slice(0, -1).join('/'); width(`${base}/img/${document.body.localName}.png`).then(found => window.testResult = found)", "lib/img/body.png": png(3)},
    "base-cut-from-current-script": {"index.html": page("<script src=lib/w.js></script>"), "lib/w.js": "const s = document.createElement('script'); s.src = document.currentScript.src.replace(/[^/]*$/, '') + 'plugin.js'; document.head.append(s)", "lib/plugin.js": "window.testResult = 1"},
    "base-cut-from-import-meta-url": {"index.html": module("lib/m.js"), "lib/m.js": "const url = import.meta.url; window.testResult = await (await fetch(url.slice(0, url.lastIndexOf('/')) + '/a.svg')).text()", "lib/a.svg": "<svg/>"},
    "font-with-an-invalid-descriptor": app("await document.fonts.ready; window.testResult = [box.offsetWidth, ...[...document.fonts].map(f => [f.weight, f.style, f.unicodeRange])]", "<span id=box style='font:10px F'>AAA</span>", "<style>@font-face{font-family:F;font-weight:regular;font-style:italic;size-adjust:200%;unicode-range:U+41;src:url(f.woff2)}</style>", f_woff2=FONT),
    "font-with-an-escaped-name": app("await document.fonts.load('10px 微软', 'A'); window.testResult = box.offsetWidth", "<span id=box style='font:10px 微软'>AAA</span>", r"<style>@font-face{font-family:'\5FAE\8F6F';src:url(f.woff2)}</style>", f_woff2=FONT),
    "added-script-runs-before-load": {"index.html": script("const s = document.createElement('script'); addEventListener('DOMContentLoaded', () => { s.src = 'a.js'; document.head.append(s); }); onload = () => window.testResult = [window.ran]"), "a.js": "var ran = 1"},
    "script-in-a-contextual-fragment": app("document.body.append(document.createRange().createContextualFragment('<script src=\"a.js\"></script>'))", a_js="window.testResult = 1"),
    "xhr-in-another-charset": app("const get = (name, charset) => { const x = new XMLHttpRequest; x.open('GET', name, false); x.overrideMimeType(`text/plain; charset=${charset}`); x.send(); return escape(x.responseText); }; window.testResult = [get('a.bin', 'x-user-defined'), get('a.bin', 'windows-1251'), get('b.txt', 'unknown')]", a_bin=bytes([1, 200, 255]), b_txt="b"),
    "style-of-a-rule": app(BACKGROUND + "document.styleSheets[0].cssRules[0].style.backgroundImage = 'url(a.png)'; window.testResult = await background(box)", "<p id=box>x</p>", "<style>p{}</style>", a_png=png(3)),
    "style-text-put-in-by-other-methods": app(BACKGROUND + "const s = document.querySelector('style'), rule = () => new Text('p{background:url(a.png)}'), seen = []; for (const put of [() => s.insertBefore(rule(), null), () => s.replaceChild(rule(), s.firstChild), () => s.replaceChildren(rule()), () => s.prepend(rule())]) { put(); seen.push(await background(box)); } window.testResult = [...seen, s.textContent.split('p{').length]", "<p id=box>x</p>", "<style></style>", a_png=png(3)),
    "rules-of-a-sprite-stay-in-it": app(PAUSE + "window.testResult = [one.getBBox().width, two.getBBox().width, own.getBBox().width, getComputedStyle(box).display]", "<svg><use id=one href='a.svg#a'/><use id=two href='b.svg#b'/><rect id=own width=1 height=1 /></svg><p id=box class=st1></p>", a_svg=STYLED_SPRITE.format(id="a", css="<![CDATA[ g > .st0 , .other{width:7px} .st1{display:none} ]]>"), b_svg=STYLED_SPRITE.format(id="b", css="@media all{rect{width:9px}}")),
    "image-in-a-sprite": app(PAUSE + "window.testResult = one.getBBox().width", "<svg><use id=one href='icons/a.svg#a'/></svg>", icons__a_svg='<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"><g id="a"><image href="b.png" width="4" height="4"/><image xlink:href="b.png" width="5" height="5"/></g></svg>', icons__b_png=png(3)),
    "sprite-set-by-base-val": app("one.href.baseVal = 's.svg#a';" + PAUSE + "window.testResult = one.getBBox().width", "<svg><use id=one /></svg>", s_svg=SPRITE),
    "custom-element-loads-its-src": app("customElements.define('x-data', class extends HTMLElement { async connectedCallback() { window.testResult = await (await fetch(this.getAttribute('src'))).json(); } })", "<x-data src='data/a.json?v=1'></x-data>", data__a_json="[1]"),
    "scripts-given-to-a-loader": {"index.html": page("<script src=loader.js></script><script>loadjs(['a.js', 'js/b.js'])</script>"), "loader.js": "window['load' + document.currentScript.src.slice(-2)] = urls => urls.forEach(url => { const s = document.createElement('script'); s.async = false; s.src = url; document.head.append(s); })", "a.js": "var a = 1", "js/b.js": "window.testResult = a"},
    "unquoted-image-in-fetched-html": app("box.innerHTML = await (await fetch('p.html')).text(); await box.firstChild.decode(); window.testResult = box.firstChild.naturalWidth", "<p id=box></p>", p_html="<img src=a.png>", a_png=png(3)),
    "rarer-image-attributes": app(f"{PAUSE} window.testResult = i.width", "<input id=i type=image src=a.png><table background=a.png><tr><td>x</table>", a_png=png(12)),
}  # fmt: skip


def same_in_the_sandbox(witness, folder):
    bundle = mcpfold.build(folder)
    expected, got = witness.served(folder), witness.sandboxed(bundle.html)
    assert expected.result is not None
    assert (got.result, got.blocked) == (expected.result, set()), got.errors
    assert blocked(mcpfold.check_html(bundle.html, meta=bundle.meta)) == set()
    bundle.write("again/app.html")
    assert mcpfold.build("again/app.html").html == bundle.html


def test_data_beside_a_script_that_reads_its_own_url_needs_an_include(project, witness):
    code = "const url = import.meta.url; window.testResult = await (await fetch(url.slice(0, url.lastIndexOf('/')) + '/d.json')).json()"
    bundle = project.build({"index.html": module("lib/m.js"), "lib/m.js": code, "lib/d.json": '"kept out"'})
    assert ("kept out" in bundle.html, "--include lib/d.json" in str(bundle.report)) == (False, True)
    assert witness.sandboxed(project.build(include=["lib/d.json"]).html).result == "kept out"


@pytest.mark.parametrize(
    ("base", "name"), [("window.api", "d.json"), ("document.currentScript.src.slice(0, -4)", "credentials.json")]
)
def test_an_unknown_base_is_no_reason_to_embed_any_file(base, name, project):
    files = {"lib/w.js": f"fetch({base} + '{name}')", f"lib/{name}": '"kept out"'}
    assert "kept out" not in project.build({"index.html": page("<script src=lib/w.js></script>"), **files}).html


def test_an_added_script_waits_its_turn_behind_a_remote_one(project, witness):
    code = """
        const log = [], remote = "https://cdn.example.test/";
        for (const url of [remote + "a.js", "one.js", remote + "b.js", "two.js"]) {
          const script = document.createElement("script");
          script.src = url;
          script.async = false;
          script.onload = () => log.push(url) == 4 && (window.testResult = log);
          document.head.append(script);
        }
    """
    csp = {"resourceDomains": ["https://cdn.example.test"]}
    bundle = project.build({"index.html": script(code), "one.js": "1", "two.js": "2"}, meta={"ui": {"csp": csp}})
    assert witness.sandboxed(bundle.html, csp).result == witness.served(project.root).result


def test_data_that_an_attribute_names_is_a_warning_until_it_is_included(project):
    def warnings(**options):
        return [each.rule for each in project.build(**options).report.findings if each.severity == "warning"]

    code = "for (const part of document.querySelectorAll('p')) fetch(part.dataset.part)"
    project.write(app(code, "<p data-part=parts/nav.html data-label=absent.html></p>", parts__nav_html="<nav></nav>"))
    assert (warnings(), warnings(include=["parts/nav.html"])) == (["unserved-url"], [])
    project.write({"main.js": "document.title = 'nothing is fetched'"})
    assert warnings() == []


@pytest.mark.parametrize("name", CASES)
def test_case(name, project, witness):
    same_in_the_sandbox(witness, project.write({f"site/{path}": data for path, data in CASES[name].items()}) / "site")


@pytest.mark.large
@pytest.mark.parametrize("folder", sorted((FIXTURES / "conformance/bundle").iterdir()), ids=lambda folder: folder.name)
def test_conformance_case(folder, witness):
    same_in_the_sandbox(witness, folder)


WORKERS = {
    "classic": app("const w = new Worker('w.js'); w.onmessage = e => window.testResult = e.data", w_js="importScripts('lib.js'); fetch('d.json').then(r => r.json()).then(d => postMessage([lib, d]))", lib_js="var lib = 1", d_json="[2]"),
    "module": app("const w = new Worker(new URL('./w.js', import.meta.url), {type: 'module'}); w.onmessage = e => window.testResult = e.data", w_js="import {n} from './n.js'; postMessage(n)", n_js="export const n = 3"),
    "wasm": app("const {instance} = await WebAssembly.instantiateStreaming(fetch('m.wasm')); window.testResult = typeof instance.exports", m_wasm=b"\0asm\1\0\0\0"),
}  # fmt: skip


@pytest.mark.parametrize("name", WORKERS)
def test_workers_and_wasm_need_hosts_that_allow_them(name, project, witness):
    project.write(WORKERS[name])
    with pytest.raises(mcpfold.CheckFailed) as failure:
        project.build()
    assert blocked(failure.value.report) == {
        ("script-src", "wasm-eval") if name == "wasm" else ("worker-src", "blob")
    } | ({("script-src", "blob")} if name == "classic" else set())
    unchecked = project.build(check=False)
    assert blocked(mcpfold.check_html(unchecked.html, browser=False)) == blocked(failure.value.report)
    bundle = project.build(hosts=["claude", "chatgpt"])
    for host in ("claude", "chatgpt"):
        got = witness.sandboxed(bundle.html, host=host)
        assert (got.result, got.blocked) == (witness.served(project.root).result, set())
