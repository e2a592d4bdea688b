"""`verify` and `preview`, in real Chromium."""

import http.client
import json
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from support import EXAMPLE_SERVER, MCPFOLD, command, page, png

pytestmark = pytest.mark.usefixtures("chromium_path")
SERVER = command(sys.executable, EXAMPLE_SERVER)
BRIDGE = """const send = (message) => parent.postMessage({jsonrpc: "2.0", ...message}, "*");
onmessage = ({data}) => {
  if (data.id === 0) send({method: "ui/notifications/initialized"});
  if (data.method === "ui/notifications/tool-result") show(data.params.structuredContent);
};
send({id: 0, method: "ui/initialize", params: {}});"""
COVER = page(f"<p>Cover</p><img id=cover><script>const show = book => cover.src = book.url; {BRIDGE}</script>")


def connected(code="", body="<p>Hello</p>"):
    return page(f"{body}<script>const show = () => {{}}; {BRIDGE}</script><script>\n{code}</script>")


def verified(project, html, *flags):
    findings = project.write({"a.html": html}).findings("verify", "a.html", *flags)
    return [(f["rule"], f["severity"], f["blocked"]) for f in findings]


def test_an_app_on_the_real_sdk_shows_a_result_and_calls_a_tool(dice, cdn):
    probe = "<script>total.onclick = () => { throw Error(total.textContent + ' of ' + dice.children.length) }</script>"
    dice.write(
        {"index.html": (dice / "index.html").read_text() + probe, "index.meta.json": {"resourceDomains": [cdn.origin]}}
    )
    dice.run("build", ".", "-o", "out/app.html")
    dice.write({"result.json": {"rolls": [40, 2]}})
    clicks = ("--click", "#total", "--click", "#roll", "--click", "#total")
    first, second = dice.findings(
        "verify", "out/app.html", "--tool-result", "result.json", "--stdio", SERVER, *clicks, "--screenshot", "a.png"
    )
    assert first["message"] == "uncaught Error: Total 42 of 2"
    assert second["message"].endswith(" of 5")
    assert (dice / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("host", ["spec", "claude", "chatgpt", "goose"])
def test_an_origin_from_the_tool_result_is_caught_where_check_can_only_note_it(host, project):
    project.write({"result.json": {"structuredContent": {"url": "https://covers.example/1.png"}}})
    assert verified(project, COVER, "--tool-result", "result.json", "--offline", "--host", host) == [("policy-violation", "error", "https://covers.example")]  # fmt: skip
    assert [(f["rule"], f["severity"]) for f in project.findings("check", "a.html")] == [("unknown-url", "note")]


def test_threejs_needs_eval_once_it_has_a_scene(project, packages):
    html = (packages / ".published/threejs.html").read_bytes()
    project.write({"scene.json": {"code": "new THREE.Scene()"}})
    flags = ("--tool-input", "scene.json", "--offline")
    assert verified(project, html, *flags) == [("policy-violation", "error", "eval")]
    assert verified(project, html, *flags, "--host", "claude") == []


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (connected("try { new Function('') } catch {}"), []),
        (connected("Promise.reject(Error('x'))"), [("uncaught-error", "error", None)]),
        (connected("fetch('/api').catch(() => {})"), [("policy-violation", "error", "self")]),
        (connected(body="<p>x</p><img src=a.png>"), [("failed-load", "error", "self")]),
        (connected(body=""), [("blank-view", "warning", None)]),
        (page("<p>x</p>"), [("no-handshake", "warning", None)]),
        (connected().replace("ui/notifications/initialized", "x"), [("no-handshake", "error", None)]),
        (connected("for (;;);"), [("page-hangs", "error", None)]),
    ],
    ids=["probe", "rejection", "fetch", "image", "blank", "static", "half", "hang"],
)
def test_what_verify_reports(html, expected, project):
    assert verified(project, html, "--offline", "--timeout", "10") == expected


def test_offline_lets_no_request_out(project, cdn):
    socket_origin = cdn.origin.replace("http", "ws")
    cdn.routes["/a.png"] = png(1)
    project.write({"a.meta.json": {"resourceDomains": [cdn.origin], "connectDomains": [socket_origin]}})
    html = connected(f"new WebSocket('{socket_origin}')", f"<p>x</p><img src={cdn.origin}/a.png>")
    assert verified(project, html, "--offline") == [("failed-load", "note", None)]
    assert cdn.requests == []
    assert verified(project, html) == []
    assert ("GET", "/a.png") in cdn.requests


def test_a_missing_browser_or_element_is_exit_2(project):
    project.write({"a.html": connected()})
    for flags, message in (
        (("--browser", "nowhere"), "cannot find the browser"),
        (("--click", "#none", "--timeout", "12"), "cannot click #none"),
    ):
        result = project.run("verify", "a.html", *flags)
        assert (result.returncode, message in result.stderr) == (2, True)


@contextmanager
def preview(project, *flags):
    with subprocess.Popen(
        [*MCPFOLD, "preview", ".", *flags], cwd=project.root, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def view_of(tab):
    return tab.frame_locator("#view iframe").frame_locator("iframe")


def test_preview_runs_the_app_calls_the_server_and_follows_saves(dice, browser):
    with preview(dice, "--vendor", "--tool-result", "result.json", "--stdio", SERVER) as url, browser.new_page() as tab:
        expect.set_options(timeout=20_000)
        tab.goto(url)
        expect(view_of(tab).locator("#total")).to_have_text("Total 19")
        expect(tab.locator("#parts")).to_contain_text("app-with-deps.js")
        tab.fill("#result", json.dumps({"structuredContent": {"rolls": [99]}}))
        tab.click("#send")
        expect(view_of(tab).locator("#total")).to_have_text("Total 99")
        view_of(tab).locator("#roll").click()
        expect(view_of(tab).locator("li")).to_have_count(5)
        tab.click("text=dark")
        expect(view_of(tab).locator("html")).to_have_css("color-scheme", "dark")
        dice.write({"dice.css": "@import 'missing.css';"})
        expect(tab.locator("#findings")).to_contain_text("missing.css does not exist")
        dice.write({"missing.css": "h1 { margin: 7px }"})
        expect(view_of(tab).locator("h1")).to_have_css("margin-top", "7px")


def test_preview_shows_live_violations_per_host_and_the_apps_text_as_text(project, browser):
    attack = "<img id=planted src=x>"
    project.write(
        {
            "index.html": COVER
            + f"<script>send({{method: '{attack}'}}); try {{ eval('a.b') }} catch {{}}; throw '{attack}'</script>"
        }
    )
    project.write({"result.json": {"url": "https://covers.example/1.png"}})
    with preview(project, "--tool-result", "result.json") as url, browser.new_page() as tab:
        expect.set_options(timeout=20_000)
        tab.goto(url)
        expect(tab.locator("#findings")).to_contain_text('"resourceDomains": ["https://covers.example"]')
        expect(tab.locator("#findings")).to_contain_text("blocked-eval")
        expect(tab.locator("#findings")).to_contain_text(attack)
        expect(tab.locator("#messages")).to_contain_text(attack)
        assert tab.locator("#planted").count() == 0
        assert not tab.locator("#view iframe").get_attribute("src").startswith(url)
        tab.click("text=claude")
        expect(tab.locator("#findings")).not_to_contain_text("eval")


def test_preview_serves_only_its_own_pages_to_its_own_origin(project):
    with preview(project.write({"index.html": page("x"), "secret.txt": "hunter2"})) as url:

        def status(path, method="GET", **headers):
            connection = http.client.HTTPConnection(url.split("/")[2])
            connection.request(
                method, path, "{}" if method == "POST" else None, {k.replace("_", "-"): v for k, v in headers.items()}
            )
            return connection.getresponse().status

        assert [
            status(path) for path in ("/", "/state", "/secret.txt", "/../secret.txt", "/state?host=secret.txt")
        ] == [200, 200, 404, 404, 400]
        assert status("/state", Host="rebound.example") == 403
        assert status("/state", Origin="https://other.example") == 403
        assert status("/state", Sec_Fetch_Site="same-site") == 403
        assert status("/server", "POST") == status("/server", "POST", Origin="null") == 403
