"""What `freeze` finds."""

from refgame.core.base import Record
from refgame.core.payloads import Item
from refgame.core.protocols import GivenConfig


class Failure(Record):
    item: Item
    message: str
    reason: str


class RoundTrip(Record):
    items: int
    passed: int
    failures: list[Failure]
    agreement: float
    """The share of the pair's exam messages that the encoder writes exactly."""


class FrozenSummary(Record):
    protocol: GivenConfig
    task: str
    sender: str
    mock: bool
    exam_accuracy: float
    exam_trials: int
    round_trip: RoundTrip | None
    """None where the code is not regular."""
