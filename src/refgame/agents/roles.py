"""What a sender and a receiver hand back to the game. All that passes between them is the message."""

from typing import NamedTuple

from refgame.records.items import Item
from refgame.records.trials import Failure, TokenCount


class Sent(NamedTuple):
    message: str | None
    raw: str
    tokens: TokenCount | None = None
    repairs: int = 0
    failure: Failure | None = None
    problem: str | None = None


class Answered(NamedTuple):
    item: Item | None
    repairs: int = 0
    failure: Failure | None = None
    problem: str | None = None
