"""Should your agents talk in a schema that you designed, or in a shorthand that they work out? Measure it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from refgame.api.audit import Audit, audit
    from refgame.api.compare import compare
    from refgame.api.report import Report, report
    from refgame.api.result import Comparison
    from refgame.api.resume import resume
    from refgame.api.score import Scores, score
    from refgame.api.train import train
    from refgame.api.training_result import Training
    from refgame.records.errors import EndpointError, InputError, RefgameError, ReplayError, RunStoppedError

__all__ = [
    "Audit",
    "Comparison",
    "EndpointError",
    "InputError",
    "RefgameError",
    "ReplayError",
    "Report",
    "RunStoppedError",
    "Scores",
    "Training",
    "audit",
    "compare",
    "report",
    "resume",
    "score",
    "train",
]

# Imported on first use, so that `refgame --help` loads none of the heavy libraries.
_HOMES = {
    "audit": "api.audit",
    "Audit": "api.audit",
    "compare": "api.compare",
    "Report": "api.report",
    "report": "api.report",
    "resume": "api.resume",
    "Comparison": "api.result",
    "score": "api.score",
    "Scores": "api.score",
    "train": "api.train",
    "Training": "api.training_result",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'refgame' has no attribute {name!r}")
    return getattr(import_module(f"refgame.{_HOMES.get(name, 'records.errors')}"), name)


def __dir__() -> list[str]:
    return __all__
