"""The rules. Importing this package registers them all."""

from . import (  # noqa: F401
    behaviour,
    bridge,
    building,
    declarations,
    directory,
    dormant,
    hosting,
    loading,
    sandbox,
    untraced,
    wiring,
)
from .registry import RULES, Rule, named

__all__ = ["RULES", "Rule", "named"]
