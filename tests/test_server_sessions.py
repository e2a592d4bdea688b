"""Talking to servers: the protocol's corners, and what goes wrong."""

import json
import os
import shutil
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from threading import Thread

import pytest
import uvicorn
from mcp.server import MCPServer

import mcpfold
from mcpfold.api import audit
from mcpfold.options import Options
from mcpfold.project_environment import environment_for
from mcpfold.server import command, session
from mcpfold_lint.protocol import MIME_TYPE
from scripting import OPENS, URI, VIEW, audited, scripted
from support import posix_only, wait_until


def connected(**options):
    return session.connect(Options(timeout=60, **options))


def demo(text=VIEW, **settings):
    server = MCPServer("demo", log_level="CRITICAL", **settings)
    server.resource(URI, name="app", mime_type=MIME_TYPE)(lambda: text)
    server.tool(name="show", meta=OPENS["_meta"])(lambda: "shown")
    return server


@contextmanager
def serving(app):
    server = uvicorn.Server(uvicorn.Config(app, host="127.0.0.1", port=0, log_level="critical"))
    thread = Thread(target=server.run, daemon=True)
    thread.start()
    wait_until(lambda: server.started)
    try:
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join(10)


def test_an_empty_cursor_continues_a_list():
    pages = {"first": {"tools": [], "nextCursor": ""}, "": {"tools": [OPENS], "nextCursor": None}}
    assert audited(scripted(pages)).findings == []


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ({"tools": {"first": {"tools": [], "nextCursor": ""}, "": {"tools": [], "nextCursor": ""}}}, "never ends"),
        ({"tools": [{"title": "nameless"}]}, "each have a name"),
        ({"resources": {"first": {}}}, "each have a uri"),
        ({"errors": {"initialize": {"code": 1, "message": "go away"}}}, "refused the handshake: go away"),
        ({"errors": {"tools/list": {"code": 1, "message": "no database"}}}, "would not list its tools: no database"),
        ({"contents": [{"uri": URI, "blob": "a"}]}, "not valid base64"),
    ],
)
def test_a_malformed_answer_is_named(script, message):
    with pytest.raises(mcpfold.RemoteError, match=message):
        audited(scripted(script=script))


def test_what_a_server_prints_by_mistake_is_skipped():
    assert audited(scripted(script={"banner": 'Starting\n[1]\n{"id": 99}'})).findings == []


def test_a_session_serves_threads_outlives_a_timeout_and_notices_death():
    with connected(stdio=scripted()) as talk:
        with pytest.raises(mcpfold.RemoteError, match=r"no answer within 0\.1 s"):
            talk.request("ignore", seconds=0.1)
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(lambda n: talk.request("echo", {"n": n})["n"], range(99))) == list(range(99))
        assert talk.inbox.ended is None
        with pytest.raises(mcpfold.RemoteError, match=r"exit status 1.*out of coffee"):
            talk.request("die")
        assert (talk.inbox.ended is None, talk.stderr().strip()) == (False, "out of coffee")
        with pytest.raises(mcpfold.RemoteError, match="exit status 1"):
            talk.request("echo")


@pytest.mark.parametrize("json_response", [False, True])
def test_a_large_page_comes_over_http_and_a_redirect_within_the_origin_is_followed(json_response):
    text = f"{VIEW}<!--{'é' * 1_100_000}-->"
    app = demo(text).streamable_http_app(json_response=json_response)
    with serving(app) as origin, connected(server=f"{origin}/mcp/") as talk:
        assert talk.read(URI)["contents"][0]["text"] == text
        assert talk.call("show", None)["content"][0]["text"] == "shown"


def test_a_server_that_takes_no_handshake():
    app = demo().streamable_http_app()

    async def modern_only(scope, receive, send):
        if scope["type"] != "http" or b"mcp-method" in dict(scope["headers"]):
            return await app(scope, receive, send)
        refusal = {"jsonrpc": "2.0", "id": 1, "error": {"code": -32022, "message": "unsupported version"}}
        await send({"type": "http.response.start", "status": 400, "headers": []})
        return await send({"type": "http.response.body", "body": json.dumps(refusal).encode()})

    with serving(modern_only) as origin:
        report, views = audit(Options(server=f"{origin}/mcp", timeout=60))
    assert (report.findings, views) == ([], 1)


def test_an_sse_only_server_is_named_as_such():
    with serving(demo().sse_app()) as origin, pytest.raises(mcpfold.RemoteError, match=r"only the old HTTP\+SSE"):
        audit(Options(server=f"{origin}/sse", timeout=60))


def test_credentials_do_not_follow_a_redirect_to_another_origin(cdn, start_web):
    other = start_web()
    cdn.routes["/mcp"] = (307, {"location": f"{other.origin}/mcp"})
    with pytest.raises(mcpfold.RemoteError, match=f"redirects to {other.origin}"):
        audit(Options(server=f"{cdn.origin}/mcp", headers=["X-Key: hunter2"]))


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_a_socks_proxy_gets_a_clear_message(scheme, cdn, monkeypatch):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("all_proxy", cdn.origin.replace("http://", f"{scheme}://me:hunter2@"))
    with pytest.raises(mcpfold.RemoteError, match="SOCKS") as raised:
        audit(Options(server=f"{cdn.origin}/mcp"))
    assert "hunter2" not in str(raised.value)


def test_a_server_objects_lifespan_is_entered_and_left_on_each_check():
    events = []

    @asynccontextmanager
    async def lifespan(server):
        events.append("up")
        yield
        events.append("down")

    server = demo(lifespan=lifespan)
    assert [audit(Options(server=server))[0].findings for _ in range(2)] == [[], []]
    assert events == ["up", "down"] * 2


def test_a_server_object_that_cannot_start_says_why():
    @asynccontextmanager
    async def lifespan(server):
        raise OSError("no database")
        yield

    with pytest.raises(mcpfold.RemoteError, match="no database"):
        audit(Options(server=demo(lifespan=lifespan)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"server": MCPServer}, "cannot talk to a"),
        ({"server": 3}, "cannot talk to a int"),
        ({"stdio": " "}, "is empty"),
        ({"stdio": 'python "server.py'}, "no closing quotation"),
        ({"stdio": "no-such-program --key hunter2"}, "cannot start the server no-such-program:"),
    ],
)
def test_what_is_no_server_is_refused(options, message):
    with pytest.raises(mcpfold.Error, match=message):
        audit(Options(**options))


def test_a_server_that_fails_to_start_is_named_by_the_program_that_was_run():
    with pytest.raises(mcpfold.RemoteError) as failure:
        mcpfold.check_server(["python", "-c", "import hunter2"])
    assert f"the server {shutil.which('python')}: " in failure.value.message
    assert "hunter2" not in failure.value.message


def test_quoted_windows_paths_keep_their_backslashes():
    line = r'''"C:\Program Files\python.exe" C:\Users\O'Neil\server.py --data="D:\my data\" #1 ""'''
    words = [r"C:\Program Files\python.exe", r"C:\Users\O'Neil\server.py", "--data=D:\\my data\\", "#1", ""]
    assert command.words_of(line, "win32") == words


@posix_only
def test_under_a_hook_the_server_gets_the_active_environment_or_else_the_projects(project, monkeypatch):
    def first_on_path(*path):
        monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(sys.executable), *path, "/usr/bin"]))
        return environment_for(project / "sub")["PATH"].split(os.pathsep)[0]

    monkeypatch.setenv("PRE_COMMIT", "1")
    venv.create(".venv")
    venv.create("active")
    assert first_on_path() == os.path.dirname(sys.executable)
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert first_on_path() == str(project / ".venv/bin")
    assert first_on_path(str(project / "active/bin")) == str(project / "active/bin")
