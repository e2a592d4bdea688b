"""The OpenAI way, permissions by host, and chains of origins."""

import json

import pytest

import mcpfold
from support import blocked, check, page, rules, script

A, B = "https://a.example", "https://b.example"
FETCH = script(f"fetch('{A}/x')")
ONLY_LEGACY = {"openai/widgetCSP": {"connect_domains": [A], "resource_domains": []}}
WIDGET = script("document.title = window.openai.toolOutput.title")


def test_origins_only_under_the_openai_key_serve_chatgpt_alone():
    assert rules(check(FETCH, meta=ONLY_LEGACY, hosts="chatgpt")) == ["legacy-mismatch"]
    (error,) = check(FETCH, meta=ONLY_LEGACY, hosts=["chatgpt", "vscode"]).errors
    assert (error.hosts, "only ChatGPT reads" in error.why) == (("vscode",), True)
    assert blocked(check(script(f"fetch('{B}')"), meta=ONLY_LEGACY, hosts="chatgpt")) == {("connect-src", B)}


def test_a_build_keeps_the_origins_that_only_the_openai_key_has(project):
    meta = {**ONLY_LEGACY, "ui": {"csp": {"connectDomains": [B]}}}
    bundle = project.build({"index.html": FETCH}, meta=meta, hosts="chatgpt")
    assert bundle.meta["openai/widgetCSP"]["connect_domains"] == [B, A]
    assert check(bundle.html, meta=bundle.meta, hosts="chatgpt").ok


def test_redirect_domains_alone_are_no_mismatch():
    meta = {"ui": {"csp": {"connectDomains": [A]}}, "openai/widgetCSP": {"redirect_domains": [B]}}
    assert check(FETCH, meta=meta).findings == []


def test_a_widget_passes_only_where_there_is_window_openai():
    assert check(WIDGET, hosts="chatgpt").findings == []
    assert [(f.rule, f.hosts) for f in check(WIDGET, hosts=["claude", "chatgpt"]).findings] == [
        ("openai-only", ("claude",))
    ]


def test_what_is_not_sure_to_need_window_openai_passes():
    assert check(script("window.openai?.notifyIntrinsicHeight(300)")).findings == []
    assert check(script("const openai = new OpenAI(); openai.toolOutput")).findings == []
    remote = check(WIDGET + f'<script src="{A}/bridge.js"></script>', {"resourceDomains": [A]})
    assert (remote.ok, rules(remote)) == (True, ["openai-only"])


def test_a_static_page_needs_a_handshake_only_on_claude():
    assert [rules(check(page("Hello"), hosts=hosts)) for hosts in ((), "vscode", "claude")] == [
        [],
        [],
        ["missing-handshake"],
    ]
    assert check(page(f'<script src="{A}/sdk.js"></script>'), {"resourceDomains": [A]}, hosts="claude").findings == []


@pytest.mark.parametrize(
    ("code", "permission", "severity"),
    [("navigator.clipboard.writeText(x)", "clipboardWrite", "note"), ("navigator.geolocation.watchPosition(f)", "geolocation", "warning")],
)  # fmt: skip
def test_by_default_a_permission_is_a_warning_only_if_no_host_grants_it(code, permission, severity):
    (finding,) = check(script(code), meta={"permissions": {permission: {}}}).findings
    assert (finding.rule, finding.severity) == ("ungranted-permission", severity)


def test_storage_that_a_host_replaces_does_not_throw():
    found = [rules(check(script(f"{store}.x()"), hosts="librechat")) for store in ("localStorage", "indexedDB")]
    assert found == [[], ["unguarded-storage"]]


def test_the_inspector_needs_data_images_declared():
    html = page('<img src="data:,1">')
    assert '"data:"' in check(html, hosts="inspector").errors[0].fix
    assert check(html, {"resourceDomains": ["data:"]}, hosts="inspector").findings == []


CHAINS = {
    '<img src="https://covers.openlibrary.org/b/id/1.jpg">': {"https://archive.org", "https://*.archive.org"},
    '<audio src="https://archive.org/download/a/b.mp3"></audio>': {"https://*.archive.org"},
    '<img src="https://archive.org/images/logo.png">': set(),
    '<img src="https://github.com/python.png?size=40">': {"https://avatars.githubusercontent.com"},
    '<img src="https://github.com/python/cpython/badge.png">': set(),
    '<script src="https://www.googletagmanager.com/gtag/js"></script>': {"https://*.google-analytics.com", "https://*.analytics.google.com"},
    '<link rel="stylesheet" href="https://fonts.googleapis.com/css2">': {"https://fonts.gstatic.com"},
    '<script src="https://kit.fontawesome.com/abc.js"></script>': {"https://ka-f.fontawesome.com"},
}  # fmt: skip


@pytest.mark.parametrize("markup", CHAINS)
def test_following_the_fix_declares_the_whole_chain_and_leaves_nothing_to_say(markup, project):
    assert project.write({"a.html": page(markup)}).run("check", "a.html", "--fix").returncode == 0
    declared = json.loads((project / "a.meta.json").read_text())["ui"]["csp"]
    assert {origin for listed in declared.values() for origin in listed if origin not in markup} == CHAINS[markup]
    assert mcpfold.check("a.html").findings == []


def test_either_kind_of_font_awesome_kit_is_enough():
    csp = {"resourceDomains": ["https://kit.fontawesome.com"], "connectDomains": ["https://ka-p.fontawesome.com"]}
    assert check(page('<script src="https://kit.fontawesome.com/abc.js"></script>'), csp).findings == []


def test_google_maps_needs_more_than_origins():
    html = page('<script src="https://maps.googleapis.com/maps/api/js"></script>')
    csp = check(html, {"resourceDomains": ["https://maps.googleapis.com"]}).remedies[0].csp
    assert {finding.blocked for finding in check(html, csp).findings} == {"eval", "blob"}
    assert check(html, csp, hosts="chatgpt").findings == []
