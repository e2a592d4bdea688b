"""Describes what scripted_server.py publishes."""

import json
import sys
from pathlib import Path

from mcpfold.api import audit
from mcpfold.options import Options
from mcpfold_lint.protocol import MIME_TYPE
from support import page

URI = "ui://demo/app.html"
OPENS = {"name": "show", "_meta": {"ui": {"resourceUri": URI}}}
VIEW = page('<script>parent.postMessage({ method: "ui/initialize" }, "*")</script>')


def tool(name="show", **ui):
    return {"name": name, "_meta": {"ui": {"resourceUri": URI, **ui}}}


def scripted(tools=(OPENS,), listing=None, script=None, **content):
    """The command of a server with one view, whose content item has these fields."""
    entry = {"uri": URI, "name": "app", "mimeType": MIME_TYPE}
    published = {"tools": tools, "resources": [entry | (listing or {})], "contents": [entry | {"text": VIEW} | content]}
    Path("script.json").write_text(json.dumps(published | (script or {})))
    return [sys.executable, "-S", str(Path(__file__).with_name("scripted_server.py")), "script.json"]


def audited(command, **options):
    return audit(Options(stdio=command, browser=False, timeout=60, **options))[0]
