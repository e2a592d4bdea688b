"""What the bundler notices about a page, for the gate to report like any other finding."""

from enum import Enum, auto
from typing import NamedTuple

from .source import Span


class Topic(Enum):
    SYNTAX = auto()
    """A browser cannot parse a script."""
    UNSET_VALUE = auto()
    """The code reads a build-time value that nothing sets."""
    NOT_KEPT = auto()
    """The page relies on something that one file cannot do as a web server would."""


class Remark(NamedTuple):
    topic: Topic
    message: str
    span: Span
    fix: str
    why: str = ""
