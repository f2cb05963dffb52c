"""Which trials are played: a pure function of the task, the settings and the seed.

Each trial is drawn from a random stream of its own, so more trials or pairs never change the earlier ones.
"""

import random
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from refgame.core.errors import InputError
from refgame.core.numbering import Ints, numbered, value_numbers
from refgame.core.payloads import Cue, Item, Seen, Task
from refgame.core.seeds import derived_seed, stream
from refgame.core.settings import GameSettings
from refgame.core.trials import Draw
from refgame.datasets.pressures import lessons, pairings

_EXAMPLE_POOL = 500


class _Pool:
    """Draws trials from one side of the split."""

    def __init__(self, items: Sequence[Item], cues: Sequence[Cue], task: Task, game: GameSettings) -> None:
        self._items = items
        self._cues = cues
        self._task = task
        self._game = game
        self._orders: dict[tuple[str | int, ...], list[int]] = {}

    @cached_property
    def _group_of(self) -> Ints:
        """Items with different cues may be equal, and a trial has at most one of each such group."""
        return numbered(tuple(item.items()) for item in self._items) if self._cues else np.arange(len(self._items))

    @cached_property
    def _groups(self) -> list[list[int]]:
        groups: list[list[int]] = [[] for _ in range(self._group_of.max() + 1)]
        for number, group in enumerate(self._group_of.tolist()):
            groups[group].append(number)
        return groups

    @cached_property
    def _numbers(self) -> Ints:
        return value_numbers([self._items[group[0]] for group in self._groups], self._task.field_names)

    def check(self) -> None:
        drawn = self._game.answer == "pick" and not (self._cues and self._cues[0].distractors)
        if drawn and len(self._groups) < self._game.candidates:
            raise InputError(
                f"A side of the split of {self._task.name} has {len(self._groups)} distinct answers, and a pick needs "
                f"{self._game.candidates}; lower --candidates, or use --answer rebuild."
            )

    def alone(self, number: int) -> Draw:
        return Draw(self._items[number], cue=self._cues[number].seen if self._cues else None)

    def draw(self, series: tuple[str | int, ...], index: int) -> Draw:
        first = self._next_item(series, index)
        if self._game.answer == "rebuild":
            return self.alone(first)
        rng = stream(self._game.seed, *series, "trial", index)
        if self._cues and (fixed := self._cues[first].distractors):
            target, chosen = self.alone(first), [self.alone(first), *map(Draw, fixed)]
        else:
            own, numbers = self._candidates(first, rng)
            target, chosen = self.alone(own), list(map(self.alone, numbers))
        listed = rng.sample(chosen, len(chosen))
        shown: tuple[Seen, ...] = ()
        if self._game.sender_sees_distractors:
            others = (one for one in rng.sample(chosen, len(chosen)) if one != target)
            shown = tuple(one.seen if self._task.pictured else one.target for one in others)
        pictures = tuple(one.cue or "" for one in listed) if self._task.pictured else ()
        return Draw(target.target, tuple(one.target for one in listed), shown, target.cue, pictures)

    def _candidates(self, first: int, rng: random.Random) -> tuple[int, list[int]]:
        """The target, and all candidates."""
        centre, near = int(self._group_of[first]), self._game.distractors == "near"
        if near:
            groups = self._nearest(centre, rng)
        else:
            others = rng.sample(range(len(self._groups) - 1), self._game.candidates - 1)
            groups = [centre, *(other + (other >= centre) for other in others)]
        members = ([first] if group == centre else self._groups[group] for group in groups)
        chosen = [rng.choice(own) if len(own) > 1 else own[0] for own in members]
        # A uniform item and uniform others are a uniform set with a uniform target, and no item repeats early.
        # But `first` must not be the target more often than the others if it is central, or its group is common.
        return rng.choice(chosen) if near or len(self._groups) < len(self._items) else first, chosen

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
        self._exam = _Pool(task.exam_items, task.exam_cues, task, game)
        self._practice = _Pool(task.practice, task.cues[: len(task.practice)], task, game)

    def check(self) -> None:
        """Raises `InputError` where the task has too little to draw from."""
        self._exam.check()
        self._practice.check()

    def exam(self, trial: int) -> Draw:
        """The same for every arm and pair."""
        return self._exam.draw(("exam",), trial)

    def practice(self, pair: int, round_number: int, trial: int) -> Draw:
        return self._practice.draw(("practice", pair), (round_number - 1) * self._game.round_trials + trial)

    def practised(self, trial: int) -> Draw:
        """Like the exam, on practice items."""
        return self._practice.draw(("practised",), trial)

    def samples(self, pair: int, count: int) -> list[Draw]:
        size = len(self._task.practice)
        return list(
            map(self._practice.alone, stream(self._game.seed, "samples", pair).sample(range(size), min(count, size)))
        )

    def examples(self, pair: int, count: int) -> list[Draw]:
        """Practice items for worked examples, the same in every arm. Each shows as many new values as it can."""
        practice = self._task.practice
        pool = stream(self._game.seed, "examples", pair).sample(range(len(practice)), min(len(practice), _EXAMPLE_POOL))
        shown: set[tuple[str, str]] = set()
        chosen: list[Draw] = []
        while pool and len(chosen) < count:
            best = max(pool, key=lambda number: len(practice[number].items() - shown))
            pool.remove(best)
            chosen.append(self._practice.alone(best))
            shown.update(practice[best].items())
        return chosen

    def partners(self, pair: int, phase: str, number: int) -> list[int]:
        """The receiver of each sender, in one round of a population or in one lap of its exam."""
        if self._game.population == 1:
            return [0]
        rng = np.random.default_rng(derived_seed(self._game.seed, "partners", pair, phase, number))
        return list(pairings(rng, self._game.population, 1)[1].tolist())

    def exam_agents(self, pair: int, trial: int) -> tuple[int, int]:
        lap, sender = divmod(trial, self._game.population)
        return sender, self.partners(pair, "exam", lap)[sender]

    def lessons(self, pair: int, generation: int) -> list[tuple[int, list[Draw]]]:
        """For each fresh sender and receiver, their teacher and the practice items that it is heard on."""
        seed = derived_seed(self._game.seed, "lessons", pair)
        drawn = lessons(seed, generation, self._game.pressures, len(self._task.practice))
        return [(teacher, list(map(self._practice.alone, items.tolist()))) for teacher, items in drawn]
