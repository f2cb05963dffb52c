"""Which trials are played: a pure function of the task, the settings and the seed.

Each trial is drawn from a random stream of its own, so more trials or pairs never change the earlier ones.
"""

import random
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from refgame.records.config import GameSettings
from refgame.records.items import Item, Task
from refgame.records.numbering import Ints, value_numbers
from refgame.records.seeds import stream
from refgame.records.trials import Draw

_EXAMPLE_POOL = 500


class _Pool:
    """Draws trials from one side of the split."""

    def __init__(self, items: Sequence[Item], names: Sequence[str], game: GameSettings) -> None:
        self._items = items
        self._names = names
        self._game = game
        self._orders: dict[tuple[str | int, ...], list[int]] = {}

    @cached_property
    def _numbers(self) -> Ints:
        return value_numbers(self._items, self._names)

    def draw(self, series: tuple[str | int, ...], index: int) -> Draw:
        first = self._next_item(series, index)
        if self._game.answer == "rebuild":
            return Draw(self._items[first])
        rng = stream(self._game.seed, *series, "trial", index)
        if self._game.distractors == "near":
            # `first` is the centre of its set, so it must not be the target more often than the others.
            chosen = self._nearest(first, rng)
            target = rng.choice(chosen)
        else:
            # A uniform item and uniform others are a uniform set with a uniform target, and no item repeats early.
            others = rng.sample(range(len(self._items) - 1), self._game.candidates - 1)
            chosen, target = [first, *(other + (other >= first) for other in others)], first
        candidates = tuple(self._items[number] for number in rng.sample(chosen, len(chosen)))
        if not self._game.sender_sees_distractors:
            return Draw(self._items[target], candidates)
        shown = tuple(self._items[number] for number in rng.sample(chosen, len(chosen)) if number != target)
        return Draw(self._items[target], candidates, shown)

    def _next_item(self, series: tuple[str | int, ...], index: int) -> int:
        """Every item comes up once before any comes up again."""
        lap, position = divmod(index, len(self._items))
        name = (*series, "lap", lap)
        if name not in self._orders:
            self._orders[name] = stream(self._game.seed, *name).sample(range(len(self._items)), len(self._items))
        return self._orders[name][position]

    def _nearest(self, centre: int, rng: random.Random) -> list[int]:
        distance = (self._numbers != self._numbers[centre]).sum(axis=1)
        count = self._game.candidates
        radius = np.partition(distance, count - 1)[count - 1]
        inside: list[int] = np.flatnonzero(distance < radius).tolist()
        return inside + rng.sample(np.flatnonzero(distance == radius).tolist(), count - len(inside))


class Schedule:
    def __init__(self, task: Task, game: GameSettings) -> None:
        self._task = task
        self._game = game
        self._exam = _Pool(task.exam_items, task.field_names, game)
        self._practice = _Pool(task.practice, task.field_names, game)

    def exam(self, trial: int) -> Draw:
        """The same for every arm and pair."""
        return self._exam.draw(("exam",), trial)

    def practice(self, pair: int, round_number: int, trial: int) -> Draw:
        return self._practice.draw(("practice", pair), (round_number - 1) * self._game.round_trials + trial)

    def practised(self, trial: int) -> Draw:
        """Like the exam, on practice items."""
        return self._practice.draw(("practised",), trial)

    def example_items(self, pair: int, count: int) -> list[Item]:
        """Practice items for worked examples, the same in every arm. Each shows as many new values as it can."""
        practice = self._task.practice
        pool = stream(self._game.seed, "examples", pair).sample(practice, min(len(practice), _EXAMPLE_POOL))
        shown: set[tuple[str, str]] = set()
        chosen: list[Item] = []
        while pool and len(chosen) < count:
            best = max(pool, key=lambda item: len(item.items() - shown))
            pool.remove(best)
            chosen.append(best)
            shown.update(best.items())
        return chosen
