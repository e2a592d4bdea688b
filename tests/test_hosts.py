"""The host profiles."""

import json

import pytest

import mcpfold
from mcpfold_lint import json_text
from mcpfold_lint.policy import host
from support import ROOT, blocked, check, page, script

POLICY = ROOT / "lint/mcpfold_lint/policy"
PIXEL = page('<img src="data:image/gif;base64,R0lGODlhAQABAAAAACw=">')
FETCH = script("fetch('https://a.example/x')")
VERSION_1 = {
    "title": "Acme Chat",
    "evidence": "Read.",
    "policies": [["default-src 'none'", "script-src 'unsafe-inline' {resource}", "connect-src {connect|'none'}"]],
    "policyWithoutCsp": ["default-src 'none'", "script-src 'unsafe-inline'"],
    "defaultScheme": "https",
    "stripsPaths": True,
    "dropsEntries": ["^http:"],
    "sandbox": ["allow-scripts"],
    "mount": "write",
    "maxBytes": 9000,
    "readsListing": True,
}


@pytest.mark.parametrize("name", host.BUILT_IN + host.BY_NAME_ONLY)
def test_a_built_in_profile_is_one_that_a_user_could_write(name):
    file = POLICY / f"hosts/{name}.json"
    assert json_text.violations(json.loads(file.read_bytes()), POLICY / "host.schema.json") == []
    assert host.select([str(file)]) == host.select([name])


def test_a_version_1_profile_opens_whole(project):
    project.write({"acme.json": VERSION_1})
    assert check(FETCH, {"connectDomains": ["a.example/other"]}, hosts="acme.json").ok
    assert not check(FETCH, {"connectDomains": ["http://a.example"]}, hosts="acme.json").ok
    assert not check(page("x" * 9000), hosts="acme.json").ok


def test_inline_code_that_a_profile_forbids_is_not_blamed_on_the_metadata(project):
    project.write({"acme.json": VERSION_1})
    html, csp = page("<style>p{}</style><script>1</script>"), {"resourceDomains": ["https://bücher.example"]}
    style, code = (each for each in check(html, csp, hosts="acme.json").errors if each.rule == "blocked-inline")
    assert ("resourceDomains" in style.fix, "'unsafe-inline' to style-src" in style.fix) == (False, True)
    assert "resourceDomains" in code.fix


def test_a_misspelt_key_of_a_profile_is_named(project):
    project.write({"acme.json": VERSION_1 | {"directory": {"needDomain": True}}})
    with pytest.raises(mcpfold.InputError, match="Did you mean needsDomain"):
        check(FETCH, hosts="acme.json")


def test_the_inspector_decides_only_when_it_is_named():
    assert check(PIXEL, strict=True).ok
    assert check(PIXEL, hosts="all").ok
    assert [directive for directive, _ in blocked(check(PIXEL, hosts="inspector"))] == ["img-src"]
    assert check(PIXEL, {"resourceDomains": ["data:"]}, hosts="inspector").ok


@pytest.mark.parametrize(
    ("name", "entry", "is_kept"),
    [
        ("qwen", "https://*.a.example:8443", True),
        ("qwen", "https://a.example/", False),
        ("qwen", "a.example", False),
        ("openclaw", "wss://a.example", True),
        ("openclaw", "https://a.example/v1", False),
        ("openclaw", "https://me@a.example", False),
        ("openclaw", "a.example", False),
        ("librechat", "https://a.example/v1", True),
    ],
)
def test_each_host_filters_entries_in_its_own_way(name, entry, is_kept):
    assert host.built_in(name).accepted(entry) == (entry if is_kept else None)
