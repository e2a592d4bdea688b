"""Why a job could not be done. A fault in the page is a finding instead."""

import difflib
from collections.abc import Iterable

from .source import Place, Span, displayable


class Error(Exception):
    """The base of every exception that mcpfold raises."""

    def __init__(self, message: str, at: Span | None = None, hint: str = "") -> None:
        super().__init__(message)
        self.message = displayable(message)
        self.place: Place | None = at.place() if at else None
        self.hint = displayable(hint)

    def __str__(self) -> str:
        where = f"{displayable(str(self.place))}: " if self.place else ""
        return f"{where}{self.message}" + (f". {self.hint}" if self.hint else "")


class InputError(Error):
    """A file or setting is missing, unreadable or malformed."""


class LimitError(InputError):
    """An input is beyond one of the stated limits."""


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is probably a misspelling of."""

    def bare(name: str) -> str:
        return name.lower().replace("_", "").replace("-", "")

    spellings = {bare(name): name for name in known}
    matches = difflib.get_close_matches(bare(word), spellings, n=1, cutoff=0.7)
    return spellings[matches[0]] if matches else None


def suggestion(word: str, known: Iterable[str]) -> str:
    choices = list(known)
    match = closest(word, choices)
    return f"Did you mean {match}?" if match else f"Choose from: {', '.join(choices)}."
