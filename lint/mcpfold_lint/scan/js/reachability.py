"""The tests that decide whether code runs, and the code that a constant one shuts off."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from .conditions import Conditions, Special
from .mentions import ANYTHING
from .syntax import FUNCTIONS, ancestors, inherited, literal
from .tree import Node

_EXIT_WORDS = ("return", "throw", "break", "continue")
_EXITS = tuple(f"{word}_statement" for word in _EXIT_WORDS)
_RUNS_IN_ORDER = ("statement_block", "switch_case", "switch_default")
_HOISTED = ("function_declaration", "generator_function_declaration")
_NEAREST_ANCESTORS, _NEAREST_EXITS = 24, 8
_CALLERS_FOLLOWED, _FEW_REFERENCES = 3, 4


class Guard(NamedTuple):
    """A test, and the outcome on which the code that it guards runs."""

    test: Node
    needed: bool


def _last_statement(node: Node) -> Node:
    while node.type in ("statement_block", "else_clause") and (statements := node.children):
        node = statements[-1]
    return node


def _guard_after(statement: Node) -> Guard | None:
    """For `if (test) return`, what the test must give for the statements after it to run."""
    for name, needed in (("consequence", False), ("alternative", True)):
        branch = statement.field(name) if statement.type == "if_statement" else None
        # The text is asked first, which spares parsing most branches.
        may_exit = branch and any(
            branch.script.data.find(word.encode(), branch.start, branch.end) >= 0 for word in _EXIT_WORDS
        )
        if branch and may_exit and _last_statement(branch).type in _EXITS:
            return Guard(statement["condition"], needed)
    return None


def _guard_around(node: Node) -> Guard | None:
    parent = node.parent
    if parent.type in ("if_statement", "ternary_expression") and node is not parent["condition"]:
        return Guard(parent["condition"], node is parent["consequence"])
    if parent.type == "while_statement" and node is parent["body"]:
        return Guard(parent["condition"], True)
    is_logical = parent.type in ("binary_expression", "augmented_assignment_expression")
    if is_logical and parent.operator[:2] in ("&&", "||") and node is parent["right"]:
        return Guard(parent["left"], parent.operator.startswith("&&"))
    return None


class Reachability:
    def __init__(self, conditions: Conditions) -> None:
        self.conditions = conditions
        self._dead: dict[Node, bool] = {}
        self._exits: dict[Node, list[Node]] = {}
        self._cases: dict[Node, list[Node]] = {}
        self._live_ends: dict[Node, int] = {}

    def _possible_exits(self, block: Node) -> list[Node]:
        if block not in self._exits:
            statements = block.children_that_may_start(("if", *_EXIT_WORDS))
            self._exits[block] = [each for each in statements if each.type == "if_statement" or each.type in _EXITS]
        return self._exits[block]

    def guards(self, node: Node) -> Iterator[Guard]:
        """The nearest tests in its function that decide whether a node runs, early returns included."""
        for _ in range(_NEAREST_ANCESTORS):
            if node.parent.type in FUNCTIONS or node.parent is node:
                return
            if guard := _guard_around(node):
                yield guard
            elif node.parent.type in _RUNS_IN_ORDER:
                exits = self._possible_exits(node.parent)
                count = bisect_right(exits, node.start, key=lambda statement: statement.end)
                yield from filter(None, map(_guard_after, exits[max(0, count - _NEAREST_EXITS) : count]))
            node = node.parent

    def is_dead(self, node: Node) -> bool:
        """Whether a constant test, or an exit that is always taken, shuts a node off."""
        return inherited(node, self._dead, lambda inner: self._is_shut_off(inner) or None, False)

    def _is_shut_off(self, node: Node) -> bool:
        parent = node.parent
        if guard := _guard_around(node):
            return self.conditions.truth(guard.test) is (not guard.needed)
        if node.type == "switch_case" and self._is_never_chosen(node):
            return True
        if parent.type in _RUNS_IN_ORDER:
            return node.type not in _HOISTED and node.start >= self._live_end(parent)
        if parent.type in ("binary_expression", "augmented_assignment_expression") and node is parent["right"]:
            return parent.operator.startswith("??") and self.conditions.constant(parent["left"]) is Special.OBJECT
        return False

    def _is_never_chosen(self, case: Node) -> bool:
        """Whether a `switch` is on a constant string that is not this case's, and no other case falls into it."""
        subject, label = self.conditions.constant(case.parent.parent["value"]), literal(case["value"])
        if not isinstance(subject, str) or label in (None, subject):
            return False
        if case.parent not in self._cases:
            self._cases[case.parent] = case.parent.children
        cases = self._cases[case.parent]
        count = bisect_right(cases, case.start, key=lambda other: other.end)
        earlier = cases[count - 1].children[-1:] if count else []
        return not count or any(_last_statement(statement).type in _EXITS for statement in earlier)

    def _live_end(self, block: Node) -> int:
        if block not in self._live_ends:
            taken = (statement.end for statement in self._possible_exits(block) if self._always_exits(statement))
            self._live_ends[block] = next(taken, block.end)
        return self._live_ends[block]

    def _always_exits(self, statement: Node) -> bool:
        while statement.type == "if_statement":
            truth = self.conditions.truth(statement["condition"])
            branch = None if truth is None else statement.field("consequence" if truth else "alternative")
            if branch is None:
                return False
            statement = _last_statement(branch)
        return statement.type in _EXITS

    def never_runs(self, node: Node, callers: int = _CALLERS_FOLLOWED) -> bool:
        """Whether a node is dead, or is in a function that only such code mentions.

        A function that nothing mentions counts as running, since markup or a remote script may call it.
        """
        if self.is_dead(node):
            return True
        name = next(filter(None, map(_name_of_function, ancestors(node))), None) if callers else None
        if name is None:
            return False
        search = self.conditions.search
        binding = search.scopes.binding(name)
        mentions, complete = search.references(binding, ANYTHING, _FEW_REFERENCES)
        if not mentions or not complete or not all(self.never_runs(each, callers - 1) for each in mentions):
            return False
        # A global may also be named in a string that becomes a handler.
        spelt = (script.node_at(at) for script, at in search.places(binding.name, ANYTHING))
        return binding.scope is not None or all(place.type != "string_fragment" for place in spelt)


def _name_of_function(node: Node) -> Node | None:
    """The variable through which alone a function can be reached."""
    holder = node.parent if node.type in FUNCTIONS and node.parent.type == "variable_declarator" else node
    if holder.type not in (*_HOISTED, "variable_declarator") or node.type not in FUNCTIONS:
        return None
    is_exported = "export_statement" in (holder.parent.type, holder.parent.parent.type)
    return holder["name"] if holder["name"].type == "identifier" and not is_exported else None
