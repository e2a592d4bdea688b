"""What the parts of the evaluator share: the page's scopes, the budget, and the way back to each other."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from ..document import Document
from ..import_map import ImportMap
from .budget import Budget
from .conditions import Conditions
from .mentions import ANYTHING, Mentions, Search
from .reachability import Reachability
from .scopes import Binding, Scopes
from .tree import Node, Script
from .values import NOTHING, UNKNOWN, Frame, Value, Values, as_text

# Each level of callers mixes in the arguments of unrelated calls, which soon yields URLs that no run would.
_LEVELS_OF_CALLERS = 5
_THOROUGH_MISSES = 3


class Call(NamedTuple):
    """One way in which a function is called."""

    node: Node
    arguments: list[Node] | None
    """None when they cannot be told apart."""
    items_of: Node | None = None
    """The array whose items are passed, as by `map`."""
    promise: Node | None = None
    """The promise whose result is passed, by `then`."""
    applied: Node | None = None
    """The array of all the arguments, for `apply`."""

    def argument(self, evaluator: "Evaluation", index: int) -> Values:
        if self.items_of and index == 0:
            return evaluator.items(evaluator.value(self.items_of))
        if self.promise and index == 0:
            return evaluator.value(self.promise)
        if self.applied:
            return evaluator.member(evaluator.value(self.applied), str(index))
        if self.arguments is None:
            return UNKNOWN
        for position, given in enumerate(self.arguments[: index + 1]):
            if given.type == "spread_element":
                return evaluator.member(evaluator.value(given.children[0]), str(index - position))
        return evaluator.value(self.arguments[index]) if index < len(self.arguments) else NOTHING

    def place_of(self, index: int) -> Node:
        return self.arguments[index] if self.arguments and index < len(self.arguments) else self.node


class Calls(NamedTuple):
    calls: list[Call]
    complete: bool


class Evaluation(ABC):
    def __init__(self, scripts: list[Script], document: Document, imports: ImportMap | None = None) -> None:
        self.document = document
        self.imports = imports or ImportMap()
        self.scopes = Scopes(scripts)
        self.search = Search(self.scopes)
        self.conditions = Conditions(self.search, document)
        self.reachability = Reachability(self.conditions)
        self.budget = Budget()
        self.parsed_json: dict[str, Script] = {}
        self.known_calls: dict[Node, Calls] = {}
        self.callers_left = 0
        """How many more levels of callers a parameter may be followed through."""

    @cached_property
    def tags_by_class(self) -> dict[str, list[str]]:
        """Spares a search of the whole document for the commonest selector."""
        tags: dict[str, list[str]] = {}
        for element in self.document.elements:
            for name in element.get("class").split():
                tags.setdefault(name, []).append(element.tag_for_scripts)
        return tags

    @abstractmethod
    def value(self, node: Node, frame: Frame | None = None) -> Values:
        """What an expression may be. `frame` is the call of the function that holds it, if one is being followed."""

    @abstractmethod
    def returned(self, function: Value, given: list[Node] | None, frame: Frame | None = None) -> Values:
        """What a function returns for these arguments, or for all its callers when none are given."""

    @abstractmethod
    def parameter(self, function: Node, index: int, frame: Frame | None) -> Values:
        """What a function is given at an index."""

    @abstractmethod
    def member(self, owners: Values, name: str) -> Values: ...

    @abstractmethod
    def items(self, owners: Values) -> Values:
        """Any item of an array, or any value of an object."""

    @abstractmethod
    def global_variable(self, name: str) -> Values: ...

    def texts(self, node: Node, frame: Frame | None = None) -> Values:
        return as_text(self.value(node, frame))

    def start_site(self) -> None:
        self.budget.renew()
        self.callers_left = _LEVELS_OF_CALLERS

    def glance(self) -> None:
        """Look less far, at a kind of site that libraries are full of and that seldom loads anything."""
        self.budget.lower()
        self.callers_left = 1

    def references(self, binding: Binding, followed_by: bytes = ANYTHING) -> Mentions:
        return self.budget.search((binding, followed_by), lambda: self.search.references(binding, followed_by))

    def properties(self, name: str, followed_by: bytes, near: Node, is_wanted: Callable[[Node], bool]) -> Mentions:
        """Each `x.name` that is wanted. After a few misses the rest get a quick look, so that they use up nothing."""
        misses = 0

        def test(member: Node) -> bool:
            nonlocal misses
            if misses >= _THOROUGH_MISSES:
                return self._quickly(lambda: is_wanted(member))
            is_hit = is_wanted(member)
            misses += not is_hit
            return is_hit

        key = (name, followed_by, near)
        return self.budget.search(key, lambda: self.search.properties(name, followed_by, near, test))

    def _quickly(self, test: Callable[[], bool]) -> bool:
        callers_left, self.callers_left = self.callers_left, 0
        try:
            return self.budget.aside(test)
        finally:
            self.callers_left = callers_left
