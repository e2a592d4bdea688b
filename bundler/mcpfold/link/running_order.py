"""The order in which a browser runs modules, and the ways in which linked code cannot keep it."""

import json
from collections.abc import Iterable, Iterator

from mcpfold_lint.remarks import Remark, Topic
from mcpfold_lint.scan.js.syntax import FUNCTIONS
from mcpfold_lint.scan.js.tree import Node, Script
from mcpfold_lint.source import Source, Span

from .build import Build
from .job import Loaded
from .module_text import is_package_file

_EFFECTS = frozenset(
    {"call_expression", "new_expression", "assignment_expression", "augmented_assignment_expression"}
    | {"update_expression", "await_expression", "throw_statement"}
)


def in_running_order(build: Build, starts: Iterable[str], with_lazy: bool) -> list[str]:
    """The modules that these lead to, each after those that it imports."""
    order, seen = [], set()
    pending = [("", iter(starts))]
    while pending:
        name = next(pending[-1][1], None)
        if name is None:
            order.append(pending.pop()[0])
        elif name not in seen:
            seen.add(name)
            targets = (each.target for each in build.imports_of(name) if with_lazy or each.kind != "dynamic-import")
            pending.append((name, targets))
    return order[:-1]


def _first_to_run(root: Node, types: frozenset[str]) -> Node | None:
    """A node of one of these types that stands outside every function."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in types:
            return node
        pending += () if node.type in FUNCTIONS else reversed(node.children)
    return None


def has_effect(statement: Node) -> bool:
    return _first_to_run(statement, _EFFECTS) is not None


def _at_top_level(loaded: Loaded, types: frozenset[str]) -> Span | None:
    if loaded.loader not in ("js", "jsx", "ts", "tsx"):
        return None
    script = Script(loaded.source, is_module=True)
    node = script.read(lambda: _first_to_run(script.root, types))
    return node.span if node else None


def overtaking(build: Build, starts: Iterable[str]) -> list[str]:
    """The remote modules that should run at the start, but only after one of the app's own has done something."""
    remote = build.remote_imports
    order = in_running_order(build, starts, with_lazy=False) if remote else []
    last = max((index for index, name in enumerate(order) if name in remote), default=0)
    for index, name in enumerate(order[:last]):
        module, loaded = build.modules.get(name, (None, None))
        if module and loaded and not is_package_file(module.path) and _at_top_level(loaded, _EFFECTS):
            return [later for later in order[index:] if later in remote]
    return []


def only_imported_lazily(build: Build, starts: Iterable[str]) -> list[str]:
    remote = build.remote_imports
    at_start = set(in_running_order(build, starts, with_lazy=False)) if remote else set()
    return [url for url in remote if url not in at_start]


def started_early(code: Source, remote: Iterable[str]) -> Iterator[Remark]:
    """A remark on each import of a remote module that cannot be made to wait for its turn."""
    for written in (json.dumps(url).encode() for url in remote):
        if (at := code.data.find(written)) >= 0:
            message = "this remote module will run when the page starts, ahead of its turn"
            fix = "load it with import() where it is needed, or embed it with --vendor"
            yield Remark(Topic.NOT_KEPT, message, code.span(at, at + len(written)), fix)


def held_up(build: Build, starts: Iterable[str]) -> Iterator[Remark]:
    """A remark on each top-level `await` that now delays a module which a browser would have run meanwhile."""
    order = [name for name in in_running_order(build, starts, with_lazy=False) if name in build.modules]
    for index, name in enumerate(order[:-2]):
        loaded = build.modules[name].loaded
        wait = b"await" in loaded.source.data and _at_top_level(loaded, frozenset({"await_expression"}))
        waiting = {name}
        for later in order[index + 1 :] if wait else ():
            if any(each.target in waiting and each.kind != "dynamic-import" for each in build.imports_of(later)):
                waiting.add(later)
            elif wait and _at_top_level(sibling := build.modules[later].loaded, _EFFECTS):
                message = f"{sibling.source.path} will wait for this await, though it does not import this module"
                yield Remark(
                    Topic.NOT_KEPT, message, wait, f"import {sibling.source.path} first, or await in a function"
                )
                break
