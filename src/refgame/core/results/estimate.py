"""What `--dry-run` finds."""

from typing import Any

from refgame.core.base import Record
from refgame.core.calls import Charge
from refgame.core.settings import GameSettings, Limits


class Estimated(Record):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In dollars, with no discount for cached tokens. None where a price is unknown."""


class Resolution(Record):
    """The smallest differences in accuracy that a run of this size can settle."""

    at_best: float
    """Where both arms get every trial right."""
    typical: float
    """Found four times in five, where arms score about 90% and err independently."""


class Prompt(Record):
    arm: str
    role: str
    turns: list[dict[str, Any]]


class RunEstimate(Record):
    usage: Estimated
    most: Estimated | None
    """For an exam that stops by itself, whose `usage` holds where no arm errs: if no arm ever stopped."""
    arms: dict[str, Estimated]
    charge: Charge
    limits: Limits
    refusal: str | None
    game: GameSettings
    margin: float
    resolution: Resolution
    notes: list[str]
    prompts: list[Prompt]
