"""mcpfold beside real installs of each line of the Python SDKs."""

import json
import subprocess

import pytest

from installing import SERVER, environment, uv, versions, wheel
from support import module, posix_only

pytestmark = [pytest.mark.large, posix_only]
MCP_1 = "from mcp.server.fastmcp import FastMCP as Server"
MCP_2 = "from mcp.server import MCPServer as Server"
FASTMCP = "from fastmcp import FastMCP as Server"
LINES = {
    "mcp==1.26.0": (MCP_1, 'meta={"ui": {"csp": {"connectDomains": ["https://api.example"]}}}'),
    "mcp==1.*": (MCP_1, "meta="),
    "mcp==2.0.*": (MCP_2, "meta="),
    "mcp==2.*": (MCP_2, "meta="),
    "fastmcp==2.14.*": (FASTMCP, "meta="),
    "fastmcp==3.0.*": (FASTMCP, 'app=AppConfig(csp=ResourceCSP(connect_domains=["https://api.example"]))'),
    "fastmcp==3.*": (FASTMCP, "app=AppConfig("),
    "fastmcp==4.*": (FASTMCP, "app=AppConfig("),
}
REGISTERS = """IMPORT
import mcpfold
server = Server("tides")
mcpfold.build("ui").register(server, "ui://tides/app.html")
server.tool(name="tides", meta={"ui": {"resourceUri": "ui://tides/app.html"}})(lambda: "")
"""
IN_PROCESS = """
import asyncio, mcpfold, registers, server
from mcpfold.options import Options
from mcpfold.server.publishing import register
from mcpfold.server.session import connect

async def test():
    assert [(error.path, error.line) for error in mcpfold.check_server(server.server).errors] == [("server.py", 5)]
    assert mcpfold.check_server(registers.server, hosts="vscode")

asyncio.run(test())

item = {"uri": "ui://tides/live.html", "mimeType": "text/html;profile=mcp-app", "text": "<p>1", "_meta": {"ui": {}}}
register(registers.server, lambda: item)
with connect(Options(server=registers.server, timeout=60)) as session:
    item = item | {"text": "<p>2", "_meta": {"ui": {"prefersBorder": True}}}
    assert session.read(item["uri"])["contents"] == [item]
    assert session.read("ui://tides/app.html")["contents"] == [mcpfold.build("ui").contents("ui://tides/app.html")]
"""


@pytest.fixture
def app(project):
    files = {"index.html": module(), "main.js": "fetch('https://api.example/')", "index.meta.json": {"connectDomains": ["https://api.example"]}}  # fmt: skip
    return project.write({f"ui/{name}": content for name, content in files.items()})


def run(python, *arguments):
    return subprocess.run([python, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("line", LINES)
def test_checking_and_registering(line, repository, app):
    python = environment(".venv", line)
    before = versions(python)
    uv("pip", "install", "--python", python, f"{wheel(repository)}[server]")
    assert versions(python).items() >= before.items()

    imports, fix = LINES[line]
    registers = REGISTERS.replace("IMPORT", imports)
    app.write({"server.py": SERVER.replace("IMPORT", imports), "registers.py": registers})
    app.write({"run.py": "from registers import server; server.run()"})
    check = ["-m", "mcpfold", "check", "--timeout", "120", "--format", "json", "--host", "vscode", "--stdio"]
    (error,) = json.loads(run(python, *check, f'"{python}" server.py').stdout)["findings"]
    assert (error["path"], error["line"], fix in error["fix"]) == ("server.py", 5, True), error
    assert json.loads(run(python, *check, f'"{python}" run.py').stdout)["findings"] == []
    in_process = run(python, "-c", IN_PROCESS)
    assert in_process.returncode == 0, in_process.stderr


def test_an_sdk_that_would_drop_the_policy_is_refused(repository, app):
    python = environment(".venv", "mcp==1.25.0", wheel(repository))
    assert "would serve the page without its policy" in run(python, "-c", REGISTERS.replace("IMPORT", MCP_1)).stderr


def test_fastmcp_2_does_not_serve_a_mounted_page_without_its_policy(repository, app):
    python = environment(".venv", "fastmcp==2.14.*", wheel(repository))
    mounts = "outer = Server('outer'); outer.mount(server); print(mcpfold.check_server(outer))"
    assert "without its policy" in run(python, "-c", REGISTERS.replace("IMPORT", FASTMCP) + mounts).stdout
