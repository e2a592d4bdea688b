"""A stdio MCP server with no SDK, which publishes what the JSON file in its argument says."""

import json
import sys
from pathlib import Path

script = json.loads(Path(sys.argv[1]).read_text("utf-8"))


def answer(method, params):
    if method in script.get("errors", {}):
        return {"error": script["errors"][method]}
    if method == "initialize":
        return {"result": {"protocolVersion": params["protocolVersion"], "capabilities": {}, "serverInfo": {}}}
    if method == "resources/read":
        found = [item for item in script["contents"] if item["uri"] == params["uri"]]
        return {"result": {"contents": found}} if found else {"error": {"code": -32002, "message": "not found"}}
    if method == "echo":
        return {"result": params}
    kind = method.removesuffix("/list")
    if kind not in script:
        return {"error": {"code": -32601, "message": "no such method"}}
    pages = script[kind] if isinstance(script[kind], dict) else {"first": {kind: script[kind]}}
    return {"result": pages[params.get("cursor", "first")]}


print(script.get("banner", ""), flush=True)
for line in sys.stdin:
    message = json.loads(line)
    if message.get("method") == "die":
        sys.exit("out of coffee")
    if "id" in message and message["method"] != "ignore":
        reply = answer(message["method"], message.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
