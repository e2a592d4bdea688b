"""A scan that is reused says what a fresh one would."""

import pytest

from mcpfold import api
from mcpfold.options import Options
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.js import reuse, sites
from mcpfold_lint.scan.page import scan_page
from mcpfold_lint.source import Source
from support import module

CODE = "void function () { return 1; };\n" * 1000 + (
    "const get = url => fetch(url); get('https://a.example'); get(p.dataset.api);"
    "document.querySelector('#p > .media').src = 'https://b.example'; p.innerHTML = '<img src=https://c.example>'"
)
PAGE = f"<style>p{{}}</style><p id=p data-api=https://d.example><img class=media></p>text<script>{CODE}</script>"


def found(html):
    loads = scan_page(Document(Source("page", html.encode()))).loads
    return [(load.kind, load.url, load.span.place(), load.spelt_at and load.spelt_at.place()) for load in loads]


@pytest.mark.parametrize(
    ("old", "new", "is_reused"),
    [
        ("p{}", "p {\n color: red\n}", True),
        ("text", "more\ntext", True),
        ("d.example", "e.example", False),
        ("<img class=media>", "<video class=media></video>", False),
        ("<img class=media></p>", "</p><img class=media>", False),
        ("a.example", "f.example", False),
    ],
)
def test_after_an_edit(old, new, is_reused, monkeypatch):
    edited = PAGE.replace(old, new)
    reuse._recent.clear()
    fresh = found(edited)
    reuse._recent.clear()
    assert found(PAGE) != fresh

    scans, scan = [], sites.scan
    monkeypatch.setattr(sites, "scan", lambda *given: scans.append(given) or scan(*given))
    assert found(edited) == fresh
    assert (not scans) == is_reused


def test_a_page_that_is_built_twice_records_the_same_sites(project):
    markup = "p.innerHTML = '<img src=\"' + origin + '/a.png\"><img src=\"' + origin + '/b.png\">'"
    package = f"console.log({list(range(6000))}); const origin = 'https://a.example'; {markup}"
    project.write({"index.html": module("main.ts"), "main.ts": "import 'pkg'", "node_modules/pkg/index.js": package})
    reuse._recent.clear()
    first, second = (api.fold(project.root, Options(cache=False, browser=False)) for _ in range(2))
    assert (len(reuse._recent), '"pkg"' in first.html.splitlines()[-1]) == (1, True)
    assert first == second
