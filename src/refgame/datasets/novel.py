"""Trials with values that practice never showed."""

import random
from collections.abc import Iterator
from functools import cache

from refgame.core.payloads import FieldSpec, Task
from refgame.core.trials import Draw


class NovelTrials:
    def __init__(self, task: Task) -> None:
        self._fields = [field for field in task.fields if field.kind not in ("boolean", "list")] or list(task.fields)
        self._seen = cache(lambda name: {item.get(name) for item in task.practice})

    def draw(self, exam: Draw, rng: random.Random) -> Draw:
        """One field gets a new value. Candidates differ in that value alone, so only it can decide a pick."""
        field = rng.choice([f for f in self._fields if not f.rare or f.name in exam.target] or self._fields)
        values: dict[str, None] = {}
        fresh = self._unseen(field, rng)
        while len(values) < max(len(exam.candidates), 1):
            values[next(fresh)] = None
        items = [exam.target | {field.name: value} for value in values]
        target = rng.choice(items)
        if not exam.candidates:
            return Draw(target)
        others = [item for item in rng.sample(items, len(items)) if item != target]
        return Draw(target, tuple(items), tuple(others) if exam.shown_distractors else ())

    def _unseen(self, field: FieldSpec, rng: random.Random) -> Iterator[str]:
        """Pronounceable nonsense, or numbers."""
        seen = self._seen(field.name)
        while True:
            if field.kind in ("integer", "number"):
                value = str(rng.randrange(100, 1000 + 2 * len(seen)))
            else:
                value = "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3))[:-1]
            if value not in seen:
                yield value
