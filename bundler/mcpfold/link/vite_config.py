"""What a project's Vite config would do to its sources. The config is read, and never run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mcpfold_lint.scan.js.syntax import entries, key_name, literal
from mcpfold_lint.scan.js.tree import Node, Script
from mcpfold_lint.source import Span

from ..site.files import Site
from .project import find_config

_NAMES = [f"vite.config.{extension}" for extension in ("js", "mjs", "ts", "cjs", "mts", "cts")]
_DEFINABLE = re.compile(r"[A-Za-z_$][\w$]*(\.[A-Za-z_$][\w$]*)*", re.ASCII)


class ViteConfig(NamedTuple):
    label: str
    defines: tuple[str, ...]
    aliases: tuple[str, ...]
    packages: tuple[Span, ...]
    """The names of the packages that it imports or hands to Babel."""
    settings: tuple[Span, ...]
    """The keys of all its objects."""

    def alias_for(self, specifier: str) -> str | None:
        return next((key for key in self.aliases if f"{specifier}/".startswith(key.rstrip("/") + "/")), None)


def _nodes(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _members(value: Node) -> Iterator[tuple[str, Node]]:
    """The named members of an object literal, and of those that it is made from by a spread or a condition."""
    if value.type != "object":
        yield from (member for child in value.children for member in _members(child))
        return
    for name, member in entries(value):
        yield from [(name, member)] if name else _members(member)


def read(site: Site) -> ViteConfig | None:
    source = find_config(site, _NAMES)
    if source is None:
        return None
    # A config has few type annotations, and the parser steps over them.
    script = Script(source, is_module=True)
    script.parse_whole()
    nodes = list(_nodes(script.root))
    pairs = [(key_name(node["key"]), node["value"]) for node in nodes if node.type == "pair"]
    defined = (member for key, value in pairs if key == "define" for member in _members(value))
    # Names in this style are surely defined, even where the config computes its `define`.
    conventional = re.findall(r"\b__[A-Z][A-Z0-9_]*__\b", source.data.decode())
    defines = [name for name, value in defined if _DEFINABLE.fullmatch(name) and value.text != "{}"]
    aliases = [name for key, value in pairs if key == "alias" and value.type == "object" for name, _ in entries(value)]
    aliases += [literal(value) for key, value in pairs if key == "find"]
    strings = (node for node in nodes if node.type == "string")
    packages = (node for node in strings if node.parent.type == "import_statement" or "babel-plugin" in node.text)
    return ViteConfig(
        source.path,
        tuple(dict.fromkeys([*defines, *conventional])),
        tuple(filter(None, aliases)),
        tuple(source.span(node.start + 1, node.end - 1) for node in packages),
        tuple(
            node.span for node in nodes if node.type == "property_identifier" and node.parent.parent.type == "object"
        ),
    )
