"""What the code around the name of a data file or a script says of its use."""

import re

from mcpfold_lint.scan.js.evaluate import Evaluator
from mcpfold_lint.scan.js.syntax import arguments, callee, callee_name, key_name, member_name
from mcpfold_lint.scan.js.tree import Node
from mcpfold_lint.scan.js.values import Is

_LOADING_METHODS = ("load", "loadAsync", "loadAnimation", "ajax", "request", "getJSON", "json", "csv", "tsv", "xml")
_LOADING_FUNCTION = re.compile(r"load[A-Z]\w*")
_LOADS_SCRIPTS = re.compile(r"(?i)(?:get|load)(?:js|scripts?)")
_URL_KEYS = ("url", "src", "path")


def _key_of(string: Node) -> str | None:
    return key_name(string.parent["key"]) if string.parent.type == "pair" else None


def is_given_to_a_loader(string: Node, evaluator: Evaluator) -> bool:
    """As in `loader.load(name)`, `$.ajax({url: name})`, or `loadJSON(name)` from a library that is not in the page."""
    given = string.parent.parent if _key_of(string) in _URL_KEYS else string
    if given.parent.type != "arguments":
        return False
    function = callee(given.parent.parent)
    if function.type != "identifier":
        return member_name(function) in _LOADING_METHODS
    evaluator.start_site()
    is_foreign = all(value.kind is Is.GLOBAL for value in evaluator.value(function))
    return is_foreign and bool(_LOADING_FUNCTION.fullmatch(function.text))


def is_given_to_a_script_loader(string: Node) -> bool:
    """As in `$.getScript(name)` or `loadjs([name, other])`."""
    given = string.parent if string.parent.type == "array" else string
    call = given.parent.parent
    is_first = given.parent.type == "arguments" and arguments(call)[0] is given
    return is_first and bool(_LOADS_SCRIPTS.fullmatch(callee_name(call)))


def is_called_like_a_request(string: Node) -> bool:
    """The first argument of a call, where it is a path, or the call is awaited, or is named as a load is."""
    call = string.parent.parent
    if string.parent.type != "arguments" or arguments(call)[0] is not string:
        return False
    is_awaited = call.parent.type == "await_expression" or member_name(call.parent) == "then"
    return "/" in string.text or is_awaited or callee_name(call).startswith(("load", "preload", "fetch"))


def is_labelled_as_a_url(string: Node) -> bool:
    return _key_of(string) in _URL_KEYS
