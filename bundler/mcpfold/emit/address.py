"""Rewrites the code that reads `location`, which is the one part of a page's address that no script can redefine.

`x.location` becomes `own(x).location`. The helper's `own` swaps only the window and its document for a stand-in,
and does so at run time. So every alias of the window is covered, and data with a `location` key is not affected.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mcpfold_lint import search
from mcpfold_lint.scan.js.scopes import Scopes
from mcpfold_lint.scan.js.syntax import CALLS, MEMBERS, NAMES, OWNER_WRAPPER, callee_name, key_name, member_name, unwrap
from mcpfold_lint.scan.js.tree import Node, Role, Script

from .escape import Edit

_WORD = "location"
# The wrapper falls back on `Object`, since a function's text may be sent to a worker, where there is no helper.
_OPENING = f"{OWNER_WRAPPER}(".encode()
_URL_PARTS = b"href|origin|protocol|host|hostname|port|pathname|search|hash"
_LOCATION_MEMBERS = _URL_PARTS + b"|assign|replace|reload|toString|valueOf"
# What follows the word where it plainly is not a Location: a member that those lack, a call, or arithmetic.
_NOT_A_LOCATION = re.compile(rb"\??\.(?!(?:%b)\b)[\w$]|\(| ?(?:[<>*%%-]|\+[+=\d])" % _LOCATION_MEMBERS)
_MAY_USE_A_LOCATION = rb"""\b(?:%b)\b|\blocation(?:\.(?:assign|replace|reload)\(|\s*=\s*["'`][#/])""" % _URL_PARTS
_OWN_WINDOW = frozenset({"window", "self", "globalThis", "document", "defaultView", "ownerDocument"})
_OTHER_WINDOWS = frozenset({"contentWindow", "contentDocument", "opener", "parent", "top"})
_STATEMENT_LISTS = frozenset({"program", "statement_block", "switch_case", "switch_default"})
_VALUE_FIELDS = {"variable_declarator": "value", "assignment_expression": "right", "assignment_pattern": "right"}
_NOT_VARIABLES = frozenset({"import_specifier", "export_specifier", "namespace_export"})


class _Reader(NamedTuple):
    """A place that may read or assign the page's `location`."""

    word: Node
    """The mention of its name."""
    owner: Node | None
    """The expression to wrap, which as a rule is the one whose property it is. None for the global variable."""


def page_address(url: str) -> str:
    """Where a web server would have had the page: an index page stands for its folder."""
    return re.sub(r"^([^?#]*/)index\.html?(?=$|[?#])", r"\1", url)


def reads_location(script: Script) -> bool:
    """Whether the script is a reason to give the page its own `location`.

    An owner that is not plainly the window counts only in a script that names a part of a URL, or navigates.
    """

    def decide() -> bool:
        owners = [reader.owner for reader in _readers(script)]
        if any(owner is None or _last_name(owner) in _OWN_WINDOW for owner in owners):
            return True
        return bool(owners and search.pattern(_MAY_USE_A_LOCATION).search(script.code.data))

    return script.read(decide)


def edits(script: Script) -> list[Edit]:
    """The insertions to make, in order."""
    return script.read(lambda: _edits(list(dict.fromkeys(_readers(script)))))


def _readers(script: Script) -> Iterator[_Reader]:
    if script.role is Role.WORKER or _WORD.encode() not in script.data:
        return
    scopes = Scopes([script])
    for at in script.mentions(_WORD, b"", 0, len(script.data)):
        if not _NOT_A_LOCATION.match(script.data, at + len(_WORD)):
            node = script.node_at(at)
            word = node.parent if node.type == "string_fragment" else node
            if word.end - word.start <= len(f'"{_WORD}"') and key_name(word) == _WORD:
                yield from _reader_at(word, scopes)


def _reader_at(word: Node, scopes: Scopes) -> Iterator[_Reader]:
    parent = word.parent
    is_key = parent.type == "pair_pattern" and parent["key"] is word
    if is_key or word.type == "shorthand_property_identifier_pattern":
        yield from _destructuring(word, scopes)
    elif word.type in ("identifier", "shorthand_property_identifier"):
        if _is_global(word, scopes) and not _must_stay(word):
            yield _Reader(word, None)
    elif parent.type in MEMBERS and not _must_stay(parent):
        owner = parent["object"]
        if owner is not word and owner.type != "super" and _last_name(owner) not in _OTHER_WINDOWS:
            yield _Reader(word, owner)


def _last_name(node: Node) -> str | None:
    node = unwrap(node)
    return node.text if node.type == "identifier" else member_name(node)


def _destructuring(key: Node, scopes: Scopes) -> Iterator[_Reader]:
    """For `{location}` or `{location: name}`, the value that it takes apart.

    A parameter, a loop's variable and an inner pattern have no value beside them. There the variable gets the
    browser's own Location, so it is wrapped wherever one of the members of that is used.
    """
    holder = (key.parent if key.parent.type == "object_pattern" else key.parent.parent).parent
    value = holder.field(_VALUE_FIELDS[holder.type]) if holder.type in _VALUE_FIELDS else None
    if value:
        yield _Reader(key, value)
    # A default is not the only value that its pattern may get.
    if value and holder.type != "assignment_pattern":
        return
    target = key.parent["value"] if key.parent.type == "pair_pattern" else key
    variable = target["left"] if target.type == "assignment_pattern" else target
    if variable.type in NAMES:
        yield from (_Reader(use, use) for use in _uses_as_location(variable, scopes) if not _must_stay(use))


def _uses_as_location(variable: Node, scopes: Scopes) -> Iterator[Node]:
    script, binding = variable.script, scopes.binding(variable)
    scope = binding.scope or script.root
    member = rb"\??\.(?:%b)\b" % _LOCATION_MEMBERS
    for at in search.occurrences(script.data, binding.name, scope.start, scope.end, followed_by=member):
        use = script.node_at(at)
        if use.type == "identifier" and scopes.binding(use) is binding:
            yield use


def _is_global(name: Node, scopes: Scopes) -> bool:
    is_tested = name.parent.type == "unary_expression" and name.parent.operator in ("typeof", "delete")
    if is_tested or name.parent.type in _NOT_VARIABLES:
        return False
    binding = scopes.binding(name)
    return binding.scope is None and not binding.declarations


def _must_stay(location: Node) -> bool:
    """Whether wrapping the owner of this `location` would break the code around it."""
    chain = location
    while chain.parent.type in MEMBERS and chain.parent["object"] is chain:
        chain = chain.parent
    # In `new a.location.B()`, the wrapper would be what is constructed.
    if chain.parent.type == "new_expression":
        return True
    # `postMessage(data, location.origin)` has to name the real origin, or the browser drops the message.
    call = chain.parent.parent
    is_later_argument = chain.parent.type == "arguments" and chain.parent.children[0] is not chain
    return is_later_argument and call.type in CALLS and callee_name(call) == "postMessage"


def _has_optional_link(owner: Node) -> bool:
    """Whether a `?.` in the owner can skip the rest of the chain, which it no longer does from inside a call."""
    while owner.type in MEMBERS or owner.type == "call_expression":
        if owner.field("optional_chain"):
            return True
        owner = owner["function" if owner.type == "call_expression" else "object"]
    return False


def _starts_statement(node: Node) -> bool:
    """There a parenthesis could continue the line before, in code that has no semicolons."""
    while node.type != "expression_statement" and node.parent.start == node.start and node.parent is not node:
        node = node.parent
    return node.type == "expression_statement" and node.parent.type in _STATEMENT_LISTS


def _edits(readers: list[_Reader]) -> list[Edit]:
    starts = (reader.owner or reader.word for reader in readers)
    found = [(at, at, b";") for at in {node.start for node in starts if _starts_statement(node)}]
    # A global variable is often the start of an owner too, and the wrapper of that has to open first.
    for reader in sorted(readers, key=lambda reader: reader.owner is None):
        found += _wrapped(reader.word, reader.owner) if reader.owner else [_as_property(reader.word)]
    return sorted(found, key=lambda edit: edit[:2])


def _as_property(name: Node) -> Edit:
    key = b"location:" if name.type == "shorthand_property_identifier" else b""
    return name.start, name.start, key + _OPENING + b"globalThis)."


def _wrapped(word: Node, owner: Node) -> list[Edit]:
    member = word.parent
    found = [(owner.start, owner.start, _OPENING), (owner.end, owner.end, b")")]
    if member.type in MEMBERS and not member.field("optional_chain") and _has_optional_link(owner):
        is_dotted = member.type == "member_expression"
        dot = member.script.data.rindex(b".", owner.end, word.start) if is_dotted else owner.end
        found.append((dot, dot, b"?" if is_dotted else b"?."))
    return found
