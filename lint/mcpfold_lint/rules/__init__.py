"""The rules. Importing this package registers them all."""

from . import behaviour, declarations, loading, sandbox, wiring
from .registry import RULES, Rule, named

__all__ = ["RULES", "Rule", "behaviour", "declarations", "loading", "named", "sandbox", "wiring"]
