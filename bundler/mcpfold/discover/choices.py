"""Finds the lists of choices that say which files a computed name can be, as `["en", "de"]` does for `${lang}.json`."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import groupby, islice

from mcpfold_lint.scan.js.syntax import STRINGS, entries, key_name, literal
from mcpfold_lint.scan.js.tree import Node, Script
from mcpfold_lint.scan.page import Page
from mcpfold_lint.search import occurrences

_MOST_NAMES_SOUGHT = 200
_MOST_PLACES_OF_A_NAME = 50


def listed(candidates: Mapping[str, tuple[str, ...]], page: Page) -> set[str]:
    """The keys of the candidates whose unknown parts all stand in lists of choices."""
    names = [set(parts) for parts in zip(*candidates.values(), strict=True)]
    # A part that is the same in all of several files leaves nothing to choose.
    known = [each if len(each) == 1 < len(candidates) else _chosen(each, page) for each in names]
    return {key for key, parts in candidates.items() if all(map(set.__contains__, known, parts))}


def _chosen(names: set[str], page: Page) -> set[str]:
    """A word may stand in any list by chance, so a list counts only if most of it names these files."""
    lists = list(_menus(page))
    sought = sorted(names)[:: len(names) // _MOST_NAMES_SOUGHT + 1]
    for script in page.scripts:
        lists += script.read(partial(_lists_in, script, sought))
    return {name for each in lists if len(each & names) > max(1, len(each) // 2) for name in each & names}


def _menus(page: Page) -> Iterator[set[str]]:
    elements = (element for element in page.document.elements if element.tag in ("select", "option"))
    for _, options in groupby(elements, key=lambda element: element.tag):
        yield {option.attributes.get("value", option.node.text().strip()) for option in options}


def _lists_in(script: Script, names: list[str]) -> list[set[str]]:
    lists: list[set[str]] = []
    for name in names:
        if not any(name in each and len(each.intersection(names)) > 1 for each in lists):
            places = islice(occurrences(script.data, name), _MOST_PLACES_OF_A_NAME)
            lists += [{text for text in each if text} for at in places for each in _lists_around(script.node_at(at))]
    return lists


def _lists_around(node: Node) -> Iterator[list[str | None]]:
    """An array's items, an object's keys or values, or one field of an array's rows."""
    item = node.parent if node.parent.type in STRINGS else node
    holder, outer = item.parent, item.parent.parent
    if holder.type == "array":
        yield [_text(each) for each in holder.children]
        if outer.type == "array":
            column = holder.children.index(item)
            yield [_text(cell) for row in outer.children for cell in row.children[column : column + 1]]
    elif holder.type == "pair" and holder["key"] is item:
        yield [name for name, _ in entries(outer)]
    elif holder.type == "pair":
        yield [_text(value) for _, value in entries(outer)]
        rows = outer.parent.children if outer.parent.type == "array" else []
        yield [_text(value) for row in rows for name, value in entries(row) if name == key_name(holder["key"])]


def _text(node: Node) -> str | None:
    return node.text if node.type == "number" else literal(node)
