"""`summary.json`: every figure of a comparison."""

from typing import Literal, Self

from refgame.records.base import Record
from refgame.records.codebook import Codebook
from refgame.records.config import GameSettings
from refgame.records.items import Item, Task
from refgame.records.trials import Outcome


class Estimate(Record):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


class UsageTotal(Record):
    """A token total is None if any of its calls did not report it."""

    calls: int
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    reasoning_tokens: int | None


class MessageSize(Record):
    """Means over the messages that reached a receiver."""

    chars: float | None
    tokens: float | None
    tokens_from: Literal["tokenizer", "usage", "estimate"] | None


class SingleField(Record):
    """What a pick scores when exactly this field gets through."""

    field: str
    accuracy: float


class RoundSummary(Record):
    round: int
    trials: int
    accuracy: float
    chars: float | None


class ExamCodebook(Record):
    pair: int
    version: int
    examples: int
    codebook: Codebook


class Learning(Record):
    scaffolded: bool
    rounds: list[RoundSummary]
    codebooks: list[ExamCodebook]
    distinct_codebooks: int
    unreadable_revisions: int
    usage: UsageTotal


class BaselineTraining(Record):
    episodes: int
    """The mean for a pair."""
    practised_accuracy: Estimate


class Sample(Record):
    target: Item
    message: str
    answer: Item | None
    outcome: Outcome


class ArmSummary(Record):
    accuracy: Estimate
    chance: float
    best_single_field: SingleField | None
    """For `pick` alone."""
    field_accuracy: dict[str, float] | None
    """For `rebuild` alone."""
    trials: int
    """Exam trials of all pairs together."""
    items: int
    outcomes: dict[Outcome, int]
    repairs: int
    message: MessageSize
    usage: UsageTotal
    """All of the arm's calls, learning included."""
    learning: Learning | None
    """For a learned protocol."""
    training: BaselineTraining | None
    """For a baseline."""
    samples: list[Sample]


class TaskSummary(Record):
    name: str
    fields: list[str]
    practice_items: int
    heldout_items: int

    @classmethod
    def of(cls, task: Task) -> Self:
        sizes = {"practice_items": len(task.practice), "heldout_items": len(task.heldout)}
        return cls(name=task.name, fields=task.field_names, **sizes)


class Summary(Record):
    mock: bool
    """Whether the mock played either role, in which case no figure here is a model's."""
    sender: str
    receiver: str
    task: TaskSummary
    game: GameSettings
    arms: dict[str, ArmSummary]
    inapplicable: dict[str, str]
    """Baselines that cannot play this task, and why."""
    usage: UsageTotal
    notes: list[str]
