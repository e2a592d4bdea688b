"""Each rule on pages and metadata has a failing case, a near miss, and a snapshot of its message."""

import pytest

from mcpfold_lint import gate
from mcpfold_lint.loads import HOLE, Feature, Use
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.remarks import Remark, Topic
from mcpfold_lint.rules import RULES
from mcpfold_lint.rules.context import Context, Followed, Settings
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.page import scan_page
from mcpfold_lint.source import Source
from rule_cases import assert_current, assert_rule, rules_of
from support import ROOT, check, page, script

A = "https://a.example"
FETCH, IMAGE, FRAME = script(f"fetch('{A}/x')"), page(f'<img src="{A}/x.png">'), page(f'<iframe src="{A}/"></iframe>')
FONTS = page('<link rel="stylesheet" href="https://fonts.googleapis.com/css">')
HANDSHAKE = "parent.postMessage({ jsonrpc: '2.0', id: 1, method: 'ui/initialize', params }, '*')"
SPOT = Source("app.html", b"<p>page</p>").span(0, 3)


def resources(*entries):
    return {"resourceDomains": list(entries)}


def with_meta(meta, html=IMAGE, **options):
    return check(html, meta=meta, **options)


def online(*uses):
    context = Context(
        scan_page(Document(SPOT.source)), SPOT.source, Metadata.of({}), Settings(), (), Followed(uses=uses)
    )
    return gate.report(gate.problems(context, "page"), Settings())


def remarked(topic):
    remark = Remark(topic, "what the build noticed", SPOT, "the way round")
    context = Context(scan_page(Document(SPOT.source)), SPOT.source, Metadata.of({}), Settings(), (remark,))
    return gate.report(gate.problems(context, "page"), Settings())


# The failing case, then the near miss.
CASES = {
    "undeclared-origin": lambda: (check(FETCH, {"connectDomains": ["https://b.example"], **resources(A)}), check(FETCH, {"connectDomains": [A]})),
    "refused-origin": lambda: (check(FRAME, {"frameDomains": [A]}, hosts="claude"), check(FRAME, {"frameDomains": [A]}, hosts="vscode")),
    "unserved-url": lambda: (check(page('<img src="logo.png">')), check(page('<link rel="icon" href="logo.png">'))),
    "mixed-content": lambda: tuple(check(script(f"fetch('{url}')"), {"connectDomains": [url]}) for url in ("http://a.example", "http://localhost")),
    "blocked-scheme": lambda: (check(script("fetch('data:,1')")), check(page('<img src="data:,1">'))),
    "blocked-eval": lambda: (check(script("new Function(code)")), check(script("try { new Function('') } catch {}"))),
    "blocked-wasm": lambda: tuple(check(script("WebAssembly.compile(bytes)"), hosts=host) for host in ("spec", "chatgpt")),
    "blocked-inline": lambda: tuple(check(script("1"), resources(host)) for host in ("https://bücher.example", "https://xn--bcher-kva.example")),
    "unresolved-import": lambda: tuple(check(page('<script type="module">import "lit"</script>', head)) for head in ("", f'<script type="importmap">{{"imports":{{"lit":"{A}/lit.js"}}}}</script>')),
    "other-host": lambda: (check(FRAME, {"frameDomains": [A]}), check(FRAME, {"frameDomains": [A]}, hosts="spec")),
    "second-hop": lambda: tuple(check(FONTS, resources("https://fonts.googleapis.com", *more)) for more in ((), ("https://fonts.gstatic.com",))),
    "unreachable-url": lambda: (online(Use(Feature.UNREACHABLE, f"{A}/x.png answers HTTP 404", SPOT)), online(Use(Feature.DIALOG, "alert()", SPOT))),
    "unversioned-import": lambda: tuple(check(page(f'<script src="https://unpkg.com/{name}/a.js"></script>')) for name in ("@a/b", "@a/b@1")),
    "unknown-url": lambda: (check(script("fetch(result.url)")), check(script("app.openLink(result.url)"))),
    "untraced-url": lambda: tuple(check(script("var a=1,b=2;" * 100 + f'window.c=new Client(fetch,{{{key}:"{A}"}})'), browser=False) for key in ("url", "href")),
    "unknown-key": lambda: (check(IMAGE, {"resource_domains": [A]}), with_meta({"ui": {"csp": resources(A)}, "example/extra": 1})),
    "invalid-origin": lambda: (check(IMAGE, resources(f"{A}; script-src *")), check(IMAGE, resources(f"{A}/x.png"))),
    "dropped-origin": lambda: (check(IMAGE, resources("data:")), check(IMAGE, resources("data:"), hosts="vscode")),
    "wide-wildcard": lambda: (check(IMAGE, resources("https://*.github.io")), check(IMAGE, resources("https://*.a.example"))),
    "development-origin": lambda: tuple(check(IMAGE, resources("http://localhost:3000"), loopback=mode) for mode in ("warn", "allow")),
    "legacy-mismatch": lambda: tuple(with_meta({"ui": {"csp": resources(A)}, "openai/widgetCSP": {"resource_domains": listed}}) for listed in ([], [A])),
    "missing-permission": lambda: tuple(with_meta({"permissions": {name: {}}}, script("navigator.mediaDevices.getUserMedia({video: true, audio: false})")) for name in ("microphone", "camera")),
    "ungranted-permission": lambda: tuple(with_meta({"permissions": {"microphone": {}}}, script("navigator.mediaDevices.getUserMedia({audio: true})"), hosts=host) for host in ("claude", "chatgpt")),
    "openai-only": lambda: tuple(check(script(f"show(window.openai?.toolOutput); {more}")) for more in ("", HANDSHAKE)),
    "missing-handshake": lambda: tuple(check(script(f"parent.postMessage({{ method: '{method}' }}, '*')"), hosts="claude") for method in ("ready", "ui/initialize")),
    "unused-origin": lambda: (check(page(), resources(A)), check(IMAGE, resources(A))),
    "cut-script": lambda: (check(script("x = '</script>';")), check(script(r"x = '<\/script>';"))),
    "syntax-error": lambda: (check(script('x = ["a", "b"].join("\n")')), check(script('x = ["a", "b"].join(`\n`)'))),
    "unchecked-script": lambda: tuple(check(page(f'<script type="importmap">{body}</script>')) for body in ("{imports: {}}", '{"imports": {}}')),
    "blocked-dialog": lambda: (check(script("confirm('Sure?')")), check(script("dialog.confirm('Sure?')"))),
    "blocked-link": lambda: tuple(check(page(f'<a href="{A}" target="_blank">x</a>'), hosts=host) for host in ("spec", "chatgpt")),
    "view-exit": lambda: tuple(check(page(f'<a href="{url}">About</a>')) for url in ("about.html", "#about")),
    "fragment-link": lambda: tuple(check(page('<a href="#top">x</a>'), hosts=host) for host in ("spec", "vscode")),
    "remote-router": lambda: tuple(check(page(f'<script src="{A}/vue-router@4"></script><script>VueRouter.{mode}()</script>'), resources(A)) for mode in ("createWebHistory", "createWebHashHistory")),
    "unguarded-storage": lambda: (check(script("localStorage.getItem('a')")), check(script("try { localStorage.getItem('a') } catch {}"))),
    "own-policy": lambda: tuple(check(page("<script>1</script>", f'<meta http-equiv="{name}" content="script-src \'self\'">')) for name in ("Content-Security-Policy", "X-Other")),
    "dormant-code": lambda: tuple(check(script(padding + """window.t=c=>Function("__p += '"+c)"""), browser=False) for padding in ("var a=1,b=2;" * 100, "")),
    "unset-value": lambda: (remarked(Topic.UNSET_VALUE), remarked(Topic.NOT_KEPT)),
    "not-kept": lambda: (remarked(Topic.NOT_KEPT), remarked(Topic.UNSET_VALUE)),
    "page-size": lambda: (check(IMAGE, max_size=50), check(IMAGE, max_size=5000)),
}  # fmt: skip


# The rules of the hosting module are tested with the servers that they are about.
NAMES = [
    name for name in rules_of("page", "metadata", "settling") if not RULES[name].run.__module__.endswith(".hosting")
]


@pytest.mark.parametrize("name", NAMES)
def test_rule(name):
    assert_rule(name, *CASES[name]())


def test_no_message_shows_the_character_that_stands_for_an_unknown_part():
    report = online(Use(Feature.UNREACHABLE, f"{A}/{HOLE}.png answers HTTP 404", SPOT))
    assert report.findings[0].message == A + "/${...}.png answers HTTP 404"


def test_the_rule_reference_is_the_rules_own_text():
    stages = {
        "page": "The page",
        "metadata": "The metadata",
        "settling": "Suspects",
        "server": "A server's wiring",
        "browser": "In the browser",
    }
    lines = ["# Rules", "", "<!-- Made from the rules' docstrings by `make snapshots`. -->", ""]
    lines += [
        "Each heading gives the usual severity. Where the code at fault may never run, an error can be reported as a",
        "warning or a note, and a warning as a note.",
        "",
    ]
    for stage, title in stages.items():
        lines += [f"## {title}", ""]
        for rule in (rule for rule in RULES.values() if rule.stage == stage):
            lines += [f"### {rule.name} ({rule.severity})", "", rule.text, ""]
    assert_current(ROOT / "docs/rules.md", "\n".join(lines))
