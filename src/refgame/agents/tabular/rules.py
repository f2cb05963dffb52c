"""The two learning rules. A table holds the rows of all agents of one role, in all seeds.

`rows`, `draws` and the rest have an entry for each episode that is played at once.
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from refgame.core.numbering import Ints

FLOOR = 1e-6

_EXPLORING_SHARE = 0.8
_FIRST_EXPLORATION = 0.5
_WORTHLESS = 0.02


class Table(Protocol):
    def choose(self, rows: Any, draws: Any, elapsed: float) -> Any:
        """An entry of each row. `elapsed` is the share of the training that has passed."""

    def learn(self, rewards: Any, rates: Any) -> None:
        """From the rewards of the last choices."""

    def teach(self, rows: Ints, entries: Ints) -> None:
        """Starts rows off with a strong leaning."""

    def greedy(self) -> Ints: ...


def _count_by_seed(passed: Any) -> Any:
    return np.add.reduce(passed.view(np.uint8), 0, np.uint8 if len(passed) < 256 else np.intp).astype(np.intp)


class ProbabilityTable:
    """The chosen entry p grows by `lr * (r - 0.5) * (1 - p)`; its row is then floored and renormalised.

    Rows are stored as columns, which keeps every operation a long loop over seeds. With a single seed the
    arguments are plain numbers, and the same lines work on one row.
    """

    def __init__(self, rows: int, entries: int, seeds: int) -> None:
        self._table = np.full((entries, rows), 1 / entries)
        self._ones = np.ones(entries)
        # For short rows, a product with a triangle of ones is a much quicker running sum.
        self._running_sums = np.tri(entries)[:-1].dot if entries <= 32 else lambda rows: rows[:-1].cumsum(axis=0)
        self._starts = (np.arange(entries) * rows).reshape((-1, 1) if seeds > 1 else -1)
        self._flat = self._table.ravel()
        self._count: Callable[[Any], Any] = np.count_nonzero if seeds == 1 else _count_by_seed
        self._floor = np.full((entries, seeds), FLOOR).squeeze(axis=() if seeds > 1 else 1)  # quicker than a scalar
        self._seeds = seeds
        self._places = np.arange(seeds) if seeds > 1 else 0

    def choose(self, rows: Any, draws: Any, elapsed: float) -> Any:
        self._entries = self._starts + rows
        self._chances = chances = self._flat.take(self._entries, mode="wrap")  # no bounds to check
        self._chosen = self._count(self._running_sums(chances) <= draws)
        return self._chosen

    def learn(self, rewards: Any, rates: Any) -> None:
        chances, flat, place = self._chances, self._chances.ravel(), self._chosen * self._seeds + self._places
        chosen = flat[place]
        flat[place] = chosen + (rewards - 0.5) * rates * (1 - chosen)
        np.maximum(chances, self._floor, out=chances)
        chances *= 1 / self._ones.dot(chances)
        self._flat[self._entries] = chances

    def teach(self, rows: Ints, entries: Ints) -> None:
        self._table[:, rows] *= 0.1
        self._table[entries, rows] += 0.9

    def greedy(self) -> Ints:
        return np.asarray(self._table.argmax(axis=0))


class ValueTable:
    """Q-learning: the chosen entry moves by `lr` toward its reward.

    The choice is the best entry, or a random one with a chance that fades to nothing. A row in which nothing pays
    always chooses at random, which is how the loser of a collision finds a free message.
    """

    def __init__(self, rows: int, entries: int, seeds: int) -> None:
        self._table = np.zeros((rows, entries), np.float32)

    def choose(self, rows: Any, draws: Any, elapsed: float) -> Any:
        table, entries = self._table, self._table.shape[1]
        best = table.argmax(axis=1)[rows] if np.size(rows) > len(table) else table.take(rows, axis=0).argmax(axis=-1)
        fading = _FIRST_EXPLORATION * max(1 - elapsed / _EXPLORING_SHARE, 1e-12)
        exploration = np.where(table.ravel()[rows * entries + best] < _WORTHLESS, 1.0, fading)
        chosen = np.where(draws < exploration, (draws / exploration * entries).astype(np.intp), best)
        self._places = rows * entries + chosen
        return chosen

    def learn(self, rewards: Any, rates: Any) -> None:
        values = self._table.ravel()
        values[self._places] += rates * (rewards - values[self._places])

    def teach(self, rows: Ints, entries: Ints) -> None:
        self._table[rows, entries] = 0.9

    def greedy(self) -> Ints:
        return np.asarray(self._table.argmax(axis=1))


RULES: dict[str, type[ProbabilityTable | ValueTable]] = {"reinforce": ProbabilityTable, "q": ValueTable}
