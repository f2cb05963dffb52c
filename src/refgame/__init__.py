"""Should your agents talk in a schema that you designed, or in a shorthand that they work out? Measure it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from refgame.api.audit import Audit, audit
    from refgame.api.codec import Codec
    from refgame.api.compare import compare
    from refgame.api.freeze import Frozen, freeze
    from refgame.api.init import Workspace, init
    from refgame.api.report import Report, report
    from refgame.api.result import Comparison
    from refgame.api.resume import resume
    from refgame.api.score import Scores, score
    from refgame.api.sweep import Sweep, sweep
    from refgame.api.task import TaskReading, task
    from refgame.api.train import train
    from refgame.api.training_result import Training
    from refgame.core.errors import EndpointError, InputError, RefgameError, ReplayError, RunStoppedError
    from refgame.models.functions import Agent, AgentReply
    from refgame.protocols.plugged import CustomProtocol
    from refgame.runner.estimate import DryRun

__all__ = [
    "Agent",
    "AgentReply",
    "Audit",
    "Codec",
    "Comparison",
    "CustomProtocol",
    "DryRun",
    "EndpointError",
    "Frozen",
    "InputError",
    "RefgameError",
    "ReplayError",
    "Report",
    "RunStoppedError",
    "Scores",
    "Sweep",
    "TaskReading",
    "Training",
    "Workspace",
    "audit",
    "compare",
    "freeze",
    "init",
    "report",
    "resume",
    "score",
    "sweep",
    "task",
    "train",
]

# Imported on first use, so that `refgame --help` loads none of the heavy libraries.
_HOMES = {
    "sweep": "api.sweep",
    "Sweep": "api.sweep",
    "audit": "api.audit",
    "Audit": "api.audit",
    "compare": "api.compare",
    "DryRun": "runner.estimate",
    "Codec": "api.codec",
    "freeze": "api.freeze",
    "Frozen": "api.freeze",
    "init": "api.init",
    "Workspace": "api.init",
    "Report": "api.report",
    "report": "api.report",
    "resume": "api.resume",
    "Comparison": "api.result",
    "score": "api.score",
    "Scores": "api.score",
    "task": "api.task",
    "TaskReading": "api.task",
    "train": "api.train",
    "Training": "api.training_result",
    "Agent": "models.functions",
    "AgentReply": "models.functions",
    "CustomProtocol": "protocols.plugged",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'refgame' has no attribute {name!r}")
    found = getattr(import_module(f"refgame.{_HOMES.get(name, 'core.errors')}"), name)
    if not isinstance(found, type):
        found = import_module("refgame.api.checking").checked(found)
        found.__module__ = __name__  # where pickle will look for it
    return globals().setdefault(name, found)


def __dir__() -> list[str]:
    return __all__
