"""The tags of a folded page read back as they were written, and can be switched as on a web server."""

import json
import re

import pytest

import mcpfold
from support import module, page, png, rules, script
from test_fold_behaviour import BACKGROUND, PAUSE, WIDTH, app, same_in_the_sandbox

PATH = "const path = url => new URL(url).pathname + new URL(url).search;"
MARGIN = "const margin = (e = document.body) => getComputedStyle(e).marginTop;"
LOADED = "const loaded = e => new Promise(go => e.onload = e.onerror = event => go(event.type));"
REMOTE = "<script src=https://cdn.example.test/lib.js></script>"
SHEETS = {"a_css": "body,b{margin:1px}", "b_css": "body,b{margin:2px}"}

CASES = {
    "images": app(PATH + "await one.decode(); window.testResult = [path(one.src), path(one.currentSrc), one.getAttribute('src'), two.srcset, two.hasAttribute('src'), document.querySelector('img[src$=\"a.png?v=2\"]').id, one.matches('[src^=data]')]", "<img id=one src='./a.png?v=2'><img id=two srcset='a.png 1x, b.png 2x'>", a_png=png(3), b_png=png(4)),
    "chosen-source": app(PATH + "await Promise.all([one.decode(), two.decode()]); window.testResult = [one, two].map(image => path(image.currentSrc))", "<picture><source srcset=b.png><img id=one src=a.png></picture><img id=two srcset='a.png 1x'>", a_png=png(3), b_png=png(4)),
    "destructured-source": app(PATH + "const { src, id } = one; window.testResult = [path(src), id]", "<img id=one src=a.png>", a_png=png(3)),
    "shared-image": app("await two.decode(); window.testResult = [one.getAttribute('src'), two.getAttribute('src'), two.naturalWidth]", "<img id=one src=a.png><img id=two src=./a.png>", a_png=png(60, 60)),
    "url-that-was-read-is-used-again": app(BACKGROUND + "const url = one.src; one.removeAttribute('src'); box.style.backgroundImage = `url(${url})`; const copy = new Image; copy.srcset = two.srcset; await copy.decode(); window.testResult = [one.src, await width(url), await background(box), (await (await fetch(url)).blob()).size, copy.naturalWidth]", "<img id=one src=a.png><img id=two srcset='b.png 1x'><p id=box>x</p>", a_png=png(3), b_png=png(4)),
    "image-set-to-another-url": app("const seen = [one.getAttribute('src')]; one.src = 'data:,'; window.testResult = [...seen, one.src]", "<img id=one src=a.png>", a_png=png(3)),
    "image-in-markup": app("box.innerHTML = '<img src=\"a.png\">'; const copy = box.firstChild.cloneNode(); await copy.decode(); window.testResult = [copy.getAttribute('src'), copy.naturalWidth]", "<p id=box></p>", a_png=png(3)),
    "dom-parser": app(MARGIN + LOADED + "const made = new DOMParser().parseFromString('<img src=\"a.png\"><link rel=\"stylesheet\" href=\"a.css\">', 'text/html'); const [image, link] = made.body.children; document.body.append(image, link); await loaded(link); await image.decode(); window.testResult = [image.getAttribute('src'), image.naturalWidth, link.getAttribute('href'), margin()]", a_png=png(3), **SHEETS),
    "script-by-id": {"index.html": page("<script id=lib src='js/a.js?key=1' async></script>"), "js/a.js": PATH + "window.testResult = [path(lib.src), lib.getAttribute('src'), document.querySelectorAll('script[async][src]').length]"},
    "script-is-added-again": {"index.html": page("<script src=a.js></script><script>const s = document.createElement('script'); s.src = document.querySelector('script[src]').src; s.onload = () => window.testResult = runs; s.onerror = () => fetch('b.js'); document.head.append(s); if (window.never) document.createElement('script').src = 'b.js'</script>"), "a.js": "var runs = (runs ?? 0) + 1", "b.js": ""},
    "link-is-a-link": app(PATH + "const link = document.querySelector('link[href=\"a.css\"]'); window.testResult = [link instanceof HTMLLinkElement, link.rel, path(link.href), link.sheet.cssRules.length, path(document.styleSheets[0].href), link.sheet.ownerNode === link, link.nextElementSibling.localName]", head="<link rel=stylesheet href=a.css><title>t</title>", **SHEETS),
    "link-is-removed": app(MARGIN + "const seen = [margin()]; two.remove(); seen.push(margin()); one.media = 'print'; window.testResult = [...seen, margin()]", head="<link id=one rel=stylesheet href=a.css><link id=two rel=stylesheet href=b.css>", **SHEETS),
    "links-are-copied-to-a-shadow-root": app(MARGIN + LOADED + "const root = box.attachShadow({mode: 'open'}); root.innerHTML = '<b></b>'; await loaded(root.appendChild(document.querySelector('[rel=stylesheet]').cloneNode())); window.testResult = margin(root.firstChild)", "<p id=box></p>", "<link rel=stylesheet href=a.css>", **SHEETS),
    "dom-parser-with-a-fetched-page": app("const image = new DOMParser().parseFromString(await (await fetch('p.html')).text(), 'text/html').images[0]; document.body.append(image); await image.decode(); window.testResult = [image.naturalWidth, image.getAttribute('src')]", p_html='<img src="a.png">', a_png=png(3)),
    "link-is-replaced": app(MARGIN + LOADED + "const link = one.cloneNode(); link.href = 'b.css'; one.replaceWith(link); window.testResult = [await loaded(link), margin()]", head="<link id=one rel=stylesheet href=a.css>", **SHEETS),
    "link-is-switched-and-loads": app(MARGIN + LOADED + PAUSE + "one.href = 'b.css'; window.testResult = [await loaded(one), margin(), one.getAttribute('href')]", head="<link id=one rel=stylesheet href=a.css>", **SHEETS),
    "disabled-by-attribute": app(MARGIN + LOADED + "const seen = [two.disabled, margin()]; two.removeAttribute('disabled'); await loaded(two); window.testResult = [...seen, margin()]", head="<link rel=stylesheet href=a.css><link id=two rel=stylesheet href=b.css disabled>", **SHEETS),
    "print-trick-with-links": app(MARGIN + PAUSE + "window.testResult = [margin(), document.querySelector('link').media]", head="<link rel=stylesheet href=a.css media=print onload=\"this.media='all'\">", **SHEETS),
    "preload-trick-with-links": app(MARGIN + PAUSE + "window.testResult = [margin(), document.querySelector('link').rel]", head="<link rel=preload as=style href=a.css onload=\"this.onload=null;this.rel='stylesheet'\">", **SHEETS),
    "link-in-a-template-from-script": app(MARGIN + "const t = document.createElement('template'); t.innerHTML = '<link rel=\"stylesheet\" href=\"b.css\"><b></b>'; const root = box.attachShadow({mode: 'open'}); root.append(t.content.cloneNode(true));" + PAUSE + "window.testResult = [margin(root.firstChild.nextSibling), margin()]", "<p id=box></p>", **SHEETS),
    "rule-that-tests-a-source": app(MARGIN + "window.testResult = [margin(one), margin(two)]", "<img id=one src=a.png><img id=two class=b src='a.png#wide'>", "<style>@media all{img[src$='.png'],[src*=wide]{margin:3px}} .b{margin:4px}</style>", a_png=png(3)),
    "icon": app("window.testResult = document.querySelector('link[rel=icon]').getAttribute('href')", head="<link rel=icon href=a.png>", a_png=png(3)),
    "head-request": app("const head = await fetch('d.json', {method: 'HEAD'}); window.testResult = [head.status, (await fetch(box.title, {method: 'HEAD'})).status, (await fetch(box.id, {method: 'HEAD'})).status]", "<p id=box title='/'></p>", d_json="1"),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_case(name, project, witness):
    same_in_the_sandbox(witness, project.write({f"site/{path}": data for path, data in CASES[name].items()}) / "site")


@pytest.mark.parametrize("attach", ["", "document.body.append(link);"])
def test_an_image_that_was_read_can_be_downloaded(attach, project, browser):
    code = f"const link = document.createElement('a'); link.href = one.src; link.download = ''; {attach} link.click()"
    project.build(app(code, "<img id=one src=a.png>", a_png=png(3))).write("out.html")
    with browser.new_page() as tab, tab.expect_download() as started:
        tab.goto((project / "out.html").as_uri())
        download = started.value
        assert (download.suggested_filename, download.path().read_bytes()) == ("a.png", png(3))


DOWNLOADS = {
    "plain": "<a href=a.pdf download>x</a>",
    "in a new tab": "<a href='./a.pdf?v=2' download target=_blank>x</a>",
    "from markup": "<p id=p></p><script>p.innerHTML = '<a href=\"' + p.title + 'a.pdf\" download>x</a>'</script>",
    "from script": "<a>x</a><script>const a = document.body.firstChild; a.href = a.title + 'a.pdf'; a.download = ''</script>",
}


@pytest.mark.parametrize("name", DOWNLOADS)
def test_a_link_downloads_an_included_file(name, project, browser):
    files = {"index.html": page(DOWNLOADS[name]), "a.pdf": b"%PDF\xff"}
    bundle = project.build(files, include="a.pdf", hosts="vscode")
    bundle.write("out.html")
    assert rules(bundle.report) == rules(mcpfold.check("out.html", hosts="vscode")) == []
    with browser.new_page() as tab, tab.expect_download(timeout=5000) as started:
        tab.goto((project / "out.html").as_uri())
        tab.click("a")
        assert (started.value.suggested_filename, started.value.path().read_bytes()) == ("a.pdf", files["a.pdf"])


def test_a_download_link_is_judged_by_its_file_and_its_host(project, chromium_path):
    project.write({"index.html": page(DOWNLOADS["plain"]), "a.pdf": "%PDF"})
    (finding,) = project.build(hosts="vscode").report.warnings
    assert (finding.rule, "--include" in finding.fix) == ("view-exit", True)
    bundle = project.build(include="a.pdf")
    assert rules(bundle.report) == ["blocked-link"]
    bundle.write("out.html")
    for host, errors in (("vscode", []), ("spec", ["blocked-download"])):
        assert [error.rule for error in mcpfold.verify("out.html", hosts=host, click="a").errors] == errors


def parts_of(bundle):
    found = re.search(r"data-mcpfold='([^']*)'", bundle.html)
    return set(json.loads(found[1])["helpers"]) - {"core"} if found else set()


@pytest.mark.parametrize(
    ("files", "parts"),
    [
        ({"index.html": module(body="<img src=a.png>", head="<link rel=stylesheet href=a.css>")}, set()),
        ({"index.html": page("<a href=#top>top</a>")}, {"navigation"}),
        ({"index.html": script("console.log(location.search)")}, {"navigation", "history", "location"}),
        ({"index.html": page(f"{REMOTE}<script>Lib.draw()</script>")}, set()),
        ({"index.html": page(f"{REMOTE}<script>Lib.createRouter()</script>")}, {"navigation", "history"}),
        ({"index.html": page("<script src=own.js></script>")}, {"tags"}),
        ({"index.html": script("fetch('d.json')")}, {"files", "fetch"}),
        ({"index.html": script(WIDTH + "width('a.png')")}, {"files", "tags", "elements"}),
    ],
)
def test_a_page_pays_only_for_the_parts_that_it_uses(files, parts, project):
    common = {"main.js": "document.title = 1", "own.js": "document.title = document.currentScript.src", "d.json": "1"}
    bundle = project.build({**common, "a.png": png(3), "a.css": "p{}", **files}, check=False)
    assert parts_of(bundle) == parts
    assert ("data-mcpfold-src=" in bundle.html) == (parts == {"tags"})
