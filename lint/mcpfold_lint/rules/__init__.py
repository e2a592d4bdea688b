"""The rules. Importing this package registers them all."""

from . import behaviour, bridge, building, declarations, directory, dormant, hosting, loading, sandbox, wiring  # noqa: F401
from .registry import RULES, Rule, named

__all__ = ["RULES", "Rule", "named"]
