"""Trained baselines as pairs that play a trial like any other: an item in, text across, an item out."""

import random
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from refgame.agents.neural.trained import Players
from refgame.core.errors import InputError
from refgame.core.numbering import Ints
from refgame.core.payloads import Item, Task
from refgame.core.roles import Answered, Sent
from refgame.core.seeds import stream
from refgame.core.training import Generation, spell
from refgame.core.trials import Draw, Question, TrialKey


class BaselinePair(Protocol):
    """`rng` decides what a pair does where it knows nothing."""

    def send(self, item: Item, rng: random.Random | None = None) -> str: ...

    def answer(self, message: str, candidates: Sequence[Item] = (), rng: random.Random | None = None) -> Item: ...


def _numbers(items: Sequence[Item]) -> dict[frozenset[tuple[str, str]], int]:
    return {frozenset(item.items()): number for number, item in enumerate(items)}


class TabularPair:
    """It has a row for each practice item and none for any other."""

    def __init__(self, task: Task, trained: Generation) -> None:
        self._numbers = _numbers(task.practice)
        self._messages = trained.messages[0]
        self._meanings = {spell([symbol]): task.practice[n] for symbol, n in enumerate(trained.receiver_code or ())}

    def send(self, item: Item, rng: random.Random | None = None) -> str:
        number = self._numbers.get(frozenset(item.items()))
        return (rng or random).choice(list(self._meanings)) if number is None else self._messages[number]

    def answer(self, message: str, candidates: Sequence[Item] = (), rng: random.Random | None = None) -> Item:
        meaning = self._meanings.get(message)
        if meaning is not None and (not candidates or meaning in candidates):
            return meaning
        return (rng or random).choice(candidates or list(self._meanings.values()))


class NeuralPair:
    def __init__(self, players: Players, sender: Any, receiver: Any) -> None:
        self._players = players
        self._sender = sender
        self._receiver = receiver
        self._numbers = _numbers(players.world.items)
        ends = players.settings.end_symbol
        self._symbols = {spell([symbol - ends]): symbol for symbol in range(ends, players.settings.vocabulary)}

    def _views(self, items: Sequence[Item]) -> Ints:
        try:
            numbers = np.array([self._numbers[frozenset(item.items())] for item in items], np.intp)
        except KeyError as error:
            raise InputError(f"{dict(error.args[0])} is not an item of the task; use one from task.json.") from None
        return self._players.world.first_views[numbers]

    def send(self, item: Item, rng: random.Random | None = None) -> str:
        return self._players.spelled(self._players.speak(self._sender, self._views([item])))[0]

    def answer(self, message: str, candidates: Sequence[Item] = (), rng: random.Random | None = None) -> Item:
        settings = self._players.settings
        if bool(candidates) != (settings.scores_candidates):
            raise InputError(f"This receiver learned to {settings.answer}; give candidates only for a pick.")
        # What is missing or is no symbol of this channel arrives as the first symbol.
        symbols = [self._symbols.get(character, 0) for character in message] + [0] * settings.length
        (answer,) = self._players.answer(
            self._receiver, np.array([symbols[: settings.length]]), self._views(candidates)[None]
        )
        return candidates[answer] if candidates else self._players.world.item(answer)


class BaselineAgents:
    """A trained pair in the roles of a game. Its guesses follow from the trial's key."""

    def __init__(self, pair: BaselinePair, seed: int) -> None:
        self._pair = pair
        self._seed = seed

    async def send(self, key: TrialKey, draw: Draw) -> Sent:
        message = self._pair.send(draw.target, stream(self._seed, *key, "sender"))
        return Sent(message, message)

    async def answer(self, key: TrialKey, message: str, question: Question) -> Answered:
        return Answered(self._pair.answer(message, question.candidates, stream(self._seed, *key, "receiver")))
