"""What `verify` finds, in real Chromium."""

import pytest

from mcpfold import InputError
from mcpfold.options import Options
from mcpfold.showing.verify import verify_file
from pages_that_run import REPORTS_HEIGHT, RULE_CASES, SHOWS_COVER, Case, connected, fed
from rule_cases import assert_rule, rules_of
from support import page

pytestmark = pytest.mark.usefixtures("chromium_path")


def verified(project, case):
    case = case if isinstance(case, Case) else Case(case)
    options = Options(**{"offline": True, "timeout": 60, **case.options})
    return verify_file(project.write({"app.html": case.html}) / "app.html", options).report


def found(report):
    return [(finding.rule, finding.severity) for finding in report.errors + report.warnings]


@pytest.mark.parametrize("name", rules_of("browser"))
def test_each_rule_fires_on_its_fault_and_not_on_a_near_miss(name, project):
    failing, near_miss = (verified(project, case) for case in RULE_CASES[name])
    assert found(near_miss) == []
    assert_rule(name, failing, near_miss)


def test_a_finding_is_reported_once_with_its_hosts_and_its_true_place(project):
    report = verified(project, Case(connected("\n  eval('out.title')"), {"hosts": ["all"]}))
    assert [(f.rule, f.hosts, f.line, f.column) for f in report.errors] == [
        ("policy-violation", ("spec", "vscode", "goose"), 16, 3),
        ("uncaught-error", ("spec", "vscode", "goose"), 16, 3),
    ]


def test_storage_throws_only_where_the_host_makes_it(project):
    hosts = ["all", "inspector", "librechat"]
    (error,) = verified(project, Case(connected("localStorage.setItem('a', 1)"), {"hosts": hosts})).errors
    assert (error.hosts, "SecurityError" in error.message) == (("claude", "inspector"), True)


def test_whatever_is_thrown_is_described(project):
    throws = "Promise.reject(); Promise.reject(''); Promise.reject({code: 7}); setTimeout(() => { throw new Error() }); throw 'text'"
    messages = {error.message for error in verified(project, connected(throws)).errors}
    assert messages == {f"uncaught {what}" for what in ("undefined", '""', '{"code":7}', "Error", "text")}


def test_what_a_worker_or_a_nested_frame_is_refused_is_seen(project):
    worker = "new Worker(URL.createObjectURL(new Blob([`fetch('https://api.example').catch(() => {})`]))); setTimeout(() => {}, 1000)"
    html = connected(worker, '<iframe srcdoc="<img src=https://img.example/a.png>"></iframe>')
    report = verified(project, Case(html, {"hosts": ["claude"]}))
    assert {error.blocked for error in report.errors} == {"https://api.example", "https://img.example"}


def test_a_height_that_follows_the_frame_is_told_from_one_that_fills_up(project):
    reports = REPORTS_HEIGHT % "document.body.offsetHeight + 24"
    (endless,) = verified(project, connected(reports, css="body { height: 100vh }")).warnings
    assert "without end" in endless.message
    fills = "let rows = 0; (function add() { out.style.height = `${600 + 30 * rows}px`; if (rows++ < 20) requestAnimationFrame(add) })();"
    assert found(verified(project, connected(fills + reports))) == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('}, "*");', '}, ["http://localhost", 5173].join(":"));', "origin http://localhost:5173"),
        ("if (!data.method)", "if (origin === 'https://claude.example' && !data.method)", "read the origin"),
    ],
)
def test_a_handshake_that_fails_on_a_pinned_origin_is_named_as_such(old, new, cause, project):
    (error,) = verified(project, connected().replace(old, new)).errors
    assert (error.rule, cause in error.why) == ("no-handshake", True)


def test_a_static_page_is_an_error_only_on_the_host_that_hides_it(project):
    report = verified(project, Case(page("<p>High water</p>"), {"hosts": ["all"]}))
    assert [(f.severity, f.hosts) for f in report.findings] == [
        ("error", ("claude",)),
        ("warning", ("spec", "chatgpt", "vscode", "goose")),
    ]


def test_an_apps_sdk_widget_runs_under_chatgpt_alone(project):
    code = """const draw = () => { if (openai.toolOutput.high !== '06:12' || openai.theme !== 'dark') throw 'wrong' };
    addEventListener('openai:set_globals', draw); draw();
    go.onclick = async () => { await openai.setWidgetState({n: 1}); await openai.sendFollowUpMessage({prompt: 'More'}); out.textContent = openai.widgetState.n };"""
    html = page(f"<p id=out>Tides</p><button id=go>Go</button><script>{code}</script>")
    assert found(verified(project, fed(html, hosts=["chatgpt"], theme="dark", click=["#go", "text=1"]))) == []
    assert "openai is not defined" in str(verified(project, fed(html)))


def test_the_page_gets_the_chosen_theme_and_width(project):
    code = "ready.then(({hostContext: c}) => { throw [c.theme, matchMedia('(prefers-color-scheme: dark)').matches, innerWidth, c.containerDimensions.width].join() })"
    (error,) = verified(
        project, Case(connected(code), {"theme": "dark", "width": 380, "hosts": ["spec", "goose"]})
    ).errors
    assert error.message == "uncaught dark,true,380,380"


def test_text_that_follows_the_hosts_variables_or_the_media_query_is_readable(project):
    css = "#out { color: var(--color-text-primary, #111) } b { color: #111 } @media (prefers-color-scheme: dark) { b { color: #eee } } i { color: #111; background: #fff }"
    adopts = "ready.then(host => Object.entries(host.hostContext.styles.variables).forEach(pair => document.body.style.setProperty(...pair)))"
    assert found(verified(project, connected(adopts, "<b>High</b><i>Low</i><u>Slack</u>", css))) == []


def test_clicks_reach_into_shadow_roots_and_below_the_fold_of_an_app_that_polls(project):
    code = """const root = holder.attachShadow({mode: 'open'}); root.innerHTML = '<button id=go>Go</button>'; let clicks = 0;
    root.firstChild.onclick = () => { if (++clicks === 5) throw 'five' };
    (function poll() { out.textContent = Date.now(); ask('ping'); setTimeout(poll, 200) })();"""
    html = connected(
        code + REPORTS_HEIGHT % "document.body.offsetHeight + 30", '<div id=holder style="margin-top: 2000px"></div>'
    )
    report = verified(project, Case(html, {"click": ["#go"] * 5, "timeout": 20}))
    assert [error.message for error in report.errors] == ["uncaught five"]


@pytest.mark.parametrize("selector", ["#typo", "#off", "#covered", "]["])
def test_a_click_that_cannot_be_made_is_an_input_error(selector, project):
    body = '<button id=off disabled>A</button><div style="position: relative"><button id=covered>B</button><div style="position: absolute; inset: 0"></div></div>'
    with pytest.raises(InputError, match="cannot click"):
        verified(project, Case(connected(body=body), {"click": [selector], "timeout": 8}))


def test_a_page_with_its_own_node_and_range_is_judged_all_the_same(project):
    html = connected("class Node {}; function Range() {}; let innerHeight = 0", css="p { color: #111 }")
    assert found(verified(project, html)) == [("unreadable-text", "warning")]


def test_the_size_budget_is_enforced(project):
    assert found(verified(project, Case(connected(), {"max_size": 100}))) == [("page-size", "error")]


def test_the_result_beside_the_page_is_the_default_sample(project):
    project.write({"app.result.json": {"cover": "https://covers.example/1.png"}})
    assert [error.blocked for error in verified(project, connected(show=SHOWS_COVER)).errors] == [
        "https://covers.example"
    ]


def test_threejs_needs_eval_once_it_has_a_scene(project, packages):
    html, scene = (packages / ".published/threejs.html").read_bytes(), {"code": "new THREE.Scene()"}
    report = verified(project, Case(html, {"tool_input": scene, "hosts": ["spec", "claude"]}))
    assert [(error.blocked, error.hosts) for error in report.errors] == [("eval", ("spec",))]


@pytest.mark.parametrize("name", ["blocked-download", "view-navigated", "uncaught-error", "policy-violation"])
def test_the_helper_of_a_built_page_hides_no_fault(name, project):
    failing = RULE_CASES[name][0]
    built = project.build({"index.html": failing.html + "<a href='#top'>top</a>"}, check=False)
    assert "navigation" in built.html
    assert name in [rule for rule, _ in found(verified(project, Case(built.html, failing.options)))]
