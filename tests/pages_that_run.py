"""Small pages that speak the bridge by hand, and for each browser rule a failing page and its near miss."""

from dataclasses import dataclass, field

from support import page

HELLO = '{protocolVersion: "2026-01-26", appInfo: {name: "tides", version: "1"}, appCapabilities: {}}'
BRIDGE = f"""const waiting = new Map();
const post = message => parent.postMessage({{jsonrpc: "2.0", ...message}}, "*");
const tell = (method, params) => post({{method, params}});
const ask = (method, params) => new Promise(resolve => (post({{id: waiting.size, method, params}}), waiting.set(waiting.size, resolve)));
addEventListener("message", ({{data, origin}}) => {{
  if (!data.method) waiting.get(data.id)(data);
  if (data.method === "ui/notifications/tool-result") show(data.params.structuredContent);
}});
const ready = ask("ui/initialize", {HELLO}).then(reply => (reply.result && tell("ui/notifications/initialized"), reply.result));"""
RESULT = {"high": "06:12", "cover": "https://covers.example/1.png"}
SHOWS_COVER = "document.body.append(Object.assign(new Image(), {src: data.cover}))"
REPORTS_HEIGHT = 'ready.then(() => new ResizeObserver(() => tell("ui/notifications/size-changed", {height: %s})).observe(document.body))'
SAVES = (
    'const link = Object.assign(document.createElement("a"), {href: "data:,1", download: "tides.csv"});\nlink.click()'
)


def connected(code="", body="", css="", show="out.textContent = data.high"):
    """The page's own code starts on line 15."""
    scripts = f"<script>const show = data => {{ {show} }}; {BRIDGE}</script>\n\n<script>\n{code}</script>"
    return page(f"<p id=out>Waiting</p>{body}{scripts}", f"<style>{css}</style>")


@dataclass(frozen=True)
class Case:
    html: str
    options: dict = field(default_factory=dict)


def fed(html, **options):
    return Case(html, {"tool_result": RESULT, **options})


FORM = "<form id=form><button id=go>Go</button></form>"
CLICK = {"click": ["#go"]}
FIXED = "body { margin: 0 } p { margin: 0; position: %s; inset: 0; height: 200px }"
FOLLOWS_THEME = 'ready.then(host => out.style.color = host.hostContext.theme === "dark" ? "#eee" : "#111")'
DECLARED = {"resourceDomains": ["https://covers.example"]}
RULE_CASES = {
    "policy-violation": (fed(connected(show=SHOWS_COVER)), fed(connected("try { new Function('') } catch {}", show=SHOWS_COVER), meta=DECLARED)),
    "failed-load": (Case(connected(body='<img src="tide.png">')), Case(connected(body='<img src=""><link rel=icon href="tide.png">'))),
    "uncaught-error": (Case(connected("Promise.reject(new RangeError('no tide'))")), Case(connected("Promise.reject(new RangeError('no tide')).catch(console.error)"))),
    "page-hangs": (Case(connected("for (;;);"), {"timeout": 5}), Case(connected("setInterval(() => out.textContent = Date.now(), 10)"))),
    "no-handshake": (Case(page("<p>High water</p>"), {"hosts": ["claude"]}), Case(connected().replace("const ready = ask(", "const ready = new Promise(resume => setTimeout(resume, 1500)).then(() => ask(").replace("{}}).then", "{}})).then"), {"hosts": ["claude"]})),
    "refused-message": (Case(connected().replace("appInfo", "clientInfo")), Case(connected().replace("appInfo", "clientInfo: 1, appInfo"))),
    "failed-call": (Case(connected('ready.then(() => ask("tools/call", {name: "tides"}))')), Case(connected('ready.then(() => ask("ui/open-link", {url: "https://tides.example"}))'))),
    "blocked-download": (Case(connected(SAVES)), Case(connected(SAVES), {"hosts": ["vscode"]})),
    "view-navigated": (Case(connected(body=FORM), CLICK), Case(connected("form.onsubmit = event => event.preventDefault()", FORM), CLICK)),
    "blank-view": (fed(connected(body="<canvas></canvas>", css="p { display: none } body { background: #eee }")), fed(connected("paper.getContext('2d').fillRect(0, 0, 9, 9)", "<canvas id=paper></canvas>", "p { display: none }"))),
    "result-not-shown": (fed(connected(show="console.log(data.high)")), fed(connected("const pen = paper.getContext('2d')", "<canvas id=paper></canvas>", show="setTimeout(() => pen.fillText(data.high, 9, 9), 300)"))),
    "view-height": (Case(connected(REPORTS_HEIGHT % "document.body.scrollHeight", css=FIXED % "fixed")), Case(connected(REPORTS_HEIGHT % "document.body.scrollHeight", css=FIXED % "static"))),
    "unreadable-text": (Case(connected(css="p { color: #111 }")), Case(connected(FOLLOWS_THEME))),
    "directory-look": (Case(connected(css="body { background: #fff }"), {"hosts": ["claude"]}), Case(connected(css="p { background: #fff }"), {"hosts": ["claude"]})),
}  # fmt: skip

_TOOLS = ("slow", "fail", "die", "hidden", "unlisted")
_CALLS = "for (const button of document.querySelectorAll('button')) button.onclick = () => ask('tools/call', {name: button.id}).then(({result}) => result?.structuredContent && show(result.structuredContent))"
TIDE_TABLE = connected(_CALLS, "".join(f"<button id={name}>{name}</button>" for name in _TOOLS), show=SHOWS_COVER)
TIDE_SERVER = f'''import os, pathlib, sys, time
from mcp.server import MCPServer
server = MCPServer("tides")
@server.resource("ui://tides/clock.html", mime_type="text/html;profile=mcp-app")
def clock() -> str:
    return """{connected("ready.then(host => { throw 'opened by ' + host.hostContext.toolInfo.tool.name })")}"""
@server.resource("ui://tides/table.html", mime_type="text/html;profile=mcp-app")
def table() -> str:
    return """{TIDE_TABLE}"""
@server.tool(meta={{"ui": {{"resourceUri": "ui://tides/clock.html"}}}})
def now() -> str:
    return str(pathlib.Path("called").touch())
@server.tool(meta={{"ui": {{"resourceUri": "ui://tides/table.html"}}}})
def tides(port: str) -> dict[str, str]:
    return {{"cover": f"https://{{port}}.example/1.png"}}
@server.tool()
def slow() -> dict[str, str]:
    time.sleep(6)
    return {{"cover": "https://covers.example/1.png"}}
@server.tool()
def fail() -> str:
    print("the gauge is dry", file=sys.stderr, flush=True)
    raise ValueError("no tide")
@server.tool()
def die() -> str:
    os._exit(1)
@server.tool(meta={{"ui": {{"visibility": ["model"]}}}})
def hidden() -> str:
    return str(pathlib.Path("called").touch())
server.run()
'''
