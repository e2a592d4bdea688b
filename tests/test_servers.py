"""Publishing on real MCP servers, and checking what real servers publish."""

import asyncio
import copy
import json
import os
import runpy
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mcp.server import MCPServer
from mcp.server.apps import Apps

import mcpfold
from mcpfold.options import Options
from mcpfold.server.session import connect
from support import EXAMPLE_SERVER, FIXTURES, command, linux_only, needs, processes_with, wait_until

FAULTY = Path(__file__).with_name("faulty_server.py")
URI = "ui://demo/app.html"
PREAMBLE = f"""URI = "{URI}"
META = {{"ui": {{"resourceUri": URI}}}}
PAGE = "<script>fetch('https://api.example/')</script>"
def view() -> str: return PAGE
def show() -> str: return ""
"""
FAULTS = {
    ("missing-resource", "faulty_server.py"),
    ("resource-scheme", "tools/scheme"),
    ("metadata-on-tool", "tools/csp"),
    ("tool-visibility", "tools/visibility"),
    ("resource-mime-type", "ui://t/mime (content item)"),
    ("metadata-on-listing", "ui://t/listing (listing)"),
    ("unopened-view", "faulty_server.py"),
    ("undeclared-origin", "faulty_server.py"),
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_each_fault_is_caught_over_stdio(project):
    project.write({FAULTY.name: FAULTY.read_text()})
    findings = project.findings("check", "--stdio", command(sys.executable, FAULTY.name))
    assert {(finding["rule"], finding["path"]) for finding in findings} == FAULTS


@pytest.mark.parametrize("mode", ["stateful", "stateless"])
def test_each_fault_is_caught_over_http_and_credentials_are_not_shown(mode, project):
    port = free_port()
    project.write({FAULTY.name: FAULTY.read_text()})
    with subprocess.Popen([sys.executable, FAULTY, str(port), mode]) as server:
        try:
            wait_until(lambda: is_listening(port))
            result = project.run("check", "--server", f"http://127.0.0.1:{port}/mcp", "--header", "Authorization: Bearer hunter2", "--format", "json")  # fmt: skip
        finally:
            server.kill()
    assert {(finding["rule"], finding["path"]) for finding in json.loads(result.stdout)["findings"]} == FAULTS
    assert "Unknown resource for Bearer xxx" in result.stdout
    assert "hunter2" not in result.stdout + result.stderr


def test_the_example_server_passes(project):
    result = project.run("check", "--stdio", command(sys.executable, EXAMPLE_SERVER), "--strict")
    assert (result.returncode, result.stderr) == (0, "checked 1 UI resource: no findings\n")


def test_the_published_node_server_passes(project, packages):
    node = shutil.which("node") or needs("Node")
    program = packages / "@modelcontextprotocol/server-basic-vanillajs/dist/index.js"
    assert project.run("check", "--stdio", command(node, program, "--stdio"), "--strict").returncode == 0


SILENT = "import subprocess, sys, time; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)']); "


@linux_only
@pytest.mark.parametrize(
    ("code", "message"),
    [(SILENT + "time.sleep(99)", "no answer within 2 s"), (SILENT + "sys.stdin.read()", "no answer within 2 s"), ("raise SystemExit('no database')", "no database")],
)  # fmt: skip
def test_a_dead_or_silent_server_is_a_clear_error_and_leaves_no_process(code, message, project):
    project.write({"server.py": code})
    environment = os.environ | {"TEST_MARKER": str(project.root)}
    result = project.run("check", "--stdio", command(sys.executable, "server.py"), "--timeout", "2", env=environment)
    assert result.returncode == 2
    assert message in result.stderr and "Traceback" not in result.stderr
    wait_until(lambda: not processes_with(f"TEST_MARKER={project.root}"), 3)


@pytest.mark.parametrize(("route", "message"), [((401, {}), "--header"), ((404, {}), "HTTP 404"), (lambda _: time.sleep(4), "no answer within"), (None, "cannot talk to")])  # fmt: skip
def test_an_http_server_that_does_not_speak_mcp(route, message, project, cdn):
    cdn.routes["/mcp"] = route
    url = f"{cdn.origin}/mcp" if route else f"http://user:hunter2@127.0.0.1:{free_port()}/mcp"
    result = project.run("check", "--server", url, "--timeout", "2")
    assert result.returncode == 2
    assert message in result.stderr and "hunter2" not in result.stderr


def test_a_server_with_no_ui_is_not_a_pass(project):
    project.write({"server.py": "from mcp.server import MCPServer; MCPServer('empty').run()"})
    result = project.run("check", "--stdio", command(sys.executable, "server.py"))
    assert (result.returncode, "no UI resource" in result.stderr) == (2, True)


@pytest.mark.parametrize("package", ["mcp", "fastmcp"])
def test_register_publishes_exactly_the_bundle(package):
    import fastmcp
    import mcp.server

    server, client = (
        (mcp.server.MCPServer("demo"), mcp.Client) if package == "mcp" else (fastmcp.FastMCP("demo"), fastmcp.Client)
    )

    async def publish_and_read():
        bundle = mcpfold.build(FIXTURES / "books")
        bundle.register(server, URI)
        async with client(server) as session:
            read = await session.read_resource(URI)
        return bundle, getattr(read, "contents", read)[0].model_dump(by_alias=True, mode="json")

    with ThreadPoolExecutor() as pool:
        bundle, item = pool.submit(asyncio.run, publish_and_read()).result()
    item["_meta"].pop("fastmcp", None)
    assert item == bundle.contents(URI)


def test_the_api_is_silent_and_safe_across_threads(capfd):
    with ThreadPoolExecutor(6) as pool:
        pages = list(pool.map(lambda n: mcpfold.build(FIXTURES / "dashboard", cache=n % 2 == 0).html, range(12)))
    assert len(set(pages)) == 1
    assert capfd.readouterr() == ("", "")


def test_load_gives_the_bundle_that_was_written():
    bundle = mcpfold.build(FIXTURES / "books")
    bundle.write("dist/app.html")
    assert mcpfold.load("dist/app.html").contents(URI) == bundle.contents(URI)
    Path("dist/app.meta.json").unlink()
    with pytest.raises(mcpfold.InputError, match=r"app\.meta\.json does not exist"):
        mcpfold.load("dist/app.html")


def test_a_bundle_can_be_copied():
    bundle = mcpfold.build(FIXTURES / "books")
    assert copy.deepcopy(bundle).contents(URI) == bundle.contents(URI)


def test_a_misspelt_option_is_an_error():
    with pytest.raises(mcpfold.InputError, match="Did you mean hosts"):
        mcpfold.check_html("<p>", host="claude")


@pytest.mark.parametrize(
    ("code", "fix"),
    [
        ("from mcp.server.apps import Apps, ResourceCsp; from mcp.server import MCPServer\nui = Apps()\nui.add_html_resource(URI, PAGE, FIX)\nui.tool(resource_uri=URI)(show)\nserver = MCPServer('s', extensions=[ui])", "csp=ResourceCsp("),
        ("from fastmcp import FastMCP, apps; from fastmcp.apps import *\nserver = FastMCP('s')\nserver.resource(URI, FIX)(view)\nserver.tool(meta=META)(show)", "app=AppConfig(csp=ResourceCSP("),
        ("from mcp.server import MCPServer\nserver = MCPServer('s')\nserver.resource(URI, mime_type='text/html;profile=mcp-app', FIX)(view)\nserver.tool(meta=META)(show)", "meta={"),
    ],
)  # fmt: skip
def test_the_fix_is_spelt_for_the_sdk_and_works_when_pasted(code, fix, project):
    def errors(pasted):
        project.write({"server.py": PREAMBLE + code.replace("FIX", pasted)})
        return mcpfold.check_server(runpy.run_path("server.py")["server"]).errors

    (error,) = errors("")
    where, spelt = error.fix.splitlines()
    assert (where, spelt.startswith(fix)) == ("in server.py:8, give the resource", True)
    assert errors(spelt) == []


def test_register_on_the_apps_extension():
    apps, bundle = Apps(), mcpfold.build(FIXTURES / "books")
    bundle.register(apps, URI)
    with connect(Options(server=MCPServer("demo", extensions=[apps]))) as session:
        assert session.read(URI)["contents"] == [bundle.contents(URI)]
