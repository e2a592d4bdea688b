"""What the bundler notices about a page, for the gate to report like any other finding."""

from dataclasses import dataclass
from enum import Enum, auto

from .source import Span


class Topic(Enum):
    SYNTAX = auto()
    """A browser cannot parse a script."""
    UNSET_VALUE = auto()
    """The code reads a build-time value that nothing sets."""
    NOT_KEPT = auto()
    """The page relies on something that one file cannot do as a web server would."""


@dataclass(frozen=True)
class Remark:
    topic: Topic
    message: str
    span: Span
    fix: str
    why: str = ""
