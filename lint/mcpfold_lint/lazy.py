"""Patterns that are compiled on first use. A run needs few of them, and all together take a tenth of a small build."""

import re
from typing import Any, AnyStr, cast


class _Pattern:
    def __init__(self, regex: Any, flags: int) -> None:
        self._given = regex, flags

    def __getattr__(self, name: str) -> object:
        setattr(self, name, found := getattr(re.compile(*self._given), name))
        return found


def pattern(regex: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast(re.Pattern[AnyStr], _Pattern(regex, flags))
