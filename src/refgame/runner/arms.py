"""Tries each protocol on the task before any call is paid for."""

from collections.abc import Iterator, Sequence

from refgame.agents.mock.playing import obstacle
from refgame.core.config import RunConfig
from refgame.core.errors import InputError, UnreadableError
from refgame.core.payloads import Task
from refgame.formats.prompts import Prompts
from refgame.formats.strict import is_strict
from refgame.protocols.base import Protocol
from refgame.protocols.registry import build_protocol


def protocol_notes(config: RunConfig, task: Task, plugins: Sequence[object]) -> Iterator[str]:
    """What limits each protocol's figures. Raises `InputError` for one that cannot be played."""
    for arm in config.protocols:
        protocol = build_protocol(arm, task, config.game, plugins)
        protocol.instructions(Prompts())
        if protocol.schema and protocol.encode(task.practice[0]) is None:
            yield f"The task's fields do not fit the schema of {arm.name} as they are, so the sender must map them."
        if arm.kind == "json" and not is_strict(protocol.sent_schema or {}):
            yield f"The schema of {arm.name} has no strict form for this task, so a server may not enforce it."
        if any(model.kind == "mock" for model in config.players) and (reason := obstacle(protocol)):
            if config.sender.kind == "mock" and not _takes_the_mocks_message(protocol):
                raise InputError(f"{reason}; give it a template, a layout or a schema that fits, or name a real model.")
            yield f"{reason}. It only guesses there, so those figures say nothing of that protocol."


def _takes_the_mocks_message(protocol: Protocol) -> bool:
    item = protocol.task.practice[0]
    try:
        return bool(protocol.encode(item) or protocol.validate(protocol.approximate(item)))
    except UnreadableError:
        return False
