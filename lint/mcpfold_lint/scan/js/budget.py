"""Limits the work spent on one site. It counts what is looked at, never bytes, so size changes no verdict."""

from collections.abc import Callable, Hashable

from .mentions import Mentions
from .values import UNKNOWN, Values

# A step is the evaluation of one expression.
_STEPS, _STEPS_PER_REWARD = 1_500, 40
# Points pay for searches. Each costs a few, and one more for each mention that it finds.
_POINTS, _FEWER_POINTS, _POINTS_PER_REWARD, _POINTS_PER_SEARCH = 100, 40, 12, 2
_POINTS_ASIDE = 6
_DEEPEST = 60


class Budget:
    def __init__(self) -> None:
        self.shortfalls = 0
        """Grows whenever an answer is cut short. Such an answer must not be remembered for the next site."""
        self._steps = 0
        self._points = 0
        self._depth = 0
        self._is_aside = False
        self._searched: dict[Hashable, Mentions] = {}
        self._rewarded: set[Hashable] = set()

    def renew(self) -> None:
        self._steps, self._points, self._searched, self._rewarded = _STEPS, _POINTS, {}, set()

    def lower(self) -> None:
        """Allow fewer searches, at a kind of site that libraries are full of."""
        self._points = min(self._points, _FEWER_POINTS)

    def reward(self, find: Hashable) -> None:
        """Allow a little more, for a find that shows the search to be on the right track."""
        if find not in self._rewarded:
            self._rewarded.add(find)
            self._steps = max(self._steps, _STEPS_PER_REWARD)
            self._points = max(self._points, _POINTS_PER_REWARD)

    def aside(self, test: Callable[[], bool]) -> bool:
        """Run a test on a few points of its own. A test within that one shares them."""
        if self._is_aside:
            return test()
        points, self._points, self._is_aside = self._points, _POINTS_ASIDE, True
        try:
            return test()
        finally:
            self._points, self._is_aside = points, False

    def search(self, key: Hashable, work: Callable[[], Mentions]) -> Mentions:
        """Search for the mentions of a name, if the budget allows it. A repeat is free."""
        if key not in self._searched:
            if self._points <= 0:
                self.shortfalls += 1
                return Mentions([], False)
            self._points -= _POINTS_PER_SEARCH
            self._searched[key] = found = work()
            self._points -= len(found.nodes)
        return self._searched[key]

    def step(self, work: Callable[[], Values]) -> Values:
        """Do one step of work, if the budget and the stack allow it."""
        self._steps -= 1
        if self._steps < 0 or self._depth >= _DEEPEST:
            self.shortfalls += 1
            return UNKNOWN
        self._depth += 1
        try:
            return work()
        finally:
            self._depth -= 1
