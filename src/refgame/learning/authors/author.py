"""What the two ways of writing a codebook share: feedback, the receiver's note, and asking the sender."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from refgame.agents.asking import ask
from refgame.agents.llm import Stage
from refgame.agents.markup import json_objects
from refgame.core.calls import CallKey, Request, Turn
from refgame.core.codebook import Codebook
from refgame.core.errors import UnreadableError
from refgame.core.seeds import derived_seed
from refgame.core.trials import Draw, Trial
from refgame.formats.prompts import FormError
from refgame.protocols.base import Protocol
from refgame.protocols.templates import instructions

T = TypeVar("T")

_MISSES_SHOWN = 12
_HITS_SHOWN = 2
_NOTE_TOKENS = 64


class Author(ABC):
    """Writes one pair's codebooks. Both methods raise `UnreadableError` where the sender's reply cannot be used."""

    def __init__(self, stage: Stage, protocol: Protocol, pair: int, samples: Sequence[Draw], lesson: str = "") -> None:
        self.samples = samples
        self.lesson = lesson
        self.stage = stage
        self.protocol = protocol
        self.pair = pair
        self._calls: Counter[int] = Counter()

    @abstractmethod
    async def propose(self, version: int) -> Codebook: ...

    @abstractmethod
    async def revise(self, version: int, codebook: Codebook, trials: Sequence[Trial], note: str) -> Codebook: ...

    def has_cause_to_revise(self, codebook: Codebook, trials: Sequence[Trial]) -> bool:
        return True

    async def receiver_note(self, version: int, codebook: Codebook, trials: Sequence[Trial]) -> str:
        prompt = self.stage.prompts.render(
            "receiver_note",
            instructions=instructions(self.protocol, codebook, self.stage.prompts),
            results=self.results(trials),
        )
        request = Request([Turn(role="user", content=prompt)], _NOTE_TOKENS)
        reply = await self.stage.caller("receiver", 0).call(self._key(version, 0, "receiver"), request)
        return "" if reply.status == "refused" else " ".join(reply.text.split())

    def results(self, trials: Sequence[Trial]) -> str:
        hits = [trial for trial in trials if trial.outcome == "correct"]
        misses = [trial for trial in trials if trial.outcome != "correct"]
        shown = misses[:_MISSES_SHOWN] + hits[:_HITS_SHOWN]
        return self.stage.prompts.render(
            "results", correct=len(hits), trials=len(trials), shown=shown, pictured=self.stage.unlabelled
        )

    async def ask_sender(
        self,
        version: int,
        turns: list[Turn],
        tokens: int,
        schema: dict[str, Any],
        read: Callable[[Any], T],
        *,
        sampled: bool = True,
    ) -> T:
        """Sampling is what makes pairs differ. `read` gets the reply's JSON."""
        step = self._calls[version]
        self._calls[version] += 1
        seed = derived_seed(self.stage.game.seed, "codebook", self.pair, version, step)
        request = Request(turns, tokens, schema, seed if sampled else None)
        asked = await ask(
            self.stage.caller("sender", 0),
            self._key(version, step, "sender"),
            request,
            self.stage.markup,
            lambda text: read(_object(text, schema)),
        )
        if asked.value is None:
            raise UnreadableError(asked.problem)
        return asked.value

    def _key(self, version: int, step: int, role: str) -> CallKey:
        return CallKey(self.protocol.config.name, self.pair, "codebook", version, step, role)


def _object(text: str, schema: dict[str, Any]) -> dict[str, Any]:
    """Of the JSON objects among a reply's words, the last with the most of the members asked for."""
    found = [value for value, _ in json_objects(text)]
    if not found:
        raise FormError("no_object", reason="substring not found" if "{" not in text else "it cannot be parsed")
    members: set[str] = set(schema["properties"])
    return max(found[::-1], key=lambda value: len(members.intersection(value)))
