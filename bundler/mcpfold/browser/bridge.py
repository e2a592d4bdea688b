"""Decides what the host does with a message from the page: refuse it, pass it to the server, or let host.js answer."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from mcpfold_lint import json_text
from mcpfold_lint.errors import Error
from mcpfold_lint.publication import Item
from mcpfold_lint.source import Source, shorten
from mcpfold_lint.visit import CallFailure

from ..server.session import Refusal, Session
from .sample import Json

_SCHEMA = Path(__file__).parents[1] / "link" / "bin" / "ext-apps.schema.json"
"""The SDK's own schema of every message. hatch_build.py takes it from npm, as it does esbuild."""
_INVALID_PARAMS, _METHOD_NOT_FOUND, _INTERNAL_ERROR = -32602, -32601, -32603
_TO_SERVER = (
    *("tools/call", "tools/list", "prompts/list"),
    *("resources/read", "resources/list", "resources/templates/list"),
)
_TO_HOST = (
    *("ping", "ui/initialize", "ui/open-link", "ui/message", "ui/update-model-context"),
    *("ui/download-file", "ui/set-view-state", "ui/request-display-mode"),
)


@dataclass(frozen=True)
class Answer:
    reply: Json | None = None
    """The `result` or `error` to send, unless that is left to host.js."""
    sighting: Json | None = None
    """What was wrong."""


def _with_params(required: str, **others: Json) -> Json:
    params = {"type": "object", "required": [required], "properties": {required: {"type": "string"}, **others}}
    return {"required": ["params"], "properties": {"params": params}}


def definitions() -> dict[str, Json]:
    """The SDK's parser drops unknown keys where its schema says to refuse them, so they pass here too."""

    def allow_unknown_keys(part: Json) -> Json:
        return {key: value for key, value in part.items() if (key, value) != ("additionalProperties", False)}

    return dict(json.loads(_SCHEMA.read_bytes(), object_hook=allow_unknown_keys)["$defs"])


@cache
def _schemas() -> dict[str, Json]:
    """By method."""
    messages = (schema for schema in definitions().values() if "method" in schema.get("properties", {}))
    return {schema["properties"]["method"]["const"]: schema for schema in messages} | {
        # These two belong to MCP itself, so the SDK's schema leaves them out.
        "tools/call": _with_params("name", arguments={"type": "object"}),
        "resources/read": _with_params("uri"),
    }


def _wrong_field(message: Json) -> str | None:
    validator = Draft202012Validator(_schemas().get(message["method"], {}))
    error = best_match(validator.iter_errors({"params": {}, **message}))
    return error and f"{json_text.dotted(tuple(error.absolute_path))}: {shorten(error.message, 160)}"


def _error(code: int, text: str) -> Json:
    return {"error": {"code": code, "message": text}}


def _refusal(method: str, reason: str, reply: Json | None = None) -> Answer:
    return Answer(reply, {"kind": "refused", "method": method, "reason": reason})


def first_text(result: Json) -> str:
    blocks = result.get("content")
    texts = (block.get("text") for block in blocks if isinstance(block, dict)) if isinstance(blocks, list) else ()
    return str(next(filter(None, texts), ""))


def _relay(method: str, params: Json, server: Session | None) -> Answer:
    name = params["name"] if method == "tools/call" else method

    def failed(failure: CallFailure, reason: str = "", reply: Json | None = None) -> Answer:
        return Answer(reply, {"kind": "call", "name": name, "failure": failure.value, "reason": reason})

    if server is None:
        # Any reply would be made up, and the page's reaction to it would be reported as the page's fault.
        return failed(CallFailure.NO_SERVER)
    try:
        if method == "tools/call" and (reason := _why_unreachable(name, server)):
            return failed(CallFailure.UNREACHABLE, reason, _error(_INVALID_PARAMS, reason))
        result = server.request(method, {key: value for key, value in params.items() if key != "_meta"})
    except Refusal as refusal:
        return failed(CallFailure.ERROR_RESULT, refusal.message, _error(refusal.code, refusal.message))
    except Error as error:
        return failed(CallFailure.NO_ANSWER, str(error), _error(_INTERNAL_ERROR, error.message))
    if result.get("isError"):
        return failed(CallFailure.ERROR_RESULT, first_text(result), {"result": result})
    return Answer({"result": result})


def _why_unreachable(name: str, server: Session) -> str | None:
    tool = next((tool for tool in server.listing("tools") if tool["name"] == name), None)
    if tool is None:
        return f"the server lists no tool {name}"
    return (
        None if Item(tool, Source(name, b"")).is_visible_to("app") else f"the tool {name} is visible only to the model"
    )


def answer(message: Json, server: Session | None) -> Answer:
    """`message` has a `method`. This blocks for as long as the server takes."""
    method, is_request = str(message["method"]), "id" in message
    if message.get("jsonrpc") != "2.0":
        return _refusal(method, 'it is not an object with "jsonrpc": "2.0", so the host ignores it')
    if is_request and method not in (*_TO_SERVER, *_TO_HOST):
        why = "a notification must have no id" if "notifications/" in method else "the host has no such method"
        return _refusal(method, why, _error(_METHOD_NOT_FOUND, "Method not found"))
    if not is_request and method in (*_TO_SERVER, *_TO_HOST):
        return _refusal(method, "a request needs an id, or the host ignores it")
    if not isinstance(message.get("params", {}), dict):
        return _refusal(method, "params must be an object, or the host ignores it")
    if reason := _wrong_field(message):
        return _refusal(method, reason, _error(_INVALID_PARAMS, f"Invalid params: {reason}") if is_request else None)
    return _relay(method, message.get("params", {}), server) if method in _TO_SERVER else Answer()
