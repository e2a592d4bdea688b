"""Linked modules and their stylesheets take effect when they would have on a web server."""

from support import module

REMOTE = "https://cdn.example/lib.js"
META = {"ui": {"csp": {"resourceDomains": ["https://cdn.example"]}}}
LOOK = "const look = () => (({ color, top }) => [color, top])(getComputedStyle(out));"


def test_lazy_css_applies_when_its_module_loads(project, witness):
    files = {
        "index.html": module(body="<p id=out>text</p>"),
        "main.js": f"""import './main.css'; {LOOK} const seen = [look()];
            await import('./b.js'); seen.push(look()); await import('./a.js'); window.testResult = [...seen, look()]""",
        "main.css": "p { top: 1px }",
        # esbuild would drop the earlier of two equal rules if they were in one output.
        "a.css": "p { top: 1px } p { color: red }",
        "b.css": "p { color: blue }",
        "a.js": "import './a.css'",
        "b.js": "import './b.css'; import './main.css'",
    }
    seen = witness.sandboxed(project.build(files).html).result
    assert seen == [["rgb(0, 0, 0)", "1px"], ["rgb(0, 0, 255)", "1px"], ["rgb(255, 0, 0)", "1px"]]


def test_a_remote_import_keeps_its_place(project, witness, cdn):
    cdn.routes["/lib.js"] = "log.push('remote'); export default 1; export const two = 2"
    files = {
        "index.html": module(body="<script>log = []</script>"),
        "main.js": f"""import {{ first }} from './a.js'; import one, {{ two as b }} from '{cdn.origin}/lib.js';
            import './b.js'; log.push('main');
            document.addEventListener('DOMContentLoaded', () => window.testResult = [...log, first, one, b])""",
        "a.js": "log.push('a'); export const first = 0",
        "b.js": f"import * as all from '{cdn.origin}/lib.js'; log.push(all.two)",
    }
    bundle = project.build(files, meta={"ui": {"csp": {"resourceDomains": [cdn.origin]}}})
    with witness.browser.new_context() as context:
        tab = context.new_page()
        cdn.routes["/built.html"] = bundle.html
        tab.goto(f"{cdn.origin}/built.html")
        assert tab.evaluate("window.testResult") == ["a", "remote", 2, "main", 0, 1, 2]


def test_a_remote_import_that_overtakes_nothing_stays_in_its_script(project):
    files = {"index.html": module(), "main.js": f"import {{ f }} from './a.js'; import x from '{REMOTE}'; f(x)"}
    bundle = project.build(files | {"a.js": "export function f(x) { console.log(x) }"}, meta=META, strict=True)
    assert bundle.html.count("<script") == 1


def test_a_lazy_modules_remote_import_is_named(project):
    files = {"index.html": module(), "main.js": "onclick = () => import('./a.js')", "a.js": f"\nimport '{REMOTE}'"}
    [finding] = project.build(files, meta=META).report.warnings
    assert (finding.path, finding.line, "import()" in finding.fix) == ("a.js", 2, True)


def test_an_await_that_holds_up_a_sibling_is_named(project):
    files = {"index.html": module(), "a.js": "\nawait fetch('data:,')", "b.js": "console.log(1)"}
    [finding] = project.build(files | {"main.js": "import './a.js'; import './b.js'"}).report.warnings
    assert (finding.path, finding.line, "b.js" in finding.message) == ("a.js", 2, True)
    assert project.build({"main.js": "import './b.js'; import './a.js'"}, strict=True).report.ok
