"""Who decides a finding: the scanner in the app's own code, and a run of the page in a dependency's."""

import json
import subprocess
import sys

import pytest
from mcp.server import MCPServer

import mcpfold
from mcpfold.link.service import PROGRAM
from mcpfold_lint.owners import APP, UNKNOWN, owner_of, package_of
from mcpfold_lint.source import Source
from support import blocked, check, module, page, posix_only, rules, script

A = "https://a.example"
CHARTS = {
    "node_modules/charts/package.json": {"name": "charts", "version": "1.0.0", "type": "module", "main": "index.js"},
    "node_modules/charts/index.js": f"""export function draw(options) {{
  if (options.threads) new Worker(URL.createObjectURL(new Blob([options.threads])));
  if (options.maps) fetch("{A}/world.json").catch(() => {{}});
  if (options.data) fetch(options.data).catch(() => {{}});
  document.body.append(options.formula ? new Function("return " + options.formula)() : options.value);
}}""",
}
BRIDGE = """
const post = message => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
addEventListener("message", ({ data }) => {
  if (data.id === 1) post({ method: "ui/notifications/initialized" });
  else if (data.method === "ui/notifications/tool-result") draw(data.params.structuredContent);
});
post({ id: 1, method: "ui/initialize",
  params: { protocolVersion: "2026-01-26", appInfo: { name: "a", version: "1" }, appCapabilities: {} } });
"""
MINIFIED = "".join(f"function f{n}(a,b){{var c=a+b;return c*{n}}}" for n in range(100))


def drawing(**options):
    """The options are hidden from the scanner, as those of a tool result are."""
    return f"draw(JSON.parse(decodeURI({json.dumps(json.dumps(options).replace('{', '%7B'))})));"


@pytest.fixture
def app(project, chromium_path):
    def build(code, files=None, body="", **options):
        sources = {**CHARTS, "index.html": module(body=body), "main.js": f'import {{ draw }} from "charts";\n{code}'}
        try:
            return project.build(sources | (files or {}), **options)
        except mcpfold.CheckFailed as failure:
            return failure

    return build


@pytest.fixture
def counted(project, chromium_path):
    """A browser that notes each of its starts."""
    project.write(
        {"browser.sh": f'#!/bin/sh\necho >> "{project / "starts"}"\nexec "{chromium_path}" "$@"\n', "starts": ""}
    )
    (project / "browser.sh").chmod(0o755)
    return str(project / "browser.sh"), lambda: len((project / "starts").read_text())


@pytest.mark.parametrize(
    ("path", "package"),
    [
        ("src/main.js", None),
        ("my_node_modules/a/b.js", None),
        ("../node_modules/a/node_modules/@b/c/d.js", "@b/c"),
        ("node_modules/.pnpm/a@1/node_modules/a/b.js", "a"),
        ("https://cdn.jsdelivr.net/npm/@a/b@1.2/c.js", "@a/b"),
        ("https://cdn.example/a.js", "cdn.example"),
    ],
)
def test_the_package_of_a_path(path, package):
    assert package_of(path) == package


@pytest.mark.parametrize(
    ("code", "owner"),
    [
        (f"{MINIFIED}a.onclick=()=>eval(b);{MINIFIED}", UNKNOWN),
        (f"{MINIFIED}\na.onclick = () => eval(b);\n{MINIFIED}", APP),
        (f"{MINIFIED}x=`\n@font-face{{font-family:a;font-weight:400;src:url(eval)}}\n`;{MINIFIED}", UNKNOWN),
        ("a.onclick=()=>{var b=c,d=e,f=g;eval(b)}", APP),
        ("var a=1,b=2,c=3;d=4;\n" * 200 + "var a=1,b=2,c=3;d=4;eval(b)", APP),
        ("const a = f(1, 2); " * 200 + "eval(b); " + "const a = f(1, 2); " * 200, APP),
    ],
)
def test_only_minified_code_is_of_unknown_source(code, owner):
    at = code.index("eval")
    assert owner_of(Source("a.html", code.encode()).span(at, at + 7), "a.html") == owner


def test_a_page_inside_a_package_owns_its_code():
    assert owner_of(Source("node_modules/a/main.js", b"eval(b)").span(), "node_modules/a/index.html") == APP


def test_what_a_run_never_reaches_is_one_warning_and_a_later_check_agrees(app):
    bundle = app(drawing(value=4))
    again = check(bundle.html, browser=False)
    for report in (bundle.report, again):
        assert [(f.rule, f.package, f.repeats) for f in report.errors + report.warnings] == [
            ("dormant-code", "charts", 2)
        ]
    assert bundle.report.warnings[0].path == "node_modules/charts/index.js"
    assert bundle.report.remedies == ()
    assert check(bundle.html.replace("\n", "\r\n").strip(), browser=False).ok
    assert not check(bundle.html, browser=False, hosts="vscode").ok
    assert not check(bundle.html.replace("<body>", "<body>edited"), browser=False).ok


@pytest.mark.parametrize(
    ("options", "pair", "line"),
    [({"formula": "2"}, ("script-src", "eval"), 5), ({"threads": "1"}, ("worker-src", "blob"), 2), ({"maps": 1}, ("connect-src", A), 3)],
)  # fmt: skip
def test_what_the_browser_blocks_is_one_error_in_its_package(options, pair, line, app):
    report = app(drawing(**options)).report
    assert [((f.directive, f.blocked), f.package, f.line) for f in report.errors] == [(pair, "charts", line)]
    assert report.warnings == []
    assert ("--host chatgpt" if "maps" not in options else "connectDomains") in report.errors[0].fix


@pytest.mark.parametrize(("url", "word"), [("https://b.example/x", "https://b.example"), ("/api/x", "self")])
def test_whatever_else_a_run_sees_blocked_is_an_error(url, word, app):
    assert blocked(app(drawing(data=url), meta={"ui": {"csp": {}}}).report) == {("connect-src", word)}


def test_a_page_that_waits_is_settled_by_its_sample(app, project):
    errors = app(BRIDGE).report.errors
    assert errors and all("index.result.json" in error.fix for error in errors)
    assert not app(BRIDGE, tool_input={"value": 4}).report.ok
    bundle = app(BRIDGE, {"index.result.json": {"value": 4}})
    assert bundle.report.ok and check(bundle.html).ok
    assert blocked(app(BRIDGE, {"index.result.json": {"formula": "2"}}).report) == {("script-src", "eval")}
    assert app(BRIDGE, tool_result={"value": 4}).report.ok


def test_a_click_lets_the_run_reach_more(app):
    code, body = f"go.onclick = () => {{ {drawing(formula='2')} }}", '<button id="go">Go</button>'
    assert app(code, body=body).report.ok
    assert blocked(app(code, body=body, click="#go").report) == {("script-src", "eval")}


@pytest.mark.parametrize(
    ("code", "options", "advice"),
    [
        ("", {"browser": False}, "--no-browser"),
        ("", {"browser": "no-such-browser"}, "install Chrome"),
        ("", {"browser": sys.executable}, "install Chrome"),
        ("for (;;);", {"timeout": 3}, "mcpfold verify"),
        ("document.missing.x", {}, "mcpfold verify"),
        ("", {"body": f'<script src="{A}/a.js"></script>', "meta": {"resourceDomains": [A]}}, "--vendor"),
    ],
    ids=["forbidden", "missing", "broken", "hangs", "throws", "remote-script"],
)
def test_the_gate_fails_closed(code, options, advice, app):
    errors = app(drawing(value=4) + code, **options).report.errors
    assert {error.blocked for error in errors} == {"eval", "blob", A}
    assert all(advice in error.fix and error.package == "charts" for error in errors)


def test_a_run_never_clears_the_apps_own_code(app):
    report = app(drawing(value=4) + "\nwindow.later = () => eval(location.hash)").report
    assert [(f.path, f.package) for f in report.errors] == [("main.js", None)]


def test_what_a_comment_silences_stays_silent_when_a_run_sees_it(app):
    assert app(drawing(value=4) + "\nfetch('https://b.example').catch(() => {}) // mcpfold-ignore").report.ok


def test_in_minified_code_an_origin_is_an_error_and_eval_is_a_suspect(chromium_path):
    assert blocked(check(script(f"{MINIFIED}window.a=()=>fetch('{A}')"))) == {("connect-src", A)}
    assert rules(check(script(f"{MINIFIED}window.a=b=>eval(b)"))) == ["dormant-code"]
    assert rules(check(script(f"{MINIFIED}window.a=b=>eval(b);a('f1(1,2)')"))) == ["blocked-eval"]


def test_ignoring_a_package(app):
    bundle = app(drawing(value=4), ignore="charts", browser=False, strict=True)
    assert bundle.report.ok
    assert check(bundle.html, ignore="charts", browser=False, strict=True).ok
    assert not check(bundle.html, browser=False).ok
    assert not app(drawing(value=4) + "eval(name)", ignore="charts", browser=False).report.ok
    with pytest.raises(mcpfold.InputError, match="cannot ignore chart"):
        app("", ignore="chart")


def test_a_site_that_is_usually_idle_is_a_warning_only_when_no_run_can_tell(chromium_path):
    code = MINIFIED + """function t(k,c){var s="__p += '";return Function(k,"return "+c+s.length)()};window.t=t;"""
    assert [(f.rule, f.package) for f in check(script(code), browser=False).warnings] == [("dormant-code", "lodash")]
    assert "template literal" in check(script(code + "t('a','b')")).errors[0].fix
    assert not check(script(code.removeprefix(MINIFIED)), browser=False).ok


@posix_only
def test_the_browser_starts_only_for_a_suspect_and_its_outcome_is_cached(app, counted, project):
    browser, starts = counted
    project.build({"plain.html": page("<script>alert(1); fetch(name)</script>")}, "plain.html", browser=browser)
    app(drawing(value=4), browser=browser, hosts="chatgpt", meta={"connectDomains": [A]})
    assert starts() == 0
    app(drawing(value=4), browser=browser)
    for _ in range(2):
        project.build(browser=browser)
    settled = starts()
    project.build(browser=browser)
    assert starts() == settled > 0
    project.build({"index.result.json": {"value": 1}}, browser=browser)
    assert starts() == settled + 1
    project.build({"browser.sh": (project / "browser.sh").read_text() + "# updated\n"}, browser=browser)
    assert starts() == settled + 2


def test_a_cached_pass_does_not_outlive_the_browser(app, project, monkeypatch):
    app(drawing(value=4))
    assert project.build().report.ok
    monkeypatch.setenv("MCPFOLD_BROWSER", "no-such-browser")
    with pytest.raises(mcpfold.CheckFailed):
        project.build()


def test_verify_in_a_build(project, chromium_path):
    files = {
        "index.html": module(body="View"),
        "main.js": "const draw = data => new Image().src = data.cover;" + BRIDGE,
    }
    project.build(files, tool_result={"cover": f"{A}/1.png"})
    with pytest.raises(mcpfold.CheckFailed) as failure:
        project.build(tool_result={"cover": f"{A}/1.png"}, verify=True)
    assert blocked(failure.value.report) == {("img-src", A)}


def test_one_site_gives_one_finding_and_one_origin_one_fix():
    assert len(check(script("fetch(a ? 'a.json' : b ? 'b.json' : c)")).findings) == 1
    report = check(page(f'<img src="{A}/a.png"><script src="{A}/a.js"></script>'), hosts=["spec", "goose"])
    assert (len(report.findings), str(report).count('resourceDomains":')) == (2, 1)


def test_a_frame_with_an_unknown_url_is_a_warning_where_no_frame_can_load():
    html = script("const frame = document.createElement('iframe'); frame.src = result.url")
    declared = {"frameDomains": [A]}
    reports = (check(html), check(html, declared, hosts="claude"), check(html, declared, hosts="vscode"))
    assert ["unknown-url" in rules(report) for report in reports] == [True, True, False]


def test_a_dialog_in_a_package_is_a_note_and_a_later_check_agrees(project):
    files = {"node_modules/ask/index.js": "export const ask = text => confirm(text)", "index.html": module()}
    bundle = project.build({**files, "main.js": 'import { ask } from "ask"; window.ask = ask; alert(1)'})
    for report in (bundle.report, check(bundle.html)):
        assert [(f.severity, f.package) for f in report.findings] == [("warning", None), ("note", "ask")]


def test_a_probe_that_nothing_catches_is_a_fault(app):
    files = {"node_modules/old/index.js": 'export const root = new Function("return this")()'}
    (error,) = app('import { root } from "old"; window.a = root', files).report.errors
    assert (error.package, "the browser refused it" in error.why) == ("old", True)


def test_a_check_of_the_server_agrees_with_the_build_without_the_sample(app):
    server = MCPServer("charts")
    app(BRIDGE, tool_result={"value": 4}).register(server, "ui://charts/app.html")
    report = mcpfold.check_server(server, browser=False)
    assert report.ok
    assert [finding.package for finding in report.findings if finding.rule == "dormant-code"] == ["charts"]


def test_build_output_is_judged_through_its_source_map(app, project):
    app(drawing(value=4) + "\nwindow.later = () => eval(location.hash)", check=False)
    esbuild = [PROGRAM, "main.js", "--bundle", "--minify", "--sourcemap", "--outdir=dist", "--log-level=error"]
    subprocess.run(esbuild, cwd=project.root, check=True)
    with pytest.raises(mcpfold.CheckFailed) as failure:
        project.build({"dist/index.html": module()}, "dist/index.html")
    report = failure.value.report
    assert [(f.path, f.line) for f in report.errors] == [("main.js", 3)]
    assert [(f.rule, f.package) for f in report.warnings] == [("dormant-code", "charts")]


def test_a_vendored_script_is_a_dependency(project, cdn, chromium_path):
    cdn.routes["/lib.js"] = b"window.run = code => eval(code);"
    bundle = project.build({"index.html": page(f'<script src="{cdn.origin}/lib.js"></script>')}, vendor=True)
    assert [(f.rule, f.package) for f in bundle.report.warnings] == [("dormant-code", "127.0.0.1")]


def test_a_later_check_agrees_on_a_minified_chunk_whose_string_has_short_lines(project):
    face = "@font-face { font-family: F; src: url(https://cdn.jsdelivr.net/npm/@sap-theming/theme/fonts/%d.woff2) }"
    font = "\n\n".join(face % number for number in range(30))
    code = f"import'./b.js';{MINIFIED};document.head.append(Object.assign(document.createElement('style'),{{textContent:`\n\n{font}\n`}}))"
    built = project.build({"index.html": module(), "main.js": code, "b.js": f"window.b=1;{MINIFIED}"}, browser=False)
    assert [finding.rule for finding in built.report.warnings] == ["undeclared-origin"]
    assert rules(mcpfold.check_html(built.html, browser=False)) == ["undeclared-origin"]
    assert mcpfold.check_html(built.html, browser=False).errors == []
