"""`preview`, used through a browser as a person would."""

import http.client
import json
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import expect

from mcpfold.options import Options
from mcpfold.showing.verify import verify_app
from mcpfold_lint.policy.host import BUILT_IN
from pages_that_run import DECLARED, REPORTS_HEIGHT, RESULT, SAVES, SHOWS_COVER, TIDE_SERVER, connected
from support import EXAMPLE_SERVER, MCPFOLD, command, page, wait_until

pytestmark = pytest.mark.large
expect.set_options(timeout=60_000)


@contextmanager
def preview(project, *flags):
    with subprocess.Popen(
        [*MCPFOLD, "preview", *flags], cwd=project.root, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@pytest.fixture
def tab(browser):
    with browser.new_page() as opened:
        opened.set_default_timeout(60_000)
        yield opened


def view_of(tab):
    return tab.frame_locator("#view iframe").frame_locator("iframe")


def expect_shown(tab, selector, text):
    """Playwright gives up, rather than looks again, when the frame that it is reading is replaced."""

    def is_shown():
        with suppress(PlaywrightError):
            return view_of(tab).locator(selector).text_content() == text

    wait_until(is_shown, 60)


def send(tab, text):
    tab.fill("#result", text if isinstance(text, str) else json.dumps(text))
    tab.click("#send")


def test_it_runs_the_app_calls_the_server_and_follows_saves(dice, tab):
    server = command(sys.executable, EXAMPLE_SERVER)
    with preview(dice, ".", "--vendor", "--tool-result", "result.json", "--stdio", server) as url:
        tab.goto(url)
        expect_shown(tab, "#total", "Total 19")
        expect(tab.locator("#parts")).to_contain_text("app-with-deps.js")
        send(tab, {"rolls": [99]})
        expect_shown(tab, "#total", "Total 99")
        view_of(tab).locator("#roll").click()
        expect(view_of(tab).locator("li")).to_have_count(5)
        tab.click("#themes >> text=dark")
        expect(view_of(tab).locator("html")).to_have_css("color-scheme", "dark")
        dice.write({"dice.css": "@import 'missing.css';"})
        expect(tab.locator("#findings")).to_contain_text("missing.css does not exist")
        dice.write({"missing.css": "h1 { margin: 7px }"})
        expect(tab.locator("#status")).to_have_text("passes")
        expect(view_of(tab).locator("h1")).to_have_css("margin-top", "7px")


FAULTY_PAGES = {
    "sound": connected(),
    "loads": connected(show=f"{SHOWS_COVER}; document.body.append(Object.assign(new Image(), {{src: data.high.slice(3)}}))"),
    "static": page("<p>High water</p><script>localStorage.getItem('tide')</script>"),
    "refused": connected().replace("appInfo", "clientInfo"),
    "looks": connected(f"{REPORTS_HEIGHT % 'document.body.offsetHeight + 24'};{SAVES}", css="body { height: 100vh; color: #111 }", show=""),
}  # fmt: skip


@pytest.mark.parametrize("name", FAULTY_PAGES)
def test_it_gives_the_findings_that_verify_gives_on_every_host(name, project, tab):
    project.write({"index.html": FAULTY_PAGES[name], "index.result.json": RESULT})
    with preview(project, ".", "--host", "spec", "--timeout", "60") as url:
        tab.goto(url)
        for host in BUILT_IN:
            report = verify_app("app", project.root, Options(hosts=[host], offline=True, timeout=60)).report
            findings = report.errors + report.warnings
            assert bool(findings) is (name != "sound")
            tab.click(f"#hosts >> text={host}")
            expect(tab.locator("#status")).not_to_have_text("running")
            expect(tab.locator("#findings .message")).to_have_text([finding.message for finding in findings])
            expect(tab.locator("#findings .place")).to_have_text([str(finding.place) for finding in findings])


def test_a_corrected_result_clears_the_old_findings_and_a_flood_hides_no_origin(project, tab):
    show = "for (const src of data.images) document.body.append(Object.assign(new Image(), {src})); out.textContent = data.images.length"
    with preview(project.write({"index.html": connected(show=show)}), ".") as url:
        tab.goto(url)
        expect(tab.locator("#status")).to_have_text("passes")
        send(
            tab, {"images": [*(f"https://a.example/{n}.png" for n in range(320)), "https://b.example/1.png", "no.png"]}
        )
        expect(tab.locator("#findings .message")).to_have_count(3)
        expect(tab.locator("#findings")).to_contain_text("https://b.example")
        send(tab, "[1]")
        expect(tab.locator("#result-problem")).to_contain_text("must be a JSON object")
        send(tab, {"images": []})
        expect_shown(tab, "#out", "0")
        expect(tab.locator("#status")).to_have_text("passes")


def test_sending_to_an_app_that_never_connected_is_an_error(project, tab):
    with preview(project.write({"index.html": page("<p>High water</p>")}), ".") as url:
        tab.goto(url.replace("127.0.0.1", "localhost"))
        expect(tab.locator("#status")).to_have_text("1 warning")
        expect(tab.locator("#no-messages")).to_be_visible()
        send(tab, RESULT)
        expect(tab.locator("#findings .error")).to_contain_text("never finished connecting")


def test_choices_outlast_a_reload_and_a_restart_until_the_result_file_changes(project, tab):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    with preview(project.write({"index.html": connected(), "index.result.json": RESULT}), ".", "--port", port) as url:
        tab.goto(url)
        tab.focus("#hosts input:checked")
        tab.keyboard.press("ArrowRight")
        expect_shown(tab, "#out", "06:12")
        expect(tab.locator("#status")).to_have_text("passes")
        expect(tab.locator("#hosts input[value=claude]")).to_be_focused()
        send(tab, {"high": "typed"})
        expect_shown(tab, "#out", "typed")
        tab.reload()
        expect_shown(tab, "#out", "typed")
        expect(tab.locator("#hosts input:checked")).to_have_value("claude")
    expect(tab.locator("#status")).to_have_text("stopped")
    with preview(project, ".", "--port", port):
        expect(tab.locator("#status")).to_have_text("passes")
        expect_shown(tab, "#out", "typed")
        project.write({"index.result.json": {"high": "edited"}})
        expect_shown(tab, "#out", "edited")


def test_it_shows_a_servers_own_view_and_its_stderr_and_keeps_a_late_reply_out(project, tab):
    with preview(project.write({"server.py": TIDE_SERVER}), "--stdio", command(sys.executable, "server.py")) as url:
        tab.goto(url)
        tab.select_option("#views", "ui://tides/table.html")
        view_of(tab).locator("#fail").click()
        expect(tab.locator("#stderr")).to_contain_text("the gauge is dry")
        expect(tab.locator("#findings")).to_contain_text("the call of fail was answered with an error")
        with tab.expect_response(lambda response: '"slow"' in (response.request.post_data or "")):
            view_of(tab).locator("#slow").click()
            tab.click("#hosts >> text=claude")
        expect(tab.locator("#status")).to_have_text("passes")
        expect(tab.locator("#messages")).not_to_contain_text("covers.example")


def test_a_resize_tells_the_app_and_nothing_overflows_a_phone(project, tab):
    follows = "addEventListener('message', ({data}) => data.params?.containerDimensions && (out.textContent = data.params.containerDimensions.width))"
    with preview(
        project.write({"index.html": connected(follows, show=SHOWS_COVER), "index.result.json": RESULT}), "."
    ) as url:
        tab.goto(url)
        expect(tab.locator("#status")).to_have_text("1 error")
        tab.set_viewport_size({"width": 320, "height": 640})
        expect_shown(tab, "#out", "296")
        assert tab.evaluate("document.documentElement.scrollWidth") == 320
        project.write({"index.meta.json": DECLARED})
        expect(tab.locator("#findings")).to_contain_text("https://covers.example/1.png did not load")


def test_the_apps_text_stays_text(project, tab):
    markup = "<img id=planted src=x>"
    with preview(project.write({"index.html": connected(f"tell('{markup}'); throw '{markup}'")}), ".") as url:
        tab.goto(url)
        expect(tab.locator("#findings")).to_contain_text(markup)
        expect(tab.locator("#messages")).to_contain_text(markup)
        assert tab.locator("#planted").count() == 0
        assert not tab.locator("#view iframe").get_attribute("src").startswith(url)


def test_it_serves_only_its_own_pages_to_its_own_origin(project):
    with preview(project.write({"index.html": page("x"), "secret.txt": "hunter2"}), ".") as url:

        def status(path, method="GET", **headers):
            connection = http.client.HTTPConnection(url.split("/")[2])
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, path, "{}" if method == "POST" else None, named)
            return connection.getresponse().status

        assert [status(path) for path in ("/", "/changes", "/secret.txt", "/../secret.txt")] == [200, 200, 404, 404]
        assert status("/show", "POST", Origin=url.rstrip("/")) == 200
        assert status("/changes", Host="rebound.example") == 403
        assert status("/changes", Origin="https://other.example") == 403
        assert status("/changes", Sec_Fetch_Site="same-site") == 403
        assert status("/message", "POST") == status("/message", "POST", Origin="null") == 403
