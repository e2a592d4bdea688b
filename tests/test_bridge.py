"""The stand-in host, held against the SDK's real `AppBridge`."""

import json
import subprocess
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

import mcpfold
from mcpfold.browser import bridge
from mcpfold.browser.running import run_offline
from mcpfold.browser.sample import Sample
from mcpfold.options import Options
from mcpfold_lint.policy.host import built_in
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.source import Source
from support import script

HELLO = {"protocolVersion": "2026-01-26", "appInfo": {"name": "tides", "version": "1"}, "appCapabilities": {}}
TEXT = {"type": "text", "text": "More"}
FILE = {"type": "resource", "resource": {"uri": "file:///a.csv", "text": "1"}}
REQUESTS = {
    "ui/message": [{"role": "user", "content": [TEXT]}, {"role": "user", "content": [TEXT], "extra": 1}, {"role": "user", "content": TEXT}, {"role": "assistant", "content": []}, {"text": "More"}, {"role": "user", "content": [{"type": "text"}]}, None, "More"],
    "ui/open-link": [{"url": "https://tides.example"}, {"href": "https://tides.example"}, {"url": 1}, None],
    "ui/update-model-context": [{}, None, {"content": [TEXT]}, {"content": "More"}, {"structuredContent": {"a": 1}}, {"structuredContent": [1]}],
    "ui/download-file": [{"contents": [FILE]}, {"contents": [TEXT]}, {"filename": "a.csv"}],
    "ui/request-display-mode": [{"mode": "fullscreen"}, {"mode": "huge"}],
    "ui/set-view-state": [{"state": {"a": 1}}, {"state": None}, {"state": 1}, {}],
    "tools/call": [{"tool": "tides"}, {"name": "tides", "arguments": []}],
    "resources/read": [{"url": "ui://a"}],
    "ping": [None, {}],
    "ui/notifications/size-changed": [{"height": 100}],
    "initialize": [{"protocolVersion": "2026-01-26", "clientInfo": {"name": "a", "version": "1"}, "capabilities": {}}],
    "ui/resize": [{}],
}  # fmt: skip


def request(method, params):
    return {"jsonrpc": "2.0", "method": method} | ({} if params is None else {"params": params})


INITIALIZED = request("ui/notifications/initialized", None) | {"id": None}
CONVERSATIONS = {
    "requests": [request("ui/initialize", HELLO), INITIALIZED, *(request(method, params) for method, tried in REQUESTS.items() for params in tried)],
    "greetings": [
        *(request("ui/initialize", {key: value for key, value in HELLO.items() if key != lacking}) for lacking in HELLO),
        request("ui/initialize", HELLO | {"appInfo": {"name": "tides"}}),
        request("ui/initialize", HELLO | {"appInfo": {"name": "tides", "version": 1}}),
        {"method": "ui/initialize", "params": HELLO},
        request("ui/initialize", HELLO) | {"id": None},
        request("ui/initialize", HELLO | {"clientInfo": {}, "protocolVersion": "1999"}),
    ],
}  # fmt: skip
# Sends each message, and throws what came back. An id of null stands for none. A ping marks the end.
PAGE = """const heard = {};
addEventListener("message", ({data}) => {
  if (data.id === "end") setTimeout(() => { window.heard = heard; throw JSON.stringify(heard) }, 500);
  else heard[data.method ?? data.id] = data.error?.code ?? data.params ?? Object.keys(data.result).sort();
});
%s.forEach(({id: none, ...message}, id) => parent.postMessage(none === null ? message : {id, ...message}, "*"));
parent.postMessage({jsonrpc: "2.0", id: "end", method: "ping"}, "*");"""
REAL_HOST = """import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";
window.mount = async (html, result) => {
  const frame = document.body.appendChild(document.createElement("iframe"));
  const host = new AppBridge(null, { name: "real", version: "1" }, { viewState: { maxBytes: 1000 } }, { hostContext: { viewState: null } });
  for (const handler of ["message", "openlink", "updatemodelcontext", "downloadfile", "setviewstate", "calltool", "readresource"]) host[`on${handler}`] = async () => ({});
  host.oninitialized = () => (host.sendToolInput({ arguments: {} }), host.sendToolResult(result));
  await host.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
};"""
RESULT = {"content": [], "structuredContent": {"high": "06:12"}}


def thrown_in_our_host(html):
    page, options = Source("app.html", html.encode()), Options(timeout=60)
    (visit,) = run_offline(page, Metadata.of({}), [built_in("spec")], Sample(tool_result=RESULT), options)
    return json.loads(visit.thrown[0].detail)


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_it_answers_a_page_as_the_real_app_bridge_does(name, packages, browser):
    html = script(PAGE % json.dumps(CONVERSATIONS[name]))
    esbuild = next(Path(mcpfold.__file__).parent.glob("link/bin/esbuild*"))
    real_host = subprocess.run(
        [esbuild, "--bundle"], input=REAL_HOST.encode(), cwd=packages.parent, capture_output=True, check=True
    )
    with browser.new_page() as tab:
        tab.add_script_tag(content=real_host.stdout.decode())
        tab.evaluate("([html, result]) => mount(html, result)", [html, RESULT])
        real = tab.wait_for_function("frames[0].heard", timeout=60_000).json_value()
    assert -32602 in real.values()
    assert thrown_in_our_host(html) == real


@pytest.mark.usefixtures("chromium_path")
def test_its_greeting_fits_the_schema_and_advertises_what_it_answers():
    hello = json.dumps(request("ui/initialize", HELLO) | {"id": 0})
    greeting = thrown_in_our_host(
        script(f"onmessage = ({{data}}) => {{ throw JSON.stringify(data.result) }}; parent.postMessage({hello}, '*')")
    )
    schema = bridge.definitions()["McpUiInitializeResult"]
    assert [error.message for error in Draft202012Validator(schema).iter_errors(greeting)] == []
    assert greeting["hostContext"]["toolInfo"]["tool"]["name"]
    answered = {
        "serverTools",
        "serverResources",
        "openLinks",
        "downloadFile",
        "logging",
        "message",
        "updateModelContext",
        "viewState",
    }
    assert set(greeting["hostCapabilities"]) == answered
