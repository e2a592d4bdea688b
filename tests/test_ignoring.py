"""`--ignore`, ignore comments, and what is left of them in a built page."""

import pytest

import mcpfold
from support import blocked, check, module, page, script

A, B = "https://a.example", "https://b.example"


def test_ignoring_by_rule_and_by_origin():
    html = script(f"fetch('{A}'); fetch('{B}'); eval(x)")
    assert blocked(check(html, ignore=["undeclared-origin"])) == {("script-src", "eval")}
    assert blocked(check(html, ignore=[A, "blocked-eval"])) == {("connect-src", B)}
    with pytest.raises(mcpfold.InputError, match="Did you mean blocked-eval"):
        check(html, ignore=["blocked-evl"])
    with pytest.raises(mcpfold.InputError, match="unknown rule"):
        check(html, ignore=["nonsense"])


@pytest.mark.parametrize(
    ("code", "passes"),
    [
        ("eval(x) // mcpfold-ignore", True),
        ("eval(x) // mcpfold-ignore -- the host allows it", True),
        ("eval(x) // mcpfold-ignore[blocked-eval] as the host allows it", True),
        ("eval(x) // mcpfold-ignore: blocked-eval since, well, it must", True),
        ("\n// mcpfold-ignore: blocked-eval\neval(x)", True),
        ("/* mcpfold-ignore blocked-wasm, blocked-eval */ eval(x)", True),
        ("/* mcpfold-ignore blocked-wasm blocked-eval */ eval(x)", True),
        (f"fetch('{A}/x') // mcpfold-ignore: {A}", True),
        (f"fetch('{A}/x') // mcpfold-ignore: https://*.example", True),
        (f"fetch('{A}/x') // mcpfold-ignore: {B}", False),
        (f"eval(x) // mcpfold-ignore: {B}", False),
        ("eval(x) // mcpfold-ignore: blocked-wasm", False),
        ("f() // mcpfold-ignore\neval(x)", False),
        ("\n/* mcpfold-ignore */ f()\neval(x)", False),
        ("\n// mcpfold-ignore\n\neval(x)", False),
    ],
)
def test_a_comment_silences_only_what_it_names(code, passes):
    assert check(script(code)).ok is passes


@pytest.mark.parametrize("names", ["blocked_eval", "Blocked-Eval", "eval", "blocked-wasm, evil", "because"])
def test_an_unknown_name_is_refused_even_where_nothing_is_wrong(names, project):
    code = f"\nlet a // mcpfold-ignore: {names}\n"
    with pytest.raises(mcpfold.InputError, match=r"<html>:5:\d+: unknown rule"):
        check(script(code))
    with pytest.raises(mcpfold.InputError, match=r"main\.js:2:\d+: unknown rule"):
        project.build({"index.html": module(), "main.js": code})


@pytest.mark.parametrize("checks", [True, False])
def test_a_comment_outlives_minifying_and_covers_only_its_site(checks, project):
    files = {"index.html": module(), "main.js": f"// mcpfold-ignore\nfetch('{A}')"}
    html = project.build(files, check=checks).html
    assert check(html).ok
    assert check(html.replace("<body>", "<body>Edited")).ok
    for added in (f"fetch('{A}/other')", f"fetch('{A}')"):
        assert blocked(check(html.replace("</body>", f"<script>{added}</script></body>"))) == {("connect-src", A)}


def test_a_comment_on_a_url_covers_each_load_that_a_package_makes_of_it(project):
    files = {
        "index.html": module(),
        "main.js": f"import {{ poll }} from 'poller';\n// mcpfold-ignore\npoll('{A}')",
        "node_modules/poller/index.js": "export function poll(url) { fetch(url); onfocus = () => fetch(url) }",
    }
    assert check(project.build(files, browser=False).html, browser=False).errors == []


def test_a_comment_does_not_reach_the_code_that_is_inlined_beside_it(project):
    body = f'<img src="{A}/a.png"><script src="app.js"></script><!-- mcpfold-ignore -->'
    files = {"index.html": page(body), "app.js": "eval(x)"}
    with pytest.raises(mcpfold.CheckFailed) as failure:
        project.build(files)
    built = project.build(check=False).html
    assert blocked(failure.value.report) == blocked(check(built)) == {("script-src", "eval")}


def test_a_page_that_the_first_release_built():
    mark = f'<meta name="mcpfold-ignore" content="undeclared-origin connect-src {A}">'
    assert blocked(check(page(f"<script>fetch('{A}');fetch('{B}')</script>", mark))) == {("connect-src", B)}


def test_building_a_built_page_changes_nothing(project):
    first = project.build({"index.html": module(), "main.js": f"fetch('{A}') // mcpfold-ignore"}).data
    assert project.build({"again.html": first}, "again.html").data == first
