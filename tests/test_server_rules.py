"""The rules about what a server publishes. Each has a case that fires it, and the nearest case that must not."""

import hashlib
from types import SimpleNamespace

import pytest

from mcpfold import Severity
from mcpfold_lint.policy.host import select
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.protocol import MIME_TYPE, OPENAI_MIME_TYPE
from mcpfold_lint.rules import RULES, directory, hosting, wiring
from mcpfold_lint.rules.context import Settings
from rule_cases import assert_rule
from scripting import OPENS, URI, VIEW, audited, scripted, tool
from support import check, page, rules, script

CSP = {"connectDomains": ["https://a.example"]}
DECLARED = {"ui": {"csp": CSP}}
TEMPLATE = {"openai/outputTemplate": URI}
CALLS = script('parent.postMessage({ method: "tools/call", params: { name: "next_day" } }, "*")')
HASHED = "0123456789abcdef" * 2 + ".claudemcpcontent.com"
READY = {"title": "Show", "annotations": {"readOnlyHint": False}}


def origins(count):
    return {"ui": {"csp": {"resourceDomains": [f"https://host-{n}.example" for n in range(count)]}}}


CASES = {
    "missing-resource": ({"tools": [tool(resourceUri=URI.upper().replace("UI", "ui"))]}, {"script": {"resources": []}}),
    "resource-scheme": ({"tools": [tool(resourceUri="app://demo")], "uri": "app://demo"}, {"tools": [tool(resourceUri="ui://demo")], "uri": "ui://demo"}),
    "resource-mime-type": ({"mimeType": "text/html"}, {"listing": {"mimeType": "text/html"}}),
    "resource-not-html": ({"text": '{"text": "<p>page</p>"}'}, {"text": '\ufeff\n<p>{"text": "page"}'}),
    "openai-only-tool": ({"tools": [{"name": "show", "_meta": TEMPLATE}]}, {"tools": [{"name": "show", "_meta": OPENS["_meta"] | TEMPLATE}]}),
    "unopened-view": ({"tools": [{"name": "show"}]}, {"tools": [{"name": "show", "_meta": {"ui/resourceUri": URI}}]}),
    "metadata-on-tool": ({"tools": [tool(csp=CSP)]}, {"tools": [tool(csp={"connectDomains": [], "frameDomains": None}, permissions={})]}),
    "metadata-on-listing": ({"listing": {"_meta": DECLARED}}, {"listing": {"_meta": DECLARED}, "_meta": DECLARED}),
    "tool-visibility": ({"tools": [tool(visibility=[])]}, {"tools": [tool(visibility=["app"])]}),
    "directory-requirement": ({}, {"tools": [OPENS | READY], "text": page(head="<meta content=dark name='color-scheme'>")}, "claude"),
    "wrong-domain": ({"_meta": {"ui": {"domain": "https://a.example"}}}, {"_meta": {"ui": {"domain": HASHED}}}, "claude"),
    "declaration-size": ({"_meta": origins(200)}, {"_meta": origins(190)}, "openclaw"),
    "unreachable-tool": ({"text": CALLS, "tools": [OPENS, tool("next_day", visibility=["model"])]}, {"text": CALLS, "tools": [OPENS, tool("next_day", visibility=["app"])]}),
}  # fmt: skip
MODULES = [module.__name__ for module in (directory, hosting, wiring)]


def severities(report, rule):
    return [finding.severity for finding in report.findings if finding.rule == rule]


@pytest.mark.parametrize("name", [rule.name for rule in RULES.values() if rule.run.__module__ in MODULES])
def test_rule(name):
    failing, near_miss, *hosts = CASES[name]
    assert_rule(name, audited(scripted(**failing), hosts=hosts), audited(scripted(**near_miss), hosts=hosts))


def test_a_plain_server_has_no_findings():
    assert audited(scripted()).findings == []


@pytest.mark.parametrize("text", ["", " \n", "PHA+cGFnZTwvcD4=", "b'<p>page</p>'", '["<p>"]', "dist/app.html"])
def test_what_is_not_a_page(text):
    assert rules(audited(scripted(text=text))) == ["resource-not-html"]


def test_an_apps_sdk_server_works_only_on_chatgpt():
    command = scripted([{"name": "show", "_meta": TEMPLATE}], mimeType=OPENAI_MIME_TYPE)
    under_chatgpt, under_both = audited(command, hosts=["chatgpt"]), audited(command, hosts=["chatgpt", "goose"])
    assert (under_chatgpt.ok, rules(under_chatgpt)) == (True, ["resource-mime-type"])
    assert {(error.rule, error.hosts) for error in under_both.errors} == {
        ("resource-mime-type", ("goose",)),
        ("openai-only-tool", ("goose",)),
    }


def test_a_second_page_for_chatgpt_is_checked_only_for_it():
    twin = {"uri": "ui://demo/openai.html", "mimeType": OPENAI_MIME_TYPE, "text": script("fetch('https://a.example/')")}
    both = [twin, {"uri": URI, "mimeType": MIME_TYPE, "text": VIEW}]
    tools = [{"name": "show", "_meta": OPENS["_meta"] | {"openai/outputTemplate": twin["uri"]}}]
    command = scripted(tools, script={"resources": both, "contents": both})
    assert audited(command).findings == []
    assert [error.rule for error in audited(command, hosts=["chatgpt"]).errors] == ["undeclared-origin"]


def test_a_policy_on_both_the_tool_and_the_resource_is_no_error():
    assert severities(audited(scripted([tool(csp=CSP)], _meta=DECLARED)), "metadata-on-tool") == [Severity.WARNING]


def test_a_misspelt_uri_is_one_finding():
    assert rules(audited(scripted([tool(resourceUri=f"{URI}/")]))) == ["missing-resource"]


def test_an_unlisted_tool_is_a_warning_and_only_a_server_can_tell():
    report = audited(scripted([OPENS, {"name": "nextDay"}], text=CALLS))
    assert [(warning.rule, warning.fix) for warning in report.warnings] == [
        ("unreachable-tool", "call nextDay, or add next_day to the server")
    ]
    assert "unreachable-tool" not in rules(check(CALLS))


def test_each_directorys_requirements_are_listed_under_its_host():
    long = {"name": "n" * 65, "_meta": {"openai/toolInvocation/invoking": "w" * 65}}
    notes = audited(scripted([OPENS, long]), hosts=["all"]).notes
    hosts = [note.hosts for note in notes if note.rule == "directory-requirement"]
    assert (hosts.count(("claude",)), hosts.count(("chatgpt",)), len(hosts)) == (4, 6, 10)


@pytest.mark.parametrize(
    ("meta", "hosts", "expected"),
    [
        ({"ui": {"domain": "https://a.example"}}, [], [Severity.WARNING]),
        ({"ui": {"domain": "https://a.example"}}, ["chatgpt", "goose"], []),
        ({"ui": {"domain": HASHED}}, [], []),
        ({"ui": {"domain": HASHED}}, ["chatgpt"], [Severity.WARNING]),
        ({"ui": {"domain": HASHED}, "openai/widgetDomain": "https://a.example"}, ["all"], []),
        ({"ui": {"domain": f"https://{HASHED}"}}, ["claude"], [Severity.ERROR]),
    ],
)
def test_the_domain_is_judged_by_each_hosts_rule(meta, hosts, expected):
    assert severities(check(VIEW, meta=meta, hosts=hosts), "wrong-domain") == expected


@pytest.mark.parametrize(("url", "severity"), [("https://a.example/mcp", "error"), ("http://127.0.0.1/mcp", "warning")])
def test_the_hash_is_checked_when_the_url_is_known(url, severity):
    def problems(domain):
        settings = Settings(select(["claude"]), server_url=url)
        context = SimpleNamespace(settings=settings, metadata=Metadata.of({"ui": {"domain": domain}}))
        return list(hosting.wrong_domain(context))

    right = hashlib.sha256(url.encode()).hexdigest()[:32] + ".claudemcpcontent.com"
    assert [(problem.severity, right in problem.fix) for problem in problems(HASHED)] == [(severity, True)]
    assert problems(right) == []
