"""The options that shape a verdict, which `compare` and `resume` share."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from refgame.api.report import scored
from refgame.api.result import Comparison
from refgame.core.config import RunConfig
from refgame.core.errors import InputError
from refgame.core.payloads import Task
from refgame.core.results.summary import Summary
from refgame.core.settings import Decision
from refgame.models.prices import given_price
from refgame.protocols.definitions import resolve_protocol
from refgame.runner.arguments import chosen
from refgame.runner.signals import resumable
from refgame.scoring.requirements import Requirement
from refgame.store.folder import RunFolder


def with_decision(config: RunConfig, options: Mapping[str, Any]) -> RunConfig:
    wanted, arms = chosen(options, Decision.model_fields), [protocol.name for protocol in config.protocols]
    if wanted.get("reference", arms[0]) not in arms:  # it may be named as in --protocols
        with suppress(InputError):
            wanted["reference"] = resolve_protocol(wanted["reference"]).name
    decision = Decision.checked(dict(config.decision) | wanted, "the verdict")
    if decision.reference not in arms:
        raise InputError(f"The reference {decision.reference!r} is no protocol here; choose from {', '.join(arms)}.")
    config = config.model_copy(update={"decision": decision})
    if options.get("price") is None:
        return config
    price, players = given_price(str(options["price"])), {model.identity for model in config.players}
    return config.with_models(
        lambda model: (
            model.model_copy(update={"price": price}) if model.identity in players or not model.price else model
        )
    )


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
