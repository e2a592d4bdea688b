"""The API's one lazy boundary. Each part loads on first use, so an answer from the cache waits for none of them."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["audit", "fix", "judge", "live", "pipeline", "session", "verification"]
_ELSEWHERE = {"session": "server.session", "verification": "showing.verification"}

if TYPE_CHECKING:
    from . import audit, fix, judge, live, pipeline
    from .server import session
    from .showing import verification
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f".{_ELSEWHERE.get(name, name)}", __package__)
