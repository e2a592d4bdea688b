"""A script that the browser cannot parse is an error. Chromium says which those are."""

import pytest

import mcpfold
from mcpfold.judge import check_source
from mcpfold.link.service import Service
from mcpfold.options import Options
from mcpfold_lint.source import Source
from support import check, page, rules, script

PADDING = "".join(f"function f{n}(a) {{ return a + {'1 + ' * 40}1; }}\n" for n in range(700))
BROKEN = {
    'x = ["a", "b"].join("\n")': "Python string",
    "x = text.split(/\n/)": "Python string",
    "const a = 1; const a = 2": "rename",
    "let a; var a": "rename",
    "let a = {{b: 1}}": "f-string",
    "{% if x %} go() {% endif %}": "template",
    "await 1": 'type="module"',
    "import 'data:text/javascript,'": 'type="module"',
    "'use strict'; class A {}\nexport { A }": 'type="module"',
    "x = import.meta.url": 'type="module"',
    "let x: number = 1": "mcpfold build",
    "x = <p>hello</p>": "mcpfold build",
    "if (window.done) return": "correct the syntax",
    "function open() { if (a) {": "close each bracket",
    "if (a)": "close each bracket",
    "break": "correct the syntax",
}
SOUND = [
    "with (document) { title = 010 }",
    "function a() {} function a() {} var a",
    "function f(a, a) { return delete a }",
    "async function f() { await 1; return import('data:text/javascript,') }",
    "<!--\nx = 1\n-->",
    "x = 1 // to the end",
    "var yield, let, static; if (1) function g() { return }",
    "x = '\u2028'; label: for (;;) break label",
]


def browser_refuses(browser, html):
    tab, errors = browser.new_page(), []
    tab.on("pageerror", lambda error: errors.append(error.name))
    tab.set_content(html)
    tab.close()
    return "SyntaxError" in errors


@pytest.mark.parametrize("code", [*BROKEN, *SOUND])
def test_the_verdict_is_chromiums_at_any_size(code, browser):
    assert browser_refuses(browser, script(code)) is (code in BROKEN)
    for padding in ("", PADDING):
        errors = [error for error in check(script(padding + code)).errors if error.rule == "syntax-error"]
        assert [BROKEN[code] in error.fix for error in errors] == [True] * (code in BROKEN)


def test_an_error_deep_in_a_large_script_has_its_line():
    code = PADDING.replace("f150(a) { return a +", "f150(a) { return a a +")
    assert [(f.rule, f.line) for f in check(script(code)).findings] == [("syntax-error", 154)]


def test_a_module_is_strict_and_may_await():
    assert rules(check(page('<script type="module">await 1; export {}</script>'))) == []
    assert rules(check(page('<script type="module">with (a) {}</script>'))) == ["syntax-error"]


def test_a_name_that_two_scripts_declare(browser):
    html = page("<script>const a = 1</script>\n<script>let a</script>")
    (error,) = check(html).errors
    assert browser_refuses(browser, html)
    assert (error.line, error.why) == (5, "the first is at <html>:4:21")
    for other in (
        "<script type=module>let a</script>",
        "<script nomodule>let a</script>",
        "<script>{ let a }</script>",
    ):
        assert check(page("<script>const a = 1</script>" + other)).ok


def test_handlers_may_return_and_other_types_are_not_code():
    assert check(
        page('<a onclick="return false" href="javascript:void()">a</a><script type="text/x-tpl">{{</script>')
    ).ok
    assert rules(check(page("<button onclick=\"say('it's')\">a</button>"))) == ["syntax-error"]


def test_one_esbuild_serves_several_pages():
    with Service() as esbuild:
        pages = [Source("a.html", script(code).encode()) for code in ("let a; let a", "let a", "await 1")]
        assert [check_source(each, Options(), esbuild=esbuild).ok for each in pages] == [False, True, False]


def test_a_script_in_a_frame():
    assert rules(check(page('<iframe srcdoc="<script>let a; let a</script>"></iframe>'))) == ["syntax-error"]


def test_a_build_refuses_module_syntax_in_a_classic_script(project):
    with pytest.raises(mcpfold.Error, match=r"app\.js:2:1"):
        project.build({"index.html": page('<script src="app.js"></script>'), "app.js": "let a;\nexport { a }"})
