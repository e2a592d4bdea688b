"""Only until api.py and the CLI import it from its new place."""

from .showing.verification import run

__all__ = ["run"]
