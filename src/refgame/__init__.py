"""Should your agents talk in a schema that you designed, or in a shorthand that they work out? Measure it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from refgame.api.compare import compare
    from refgame.api.result import Comparison
    from refgame.api.resume import resume
    from refgame.records.errors import EndpointError, InputError, RefgameError, ReplayError, RunStoppedError

__all__ = [
    "Comparison",
    "EndpointError",
    "InputError",
    "RefgameError",
    "ReplayError",
    "RunStoppedError",
    "compare",
    "resume",
]

# Imported on first use, so that `refgame --help` loads none of the heavy libraries.
_HOMES = {"compare": "api.compare", "resume": "api.resume", "Comparison": "api.result"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'refgame' has no attribute {name!r}")
    return getattr(import_module(f"refgame.{_HOMES.get(name, 'records.errors')}"), name)


def __dir__() -> list[str]:
    return __all__
