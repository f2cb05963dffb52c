"""What a sender and a receiver hand back to the game. All that passes between them is the message."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from refgame.core.payloads import Item
from refgame.core.trials import Draw, Failure, TokenCount, TrialKey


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


class Sender(Protocol):
    async def send(self, key: TrialKey, draw: Draw) -> Sent: ...


class Receiver(Protocol):
    async def answer(
        self, key: TrialKey, message: str, candidates: Sequence[Item], pictures: Sequence[str]
    ) -> Answered: ...
