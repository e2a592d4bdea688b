"""Linking keeps what the code means, and ships only the values that it reads."""

import json

import pytest

import mcpfold
from mcpfold.link.service import Service
from support import module, page

SECRET = "PRIVATE-VALUE"


@pytest.fixture
def result(project, witness):
    def shown(files, entry="main.js", **options):
        seen = witness.sandboxed(project.build({"index.html": module(entry), **files}, **options).html)
        assert not seen.errors
        return seen.result

    return shown


@pytest.mark.parametrize(
    "read",
    [
        "import.meta.env.USED",
        "import.meta.env?.USED",
        "import.meta.env['USED']",
        "(({ USED }) => USED)(import.meta.env)",
        "[import.meta.env].map(env => env.USED)[0]",
        "USED",
    ],
)
def test_only_the_defines_that_are_read_are_shipped(read, project, witness):
    code = f"console.log('set UNUSED first', import.meta.env); window.testResult = {read}"
    bundle = project.build({"index.html": module(), "main.js": code}, define={"USED": "a", "UNUSED": SECRET})
    assert witness.sandboxed(bundle.html).result == "a"
    assert SECRET not in bundle.html


def test_a_lazy_import_of_a_package_takes_only_what_it_names(project, witness):
    files = {
        "index.html": module("main.ts"),
        "main.ts": "const n: number = 1;\nconst { draw: show } = await import('lib'); window.testResult = show(n)",
        "node_modules/lib/index.js": "export const draw = n => n + 1; export const big = 'left out'",
    }
    html = project.build(files).html
    assert (witness.sandboxed(html).result, "left out" in html) == (2, False)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("const { it } = await import('lib').then(all => ({ it: all.a })); window.testResult = it", 1),
        ("const { a, ...rest } = await import('lib'); window.testResult = rest.b", 2),
        ("let a, all = ({ a } = await import('lib')); window.testResult = all.b", 2),
        ("window.testResult = `const { a } = await import('lib')`.length", 33),
        ("class A { import(a, b = String(1)) { return a + b } } window.testResult = new A().import('x')", "x1"),
        ("window.testResult = ['import.meta.url', /import(a)/.source]", ["import.meta.url", "import(a)"]),
    ],
)
def test_what_only_looks_like_a_rewritten_import_is_left_alone(code, expected, result):
    assert result({"main.js": code, "node_modules/lib/index.js": "export const a = 1, b = 2"}) == expected


def test_hand_written_modules_keep_every_name(result):
    files = {
        "a.js": "export class Card {}\nexport function draw() {}",
        "b.js": "export class Card { static self = Card }\nexport const draw = () => {}",
        "main.js": "import * as a from './a.js'; import * as b from './b.js';\n"
        "window.testResult = [a.Card, b.Card, a.draw, b.draw].map(({ name }) => name)",
    }
    assert result(files) == ["Card", "Card", "draw", "draw"]


def test_a_minified_library_beside_them_changes_no_name(result):
    library = "export function n(e){return e.name}" + "".join(f"window.p{n}={n};" for n in range(200))
    main = "import{n}from'./lib.js';class Dog{};function n2(){};window.testResult=[Dog,n2].map(n)"
    assert result({"lib.js": library, "main.js": main}) == ["Dog", "n2"]


def test_a_function_can_still_be_turned_into_text(project):
    code = "function work() { function inner() {} return inner.name }\nwindow.text = String(work)"
    assert (
        "function work(){function inner(){}return inner.name}"
        in project.build({"index.html": module(), "main.js": code}).html
    )


def test_a_literal_is_resolved_through_the_import_map(project, witness):
    head = f'<script type="importmap">{json.dumps({"imports": {"key": "./parts/a.txt"}})}</script>'
    code = "window.testResult = [import.meta.resolve('key'), import.meta.resolve('./b')].map(u => new URL(u).pathname)"
    bundle = project.build({"index.html": module("js/main.js", head=head), "js/main.js": code})
    assert witness.sandboxed(bundle.html).result == ["/parts/a.txt", "/js/b"]


@pytest.mark.parametrize(
    "others", ["", "// localStorage.getItem('theme')", "try { localStorage.getItem('theme') } catch {}"]
)
def test_a_place_takes_no_second_link(others, project, monkeypatch):
    builds, build = [], Service.build
    monkeypatch.setattr(Service, "build", lambda *given: builds.append(1) or build(*given))
    main = "import './others';\nconst theme: unknown =\n  localStorage\n    .getItem( 'theme' );\nconsole.log(theme);"
    files = {"index.html": module("main.ts"), "main.ts": main, "others.ts": f"console.log(1);\n{others}"}
    [finding] = project.build(files).report.warnings
    assert (str(finding.place), finding.place.marked, len(builds)) == ("main.ts:3:3", "localStorage", 1)


@pytest.mark.parametrize(
    ("code", "place"),
    [
        ("f(1);\nfunction a() {\n  if (b) {}\n", (2, 14)),
        ("g([1, 2],\n", (1, 2)),
        ("function a() {\n  b();\nexport const c = [1];", (1, 14)),
    ],
)
def test_an_unclosed_bracket_is_reported_as_such(code, place, project):
    with pytest.raises(mcpfold.InputError, match="is never closed") as caught:
        project.build({"index.html": module(), "main.js": code})
    assert (caught.value.place.line, caught.value.place.column) == place


def test_an_inline_module_and_a_file_share_their_modules(project, witness):
    html = page(
        "<script type=module>import { all } from './a.js'; all.push(1)</script><script type=module src=b.js></script>"
    )
    files = {
        "index.html": html,
        "a.js": "export const all = []",
        "b.js": "import { all } from './a.js'; window.testResult = all",
    }
    assert witness.sandboxed(project.build(files).html).result == [1]


def test_vendored_code_is_named_by_its_url_in_findings_and_not_in_the_page(project, cdn):
    url = f"{cdn.origin}/lib.js?key={SECRET}"
    cdn.routes[f"/lib.js?key={SECRET}"] = "const breaks = '\u2028';\nexport const get = url => fetch(url + breaks)"
    code = f"import('{url}').then(console.log)"
    bundle = project.build({"index.html": module(), "main.js": code}, vendor=True, browser=False)
    [finding] = bundle.report.findings
    assert (finding.path.partition("?")[0], finding.line) == (f"{cdn.origin}/lib.js", 2)
    assert SECRET not in bundle.html
