"""The options that shape a verdict, which `compare` and `resume` share."""

from collections.abc import Sequence
from typing import Any

from refgame.api.report import scored
from refgame.api.result import Comparison
from refgame.api.stopping import resumable
from refgame.models.prices import given_price
from refgame.records.config import Decision, RunConfig
from refgame.records.errors import InputError
from refgame.records.items import Task
from refgame.records.summary import Summary
from refgame.scoring.requirements import Requirement
from refgame.transcript.folder import RunFolder


def with_decision(config: RunConfig, chosen: dict[str, Any], price: str | None) -> RunConfig:
    decision = Decision.checked(dict(config.decision) | chosen, "the verdict")
    if decision.reference not in (names := [protocol.name for protocol in config.protocols]):
        raise InputError(f"The reference {decision.reference!r} is no protocol here; choose from {', '.join(names)}.")
    changes: dict[str, Any] = {"decision": decision}
    if price is not None:
        priced = {"price": given_price(price)}
        changes |= {role: getattr(config, role).model_copy(update=priced) for role in ("sender", "receiver")}
    return config.model_copy(update=changes)


def requirements(texts: str | Sequence[str] | None, config: RunConfig, task: Task) -> list[Requirement]:
    return [Requirement(text, config, task) for text in ([texts] if isinstance(texts, str) else texts or ())]


def conclude(folder: RunFolder, required: Sequence[Requirement]) -> Comparison:
    """Scores a run that has been played to its end. The caller holds the folder's lock."""
    with resumable(folder):
        result = scored(folder)
        result.save(folder)
    assert isinstance(result.summary, Summary)
    document = result.summary.model_dump(mode="json")
    return Comparison(folder.path, result.summary, [requirement.check(document) for requirement in required])
