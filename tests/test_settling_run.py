"""The run that settles suspects: what it tells the gate, and that it leaves no trace."""

import asyncio
import os
import signal
import socket
import subprocess
import sys

import pytest

from mcpfold import ToolError
from mcpfold.browser import chromium, program
from mcpfold.browser.running import run_offline
from mcpfold.browser.sample import Sample
from mcpfold.options import Options
from mcpfold_lint.policy.host import built_in
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.source import Source
from mcpfold_lint.visit import Ending
from pages_that_run import connected
from support import linux_only, posix_only, processes_with, script, wait_until

pytestmark = pytest.mark.usefixtures("chromium_path")
SPEC = built_in("spec")


def visit(html, csp=None, host=SPEC, result=None, **options):
    page, sample = Source("app.html", html.encode()), Sample(tool_result=result)
    settings = Options(**{"timeout": 60, **options})
    return run_offline(page, Metadata.of(csp or {}), [host], sample, settings)[0]


@pytest.mark.parametrize("host", ["spec", "vscode"])
def test_real_use_is_told_from_a_probe_and_placed_at_its_call(host):
    probes = [
        "Function('')",
        "Function('return this')()",
        "eval('1')",
        "eval('(function* () {})')",
        "Function('return globalThis')",
        "Function('return true')",
    ]
    uses = [
        "Function('a', 'return a + 1')",
        "eval('row.price')",
        "Function('return 2 + 2')",
        "Function('return 1 + x')",
        "Function(' '.repeat(20) + 'draw()')",
    ]
    html = script("".join(f"\n/* é😀 */ try {{ {call} }} catch {{}}" for call in probes + uses))
    seen = [(blocked.caller.place(), blocked.is_probe) for blocked in visit(html, host=built_in(host)).blocked]
    assert [(place.line, place.column, is_probe) for place, is_probe in seen] == [
        (5 + index, 16, index < len(probes)) for index in range(len(probes + uses))
    ]


def test_a_test_for_webassembly_is_told_from_its_use():
    code = """const empty = [0, 97, 115, 109, 1, 0, 0, 0], padded = [...empty, 0, 0x80, 8, ...Array(1024).fill(0)];
    try { new WebAssembly.Module(new Uint8Array(empty)) } catch {}
    try { new WebAssembly.Module(new Uint8Array(padded)) } catch {}
    WebAssembly.compile(new Uint8Array(padded)).catch(() => {})"""
    seen = [(each.word, each.caller.place().line, each.is_probe) for each in visit(script(code)).blocked]
    assert seen == [("wasm-eval", 5, True), ("wasm-eval", 6, False), ("wasm-eval", 7, False)]


def test_work_that_comes_after_timers_and_a_long_task_is_waited_for():
    code = """const sleep = ms => new Promise(resume => setTimeout(resume, ms));
    (async () => { await sleep(300); for (const end = Date.now() + 1500; Date.now() < end;); await sleep(400); eval('late') })()"""
    assert [blocked.word for blocked in visit(script(code)).blocked] == ["eval"]


def test_a_page_says_whether_it_tried_to_connect_and_whether_it_did_its_job():
    cdn = {"resourceDomains": ["https://cdn.example"]}
    visits = [
        visit(script("window.answer = 42")),
        visit(connected(), result={"structuredContent": {}}),
        visit(connected().replace("appInfo", "clientInfo"), result={"structuredContent": {}}),
        visit(connected(body="<script src=https://cdn.example/a.js></script>"), cdn),
    ]
    assert [(each.tried_handshake, each.did_its_job) for each in visits] == [
        (False, True),
        (True, True),
        (True, False),
        (True, False),
    ]


@linux_only
def test_a_crash_is_no_finished_run(project, chromium_path):
    project.write({"small": f'#!/bin/sh\nexec {chromium_path} --js-flags=--max-old-space-size=32 "$@"'})
    (project / "small").chmod(0o755)
    crashed = visit(script("for (const kept = []; ; ) kept.push(new Array(1e5).fill(0.5))"), browser="./small")
    assert (crashed.ending, crashed.did_its_job) == (Ending.CRASHED, False)


def test_it_opens_no_connection_of_any_kind():
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        port, udp_port = tcp.getsockname()[1], udp.getsockname()[1]
        origins = [f"http://{name}:{port}" for name in ("127.0.0.1", "localhost")]
        code = f"""for (const origin of {origins}) {{
          fetch(origin).catch(() => {{}}); navigator.sendBeacon(origin); new Image().src = origin + '/a.png'; open(origin);
          new EventSource(origin); new WebSocket(origin.replace('http', 'ws'));
          new Worker(URL.createObjectURL(new Blob([`fetch("${{origin}}").catch(() => {{}})`])));
          document.head.append(Object.assign(document.createElement('link'), {{rel: 'preconnect', href: origin}}));
        }}
        const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{udp_port}'}},
          {{urls: 'turn:127.0.0.1:{port}?transport=tcp', username: 'a', credential: 'b'}}]}});
        peer.createDataChannel('a'); peer.setLocalDescription(); setTimeout(() => {{}}, 1000)"""
        allows_all = built_in("chatgpt")._replace(policies=(("default-src * ws: blob: 'unsafe-inline'",),))
        seen = visit(script(code), host=allows_all)
        assert (seen.blocked, seen.thrown) == ((), ())
        assert {load.was_stopped for load in seen.failed} == {True}
        for listener, take in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                take()


def test_it_can_be_started_from_a_running_event_loop():
    async def inside():
        return visit(connected())

    assert asyncio.run(inside()).ending is Ending.FINISHED


@posix_only
def test_the_sandbox_is_off_only_for_root(monkeypatch):
    for user, is_off in ((0, True), (1000, False)):
        monkeypatch.setattr(os, "geteuid", lambda user=user: user)
        assert ("--no-sandbox" in chromium.flags(offline=True)) is is_off


@posix_only
def test_a_browser_that_is_missing_or_does_not_start_is_named(project, monkeypatch):
    project.write({"broken": "#!/bin/sh\necho 'libnss3.so is missing' >&2; exit 1"})
    (project / "broken").chmod(0o755)
    with pytest.raises(ToolError, match=r"broken did not start\. It said: libnss3\.so is missing"):
        visit(connected(), browser="./broken")
    with pytest.raises(ToolError, match="cannot find the browser nowhere"):
        program.find("nowhere")
    monkeypatch.delenv("MCPFOLD_BROWSER", raising=False)
    monkeypatch.setenv("PATH", str(project.root))
    (project / "broken").rename(project / "microsoft-edge")
    assert (program.find(True), program.find(False)) == (project / "microsoft-edge", None)


@linux_only
@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_and_no_profile_is_left(ending, project, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("t")
    project.write({"app.html": connected("for (;;);" if ending else "")})
    environment = os.environ | {"TMPDIR": str(temporary), "MARKER": str(temporary)}
    command = [sys.executable, "-m", "mcpfold", "verify", "app.html", "--offline", "--timeout", "100"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        if ending:
            wait_until(lambda: any(is_renderer(pid) for pid in running_in(temporary)), 60)
            process.send_signal(ending)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    wait_until(lambda: not running_in(temporary) and not processes_with(f"MARKER={temporary}"), 60)
    assert list(temporary.iterdir()) == []


def command_line(pid):
    try:
        with open(f"/proc/{pid}/cmdline", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def running_in(folder):
    """The browser's children overwrite their environment, but their command lines name the profile."""
    return [pid for pid in os.listdir("/proc") if pid.isdigit() and str(folder) in command_line(pid)]


def is_renderer(pid):
    return "--type=renderer" in command_line(pid)
