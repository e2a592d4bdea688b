"""Browser features that the frame's sandbox or permissions withhold."""

from collections.abc import Iterator

from ...loads import Feature, Use
from .code_execution import catcher
from .evaluate import Evaluator
from .evaluation import Call
from .syntax import entries, key_name, member_name
from .tree import Node

STORES = ("localStorage", "sessionStorage", "indexedDB", "document.cookie")
PERMISSIONS = {
    "navigator.geolocation.getCurrentPosition": "geolocation",
    "navigator.geolocation.watchPosition": "geolocation",
    "navigator.clipboard.writeText": "clipboardWrite",
    "navigator.clipboard.write": "clipboardWrite",
}


def dialog(evaluator: Evaluator, call: Call, name: str) -> Iterator[Use]:
    yield Use(Feature.DIALOG, f"{name}()", call.node.span)


def popup(evaluator: Evaluator, call: Call, name: str) -> Iterator[Use]:
    yield Use(Feature.POPUP, "window.open()", call.node.span)


def permission(evaluator: Evaluator, call: Call, name: str) -> Iterator[Use]:
    yield Use(Feature.PERMISSION, PERMISSIONS[name], call.node.span)


def user_media(evaluator: Evaluator, call: Call, name: str) -> Iterator[Use]:
    for constraints in call.argument(evaluator, 0):
        for key, value in entries(constraints.node) if constraints.node else ():
            if key in ("video", "audio") and evaluator.conditions.truth(value) is not False:
                yield Use(Feature.PERMISSION, "camera" if key == "video" else "microphone", call.node.span)


def storage(node: Node, name: str) -> Iterator[Use]:
    if catcher(node) is None:
        yield Use(Feature.STORAGE, name, node.span)


def new_tab_link(evaluator: Evaluator, target: Node) -> Iterator[Use]:
    """`target: "_blank"` in compiled JSX, or `link.target = "_blank"`."""
    parent = target.parent
    name = key_name(parent["key"]) if parent.type == "pair" else member_name(parent["left"])
    if name == "target" and parent.type != "binary_expression":
        yield Use(Feature.POPUP, 'target="_blank"', parent.span)
