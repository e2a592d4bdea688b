"""What the tests that install mcpfold, or follow a recipe, share."""

import json
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

from support import ROOT

SOURCE = "git+https://github.com/OWNER/mcpfold@REVISION"
SERVER = '''IMPORT
URI = "ui://tides/app.html"
server = Server("tides")
HTML = """<!doctype html><title>Today's tides</title><p>High water</p>
<script>fetch("https://api.example/"); parent.postMessage({ method: "ui/initialize" }, "*")</script>"""

@server.resource(URI, mime_type="text/html;profile=mcp-app")
def view() -> str:
    return HTML

@server.tool(meta={"ui": {"resourceUri": URI}})
def tides() -> str:
    return "High water"

if __name__ == "__main__":
    server.run()
'''
"""A server whose page, on line 5, fetches from an origin that is not declared."""


def uv(*arguments):
    command = [sys.executable, "-m", "uv", "--quiet", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@cache
def wheel(repository):
    folder = repository.with_name(f"{repository.name}-wheel")
    uv("build", "--wheel", "--out-dir", folder, repository)
    return next(folder.glob("*.whl"))


def environment(folder, *requirements):
    """Makes a virtual environment, and gives its Python."""
    uv("venv", "--python", sys.executable, folder)
    if requirements:
        uv("pip", "install", "--python", folder, *requirements)
    return Path(folder, "bin/python").absolute()


def versions(python):
    code = "import importlib.metadata as m, json; print(json.dumps({d.name: d.version for d in m.distributions()}))"
    return json.loads(subprocess.check_output([python, "-c", code]))


def recipe(title):
    """The one code block in the docs that has this title."""
    docs = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    (code,) = re.findall(rf'```\w+ title="{re.escape(title)}"\n(.*?)```', docs, re.DOTALL)
    return code
