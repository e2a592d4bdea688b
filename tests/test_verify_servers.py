"""`verify` of configured apps and of servers, and of pages that load from other origins."""

import ssl
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mcpfold import InputError, RemoteError
from mcpfold.options import Options
from mcpfold.showing.verify import screenshot_paths, verify_app, verify_file, verify_server
from pages_that_run import BRIDGE, RESULT, TIDE_SERVER, TIDE_TABLE, connected
from support import EXAMPLE_SERVER, FIXTURES, module, png, posix_only

pytestmark = [pytest.mark.usefixtures("chromium_path"), pytest.mark.large]


@pytest.fixture
def tides(project):
    project.write({"server.py": TIDE_SERVER, "table.html": TIDE_TABLE})
    return partial(Options, stdio=[sys.executable, "server.py"], offline=True, timeout=60)


def test_each_view_of_a_server_is_run_and_pictured_and_no_tool_is_called(project, tides):
    verified = verify_server(tides(hosts=["spec", "claude"]), screenshots=True)
    assert [(error.message, error.path, error.hosts) for error in verified.report.errors] == [
        ("uncaught opened by now", "server.py", ("spec", "claude"))
    ]
    pictures = screenshot_paths(project / "shot.png", verified.screenshots)
    assert [path.name for path in pictures] == [
        f"shot.tides-{view}.{host}.png" for view in ("clock", "table") for host in ("spec", "claude")
    ]
    assert all(picture.startswith(b"\x89PNG") for picture in pictures.values())
    assert not (project / "called").exists()


def test_a_named_tool_feeds_its_own_view(tides):
    verified = verify_server(tides(tool="tides", tool_input={"port": "dover"}))
    assert ([error.blocked for error in verified.report.errors], verified.views) == (["https://dover.example"], 1)
    with pytest.raises(InputError, match="Did you mean tides"):
        verify_server(tides(tool="tide"))
    with pytest.raises(RemoteError, match="--tool-input"):
        verify_server(tides(tool="tides"))


def test_every_call_is_waited_for_and_its_failure_is_said(project, tides):
    clicks = ["#slow", "#fail", "#hidden", "#unlisted", "#die"]
    report = verify_file(project / "table.html", tides(click=clicks)).report
    assert {(finding.severity, finding.message) for finding in report.findings} == {
        ("error", "the browser blocked https://covers.example under img-src"),
        ("warning", "the call of fail was answered with an error"),
        ("error", "the call of hidden was refused"),
        ("error", "the call of unlisted was refused"),
        ("error", "the call of die got no answer from the server"),
    }
    assert not (project / "called").exists()


def test_the_findings_of_an_app_point_at_its_sources(project):
    code = 'import "./bridge.js";\nObject.assign(window, { show(data) {\n  out.textContent = data.low.time;\n} });'
    project.write({"ui/index.html": module(body="<p id=out>Waiting</p>"), "ui/main.js": code, "ui/bridge.js": BRIDGE})
    (error,) = verify_app("tides", project / "ui", Options(tool_result=RESULT, timeout=60)).report.errors
    assert (error.rule, error.path, error.line) == ("uncaught-error", "ui/main.js", 3)


def test_a_page_that_hangs_still_gets_a_new_picture(project):
    project.write({"app.html": connected("for (;;);"), "app.png": "old"})
    assert project.run("verify", "app.html", "--timeout", "5", "--screenshot", "app.png").returncode == 1
    assert (project / "app.png").read_bytes().startswith(b"\x89PNG")


@pytest.fixture
def browser_with_web(project, chromium_path):
    """A browser for which every https origin is one loopback server, which serves the folder web/."""
    key = project / "key.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=example", "-keyout", key]
    subprocess.run([*request, "-out", project / "certificate.pem"], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(project / "certificate.pem", key)

    class Handler(SimpleHTTPRequestHandler):
        def end_headers(self):
            self.send_header("Access-Control-Allow-Origin", "*")
            super().end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=project / "web")) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        rules = f"MAP *.example 127.0.0.1:{server.server_port}, MAP * ~NOTFOUND"
        flags = f'--host-resolver-rules="{rules}" --no-proxy-server --ignore-certificate-errors'
        project.write({"browser": f'#!/bin/sh\nexec {chromium_path} {flags} "$@"'})
        (project / "browser").chmod(0o755)
        yield str(project / "browser")
        server.shutdown()


@posix_only
def test_the_sdk_from_a_cdn_shows_a_result_and_calls_a_tool(project, packages, browser_with_web):
    sdk = "@modelcontextprotocol/ext-apps%s/dist/src/app-with-deps.js"
    html = (FIXTURES / "dice/index.html").read_text().replace("https://unpkg.com", "https://cdn.example")
    probe = "<script>total.onclick = () => { throw `${total.textContent} of ${dice.children.length}` }</script>"
    project.write(
        {"index.html": html + probe, "dice.css": "", f"web/{sdk % '@2.2.0'}": (packages / (sdk % "")).read_bytes()}
    )
    options = Options(
        meta={"resourceDomains": ["https://cdn.example"]},
        browser=browser_with_web,
        tool_result={"rolls": [40, 2]},
        stdio=[sys.executable, str(EXAMPLE_SERVER)],
        click=["#total", "#roll", "#total"],
        timeout=60,
    )
    messages = [error.message for error in verify_app("dice", project.root, options).report.errors]
    assert sorted(message.rpartition(" of ")[2] for message in messages) == ["2", "5"]
    assert "uncaught Total 42 of 2" in messages


@posix_only
def test_a_declared_origin_loads_and_what_goes_wrong_there_is_named(project, browser_with_web):
    tags = "<img src=https://cdn.example/a.png><script src=https://cdn.example/gone.js></script><script src=https://cdn.example/b.js></script>"
    project.write(
        {"app.html": connected(body=tags), "web/a.png": png(1), "web/b.js": "throw new RangeError('no tide')"}
    )
    meta = {"resourceDomains": ["https://cdn.example"]}
    options = Options(meta=meta, hosts=["spec", "claude"], browser=browser_with_web, timeout=60)
    assert {(error.message, error.hosts) for error in verify_file(project / "app.html", options).report.errors} == {
        ("https://cdn.example/gone.js did not load", ("spec", "claude")),
        ("uncaught RangeError: no tide", ("spec", "claude")),
    }
