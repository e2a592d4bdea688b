"""Building from source, what gets embedded, and what never does."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcpfold
from mcpfold_lint.scan.document import Document
from support import FIXTURES, FONT, blocked, module, page, png, posix_only, script

A = "https://a.example"
SECRETS = dict.fromkeys(("server.js", ".env", "main.js.map", "key.pem", "notes.json", "my-Settings.json", "config.js", "js/server.js", "data/.env", "data/credentials.json", "data/dump.sqlite"), "var hunter2")  # fmt: skip


def embedded(bundle):
    return [file.path for file in bundle.embedded]


@pytest.mark.parametrize("name", ["dice", "books", "dashboard", "card", "sortable"])
def test_each_fixture_passes_as_declared_and_not_otherwise(name):
    assert mcpfold.build(FIXTURES / name, strict=True).report.ok
    undeclared = mcpfold.check_html(mcpfold.build(FIXTURES / name, check=False).html)
    assert undeclared.ok is (name == "sortable")


def test_the_demo_works_in_the_sandbox(witness):
    bundle = mcpfold.build(FIXTURES / "dashboard")
    assert witness.sandboxed(bundle.html, bundle.meta["ui"]["csp"]).result == [24, 58, 82, 66, 32, 14]


def test_build_writes_the_page_and_its_metadata(project):
    result = project.run("build", FIXTURES / "books", "-o", "dist/app.html", "--verbose")
    meta = json.loads((project / "dist/app.meta.json").read_text())
    assert meta["openai/widgetCSP"] == {"connect_domains": ["https://api.books.example"], "resource_domains": ["https://*.covers.books.example"]}  # fmt: skip
    assert "search.js  (<script> in" in result.stderr
    assert result.stderr.splitlines()[-1].startswith("built dist/app.html: ")
    assert project.run("build", FIXTURES / "books").stdout == (project / "dist/app.html").read_text()


def test_a_failing_build_writes_nothing_and_points_at_the_source(project):
    code = "interface Row { id: number }\n\nconst BASE: string = 'https://' + 'a.example';\nexport const é = () =>\n  fetch(`${BASE}/rows`);"
    project.write({"index.html": module("src/main.ts"), "src/main.ts": "import {é} from './api'; import './a.css'; é()", "src/api.ts": code, "src/a.css": "p {}\nbody { background: url(https://b.example/x) }"})  # fmt: skip
    findings = project.findings("build", "index.html", "-o", "out/app.html")
    assert {(f["path"], f["line"], f["column"]) for f in findings} == {("src/api.ts", 5, 9), ("src/a.css", 2, 20)}
    assert not (project / "out").exists()
    assert blocked(mcpfold.check_html(project.build(check=False).html)) == {
        (f["directive"], f["blocked"]) for f in findings
    }


@pytest.mark.parametrize(
    "others",
    [
        "",
        "// localStorage.getItem('theme')",
        "export function unused() { return localStorage.getItem(`theme`) }",
        "try { window.old = localStorage.getItem('theme') } catch {}",
    ],
    ids=["alone", "in a comment", "shaken out", "guarded"],
)
def test_a_place_is_right_when_its_text_stands_twice(others, project):
    main = "import './others';\nconst theme: unknown =\n  localStorage\n    .getItem( 'theme' );\nconsole.log(theme);"
    [finding] = project.build(
        {"index.html": module("main.ts"), "main.ts": main, "others.ts": f"console.log(1);\n{others}"}
    ).report.warnings
    assert (str(finding.place), finding.place.marked) == ("main.ts:3:3", "localStorage")


def test_a_vite_style_project_builds_from_source(project, packages, witness):
    for name in ("react", "react-dom", "scheduler"):
        shutil.copytree(packages / name, project / "node_modules" / name)
    code = """
      import { createRoot } from "react-dom/client";
      import { flushSync } from "react-dom";
      import { Badge } from "@/badge";
      import { twice } from "/src/twice.tsx";
      import one from "./a/look.module.css";
      import two from "./b/look.module.css";
      import logo from "./logo.png";
      import inlined from "./logo.png?inline";
      import rows from "./rows.csv?url";
      import note from "./note.txt?raw";
      import sheet from "./late.css?inline";
      import { asset } from "kit";
      const lazy = () => import("./lazy");
      import "./main.css";
      flushSync(() => createRoot(root).render(<><Badge className={one.box} src={logo} /><Badge className={two.box} src="/public.png" /><Badge src={asset} /></>));
      await lazy();
      const { version } = await import("react");
      await Promise.all([...document.images].map((image) => image.decode()));
      await document.fonts.load("10px F", "A");
      window.testResult = [
        [...document.images].map((image) => [image.naturalWidth, getComputedStyle(image).marginTop]),
        await (await fetch(rows)).text(), note, sheet.includes("4px"), inlined.slice(0, 14), typeof twice, version,
        getComputedStyle(root).paddingTop, document.fonts.size, document.title,
        import.meta.env.PROD, import.meta.env.VITE_API, import.meta.env.VITE_ABSENT ?? null, LIMIT,
      ];
    """
    files = {
        "app/index.html": module("/src/main.tsx", "<div id=root></div>", "<title>%VITE_API%</title><link rel=stylesheet href=src/page.css>"),
        "app/tsconfig.json": {"files": [], "references": [{"path": "./tsconfig.app.json"}]},
        "app/tsconfig.app.json": {"compilerOptions": {"jsx": "react-jsx", "paths": {"@/*": ["./src/parts/*"]}}},
        "app/src/main.tsx": code,
        "app/src/twice.tsx": "import { Badge } from '@/badge'; export const twice = () => <Badge />",
        "app/src/parts/badge.tsx": "/*! badge licence */ export const Badge = (aVeryLongName: object) => <img {...aVeryLongName} />",
        "app/src/lazy.ts": "import './late.css'",
        "app/src/late.css": "#root { padding: 4px }",
        "app/src/main.css": "#root { padding: 3px }",
        "app/src/page.css": "@import 'kit/fonts.css';",
        "app/src/a/look.module.css": ".box { margin: 1px }",
        "app/src/b/look.module.css": ".box { margin: 2px }",
        "app/src/logo.png": png(3),
        "app/src/rows.csv": "1,2",
        "app/src/note.txt": "</script>",
        "app/public/public.png": png(4),
        "node_modules/kit/package.json": {"name": "kit"},
        "node_modules/kit/index.js": "export const asset = new URL('./kit.png', import.meta.url).href",
        "node_modules/kit/kit.png": png(5),
        "node_modules/kit/fonts.css": "@font-face { font-family: F; src: url(f.woff2) }",
        "node_modules/kit/f.woff2": FONT,
    }  # fmt: skip
    bundle = project.build(files, "app", define={"VITE_API": "<a>", "LIMIT": 7})
    outcome = witness.sandboxed(bundle.html)
    images = [[3, "1px"], [4, "2px"], [5, "0px"]]
    assert outcome.result == [images, "1,2", "</script>", True, "data:image/png", "function", "19.3.1", "4px", 1, "<a>", True, "<a>", None, 7], outcome  # fmt: skip
    assert outcome.blocked == set()
    assert "badge licence" in bundle.html
    assert "aVeryLongName" not in bundle.html
    assert project.root.name not in bundle.html


def test_a_universal_script_can_still_be_imported_by_name(project, witness):
    files = {
        "main.js": "import lib from './u.js'; window.testResult = lib",
        "u.js": "if (typeof module === 'object') module.exports = 5",
    }
    assert witness.sandboxed(project.build({"index.html": module(), **files}).html).result == 5


def test_babel_scripts_are_compiled_and_the_compiler_is_dropped(project, witness):
    scripts = """<script src="https://cdn.example/@babel/standalone/babel.min.js"></script>
      <script>React = {createElement: (tag, props, child) => [tag, child]}</script>
      <script type="text/babel">const {createElement} = React; const one = <b>1</b>;</script>
      <script type="text/babel" src="two.jsx"></script>
      <script type="text/babel" data-presets="typescript">const last: string = end.id; window.testResult = [one, two, last]</script><p id=end></p>"""
    bundle = project.build(
        {"index.html": page(scripts), "two.jsx": "const {createElement} = React; const two = <i>2</i>;"}
    )
    assert witness.sandboxed(bundle.html).result == [["b", "1"], ["i", "2"], "end"]
    with pytest.raises(mcpfold.InputError, match=r"two\.jsx:2:"):
        project.build({"two.jsx": "\nconst x = <b>;"})


@pytest.mark.parametrize(
    "files",
    [
        {"main.js": "import './App.vue'", "App.vue": "<template/>"},
        {"index.html": module("App.svelte"), "App.svelte": "<p/>"},
        {"main.js": "import './a.css'", "a.css": '@import "tailwindcss";'},
        {"main.js": "import.meta.glob('./*.js')"},
    ],
)
def test_what_needs_another_compiler_says_to_fold_the_output(files, project):
    with pytest.raises(mcpfold.InputError, match="fold the output"):
        project.build({"index.html": module(), **files})


def test_remote_imports_keep_their_place_in_the_cascade(project):
    files = {"a.css": f"@import 'b.css'; @import '{A}/c.css' screen; p{{top:0}}", "b.css": "p{top:1px}"}
    html = project.build(
        {"index.html": page(head="<link rel=stylesheet href=a.css>"), **files}, meta={"resourceDomains": [A]}
    ).html
    assert f'p{{top:1px}} </style><style>@import url("{A}/c.css") screen; p{{top:0}}' in html


@pytest.mark.parametrize(
    "code",
    [
        "document.title = ['server.js', '.env', 'notes.json', 'key.pem', 'config.js', './server.js']",
        "show({path: 'notes.json'}, 'my-Settings.json'); download('notes.json'); setText('notes.json')",
        "import(`./${location.hash}.js`); import('./' + location.hash); import(location.hash)",
        "fetch(`${location.hash}.json`); fetch(`./${location.hash}`); fetch('.env'); fetch('/' + location.hash)",
        "fetch(`data/${location.hash}`); import(`./js/${location.hash}.js`)",
        "document.head.append(Object.assign(document.createElement('script'), {src: location.hash + '.js'}))",
        "(self.webpackChunk = self.webpackChunk || []).push('server', 'config')",
        "1\n//# sourceMappingURL=main.js.map\n",
    ],
)
def test_nothing_private_gets_in_by_a_guess(code, project):
    assert "hunter2" not in project.build({"index.html": module(), "main.js": code, **SECRETS}, check=False).html


@pytest.mark.parametrize("folder", ["", "lib/"])
def test_a_computed_require_is_refused(folder, project):
    with pytest.raises(mcpfold.InputError, match="could be any file"):
        project.build(
            {
                "index.html": module(),
                "main.js": f"require(`./{folder}${{location.hash}}.js`)",
                f"{folder}server.js": "var hunter2",
            }
        )


def test_webpack_chunks_are_recognised_and_stale_ones_are_not(project):
    loader = "self.webpackChunkapp = []; load(id => 'js/' + id + '.' + {7: 'a1b2'}[id] + '.js')"
    chunk = "(self.webpackChunkapp = self.webpackChunkapp || []).push([[7], {}])"
    files = {"index.html": page("<script src=main.js></script>"), "main.js": loader, "js/7.a1b2.js": chunk, "js/7.0ld0.js": chunk, "7.js": "var hunter2"}  # fmt: skip
    assert embedded(project.build(files)) == ["js/7.a1b2.js", "main.js"]


def test_include_embeds_what_cannot_be_found(project, witness):
    code = "window.testResult = await (await fetch(atob('ZGF0YS9hL2IuanNvbg=='))).json()"
    bundle = project.build(
        {"index.html": module(), "main.js": code, "data/a/b.json": "[1]", "data/.env": "hunter2"}, include="data/**"
    )
    assert witness.sandboxed(bundle.html).result == [1]
    assert "hunter2" not in bundle.html
    for pattern in ("*.csv", "../*"):
        with pytest.raises(mcpfold.InputError, match="--include"):
            project.build(include=pattern)


def test_references_stay_inside_the_root(project):
    project.write({"ui/index.html": page("<img src='../a.png'>"), "a.png": png(1)})
    with pytest.raises(mcpfold.InputError, match="set --root"):
        project.build(entry="ui")
    assert embedded(project.build(entry="ui", root=".")) == ["a.png"]
    for files in ({"ui/index.html": page("<img src='..%2Fa.png'>")}, {"ui/index.html": module(), "ui/main.js": "import './a.css'", "ui/a.css": "p{mask:url(../a.png)}"}):  # fmt: skip
        with pytest.raises(mcpfold.InputError, match="outside the root"):
            project.build(files, "ui")


@posix_only
def test_a_link_does_not_lead_out_of_the_root(project):
    project.write({"ui/index.html": page("<img src=a.png>"), "private/a.png": "hunter2"})
    (project / "ui/a.png").symlink_to(project / "private/a.png")
    (project / "ui/img").symlink_to(project / "private")
    with pytest.raises(mcpfold.InputError, match="outside the root"):
        project.build(entry="ui")
    assert (
        embedded(project.build({"ui/index.html": script("fetch('a.png'); fetch(`img/${x}.png`)")}, "ui", check=False))
        == []
    )


def test_the_same_input_gives_the_same_bytes_from_any_folder(project, monkeypatch):
    monkeypatch.setenv("VITE_SECRET", "hunter2")
    files = {"ui/index.html": module("main.ts"), "ui/main.ts": "import a from '../shared/a'; import p from '../shared/p.png'; console.log(a, p, import.meta.url, import.meta.env)", "shared/a.ts": "export default import.meta.url", "shared/p.png": png(2), "ui/.env": "VITE_SECRET=hunter2"}  # fmt: skip
    one, two = (
        project.build({f"{top}/{name}": data for name, data in files.items()}, f"{top}/ui").html
        for top in ("one", "deep/two")
    )
    assert one == two
    assert "hunter2" not in one


def test_a_page_that_needs_no_helper_gets_none(project):
    files = {
        "a.css": "p{background:url(a.png)}",
        "a.png": png(2),
        "b.png": png(3),
        "main.js": "import b from './b.png'; i.src = b",
    }
    html = project.build(
        {"index.html": module(body="<img id=i src=a.png>", head="<link rel=stylesheet href=a.css>"), **files}
    ).html
    assert html.count("<script") == 1


def test_a_handler_in_a_long_string_of_a_large_script_gets_the_history_helper(project, witness):
    markup = f"<p title={'x' * 30_000}></p><button onclick=\"history.pushState(1, '', '#a')\"></button>"
    code = (
        f"document.body.innerHTML = `{markup}`; document.querySelector('button').click(); testResult = [location.hash];"
    )
    assert witness.sandboxed(project.build({"index.html": script(code)}).html).result == ["#a"]


def test_each_file_is_embedded_once_in_its_best_form(project):
    css = "p{background:url(a.png)} b{background:url(a.png),url(a.svg)} @font-face{font-family:F;src:url(f.ttf),url(f.woff2)}"
    svg = "<svg xmlns='http://www.w3.org/2000/svg'>" + "<g/>" * 50 + "</svg>"
    files = {"a.png": png(100, 100), "a.svg": svg, "f.woff2": FONT, "f.ttf": b"x" * 9999}
    bundle = project.build(
        {
            "index.html": page("<img src=a.png><script>new Image().src = 'a.png'</script>", f"<style>{css}</style>"),
            **files,
        }
    )
    assert embedded(bundle) == ["a.png", "a.svg", "f.woff2"]
    assert bundle.html.count("iVBORw0KGgo") == 1
    assert svg in bundle.html


def test_the_output_starts_with_a_real_head(project):
    html = project.build({"index.html": "<!doctype html><!-- <head> --><header>x</header>"}).html
    assert html[html.lower().index("<head") :].startswith("<head><header>")


def test_an_integrity_mismatch_is_refused(project):
    with pytest.raises(mcpfold.InputError, match="does not match its integrity"):
        project.build({"index.html": page("<script src=a.js integrity=sha256-AAAA></script>"), "a.js": "1"})


PIECES = ["<p>", "</p>", "<b class=a>", "</b>", "<table>", "<td>", "<pre>\n\n", "<textarea>\n<img src=a.png></textarea>", "<svg><a/>", "</svg>", "<!-- <img src=a.png> -->", "&amp;é<", "<template>", "</template>", "<select>", "<img src=a.png alt='\"<b>'>", "<IMG SRC=a.png>", "<i style='mask:url(a.png)'>", "<noscript><img src=a.png></noscript>", "<title>", "</title>", "<body id=b>", "\r\n"]  # fmt: skip


def structure(html):
    document = Document.decode("page", html.encode())
    for element in document.elements:
        for name in {"src", "style"} & element.attributes.keys():
            element.node.attrs[name] = ""
    return document.tree.html


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip))
def test_folding_keeps_the_dom_and_folding_twice_changes_nothing(project, html):
    once = project.build({"index.html": html, "a.png": png(1)}, cache=False).html
    assert structure(once) == structure(html)
    assert project.build({"index.html": once}, cache=False).html == once


def test_the_stylesheets_of_a_webpack_module_build_are_recognised(project):
    loader = "r.f.miniCss = id => link(id + '.css'); window.chunks = {7: () => import('./7.mjs')}"
    files = {
        "index.html": module(),
        "main.js": loader,
        "7.mjs": "export const __webpack_esm_ids__ = [7]",
        "7.css": "p{}",
        "other.css": "p{}",
    }
    assert embedded(project.build(files)) == ["7.css", "7.mjs", "main.js"]


def test_an_inline_script_cut_short_is_explained(project):
    with pytest.raises(mcpfold.CheckFailed, match="ends the script early"):
        project.build({"index.html": script("x = '</script>';")})


def test_a_minified_bundle_that_imports_nothing_is_not_linked_again(project):
    code = "const keptName='import it';" + "console.log(keptName);" * 50
    assert code in project.build({"index.html": module(), "main.js": code}).html


def test_a_finding_deep_in_a_linked_template_has_its_own_line(project):
    filler = "  <p>a line of the card's markup</p>\n" * 9
    images = ("https://a.example/1.png", "https://b.example/${name}.png", "https://c.example/1.png")
    markup = "".join(f'{filler}<img src="{url}">\n${{name}}\n' for url in images)
    with pytest.raises(mcpfold.CheckFailed) as failure:
        project.build({"index.html": module("main.ts"), "main.ts": f"const name = location.hash;\ndocument.body.innerHTML = `\n{markup}`"})  # fmt: skip
    assert [(finding.line, finding.column) for finding in failure.value.report.errors] == [(12, 11), (23, 11), (34, 11)]
