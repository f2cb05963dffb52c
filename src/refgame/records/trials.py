"""One trial, from its draw to its outcome. Every kind of agent leaves this same record."""

from typing import Literal, NamedTuple, TypeAlias, get_args

from refgame.records.base import Record
from refgame.records.items import Item

Failure: TypeAlias = Literal["invalid_message", "invalid_answer", "refused", "truncated"]
Outcome: TypeAlias = Literal["correct", "wrong", Failure]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


class TrialKey(NamedTuple):
    arm: str
    pair: int
    phase: str
    round: int
    trial: int


class Draw(NamedTuple):
    target: Item
    candidates: tuple[Item, ...] = ()
    """In the receiver's order. Empty when the item is to be rebuilt."""
    shown_distractors: tuple[Item, ...] = ()
    """What the sender sees beside the target, in an order of its own."""


class TokenCount(Record):
    value: int
    source: Literal["tokenizer", "usage", "estimate"]


class Trial(Record):
    arm: str
    pair: int
    phase: str
    """`practice`, `exam`, `probe:<label>`, or `practised` for a frozen baseline's trials on practice items."""
    round: int
    """From 1 in practice, and 0 in the exam."""
    trial: int
    target: Item
    candidates: tuple[Item, ...] = ()
    raw_message: str = ""
    """The sender's last reply as written."""
    message: str | None = None
    """What the receiver got. None when nothing valid was sent."""
    message_tokens: TokenCount | None = None
    answer: Item | None = None
    outcome: Outcome
    wrong_fields: tuple[str, ...] = ()
    """The fields that the answer got wrong: all of them when there is no answer."""
    problem: str | None = None
    repairs: int = 0
    codebook_version: int | None = None

    @property
    def key(self) -> TrialKey:
        return TrialKey(self.arm, self.pair, self.phase, self.round, self.trial)
