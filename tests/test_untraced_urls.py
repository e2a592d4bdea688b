"""A URL that a dependency carries further than the scanner can follow is put to the browser."""

import pytest

import mcpfold
from support import blocked, check, module, rules

A, B = "https://a.example", "https://b.example"
# As wretch and graphql-request do, it reaches fetch in a way that leaves the scanner no site at all.
CLIENT = f"""const builtIn = name => globalThis[name];
const send = url => builtIn("fetch")(url);
export const request = url => send(url).catch(() => {{}});
export const show = text => document.body.append(text, typeof fetch);
export const icon = name => send("{A}/" + name).catch(() => send("{B}/" + name)).catch(() => {{}});
export const define = () => customElements.define("x-player", class extends HTMLElement {{
  connectedCallback() {{ request(this.getAttribute("src")); }}
}});
"""


@pytest.fixture
def app(project, chromium_path):
    def build(code, declared=(), body="", **options):
        sources = {
            "node_modules/client/package.json": {"name": "client", "type": "module", "main": "index.js"},
            "node_modules/client/index.js": CLIENT,
            "index.html": module(body=body),
            "main.js": f'import {{ define, icon, request, show }} from "client";\n{code}',
        }
        try:
            return project.build(sources, meta={"ui": {"csp": {"connectDomains": list(declared)}}}, **options)
        except mcpfold.CheckFailed as failure:
            return failure

    return build


def leads(report):
    return [finding.blocked for finding in report.findings if finding.rule == "untraced-url"]


def test_a_url_that_the_app_hands_over_is_an_error_at_the_apps_line(app):
    report = app(f'const API = "{A}";\nrequest(API + "/users/" + Date.now())').report
    assert [(f.blocked, f.path, f.line, f.package) for f in report.errors] == [(A, "main.js", 2, None)]
    assert report.additions and leads(report) == []


def test_so_is_one_in_an_attribute_of_a_custom_element(app):
    assert blocked(app("define()", body=f'<x-player src="{A}/a.json"></x-player>').report) == {("connect-src", A)}


def test_a_packages_own_host_is_an_error_in_that_package(app):
    assert {(f.blocked, f.package) for f in app('icon("home")').report.errors} == {(A, "client"), (B, "client")}


def test_a_host_that_a_package_tries_only_because_the_run_is_offline_is_a_warning(app):
    report = app('icon("home")', [A]).report
    assert report.ok and [(f.rule, f.blocked) for f in report.warnings] == [("policy-violation", B)]


def test_a_label_stays_a_note_with_or_without_a_browser(app):
    for browser in (True, False):
        report = app(f'show("{A}/docs")', browser=browser, strict=True).report
        assert report.ok and leads(report) == [A]


def test_a_later_check_needs_no_second_run(app):
    assert '"settled":{"spec":["' in app(f'show("{A}/docs")').html


@pytest.mark.parametrize(
    "code",
    [
        f'request("{B}/x")',
        f'show(1); link.href = "{A}"; app.openLink({{ url: "{A}/docs" }}); p.textContent = "{A}"',
        f'show("see {A}"); show("http://www.w3.org/2000/svg"); show("https://placeholder.invalid")',
        f'// mcpfold-ignore: {A}\nrequest("{A}/x")',
        f'console.log("{A}/x", fetch)',
    ],
)
def test_what_is_declared_plainly_no_load_ignored_or_far_from_any_dependency_is_no_lead(code, app):
    report = app(code, [B]).report
    assert rules(report) == [] and leads(report) == []


def test_a_comment_holds_when_the_page_is_run_for_another_reason(app):
    bundle = app(f'show("{B}");\n// mcpfold-ignore: {A}\nrequest("{A}/x")')
    assert bundle.report.ok and check(bundle.html).ok
