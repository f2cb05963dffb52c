"""The small pictures that neural agents see: drawn for `shapes`, or read from a user's folder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from refgame.core.payloads import Item, Task
from refgame.core.pictures import SIDE, Pictures
from refgame.core.seeds import stream
from refgame.datasets.drawing import check_drawable, draw
from refgame.datasets.images import read_picture

_DRAWN_IN_ALL = 10_000
_MOST_DRAWN_EACH = 64


def drawn_pictures(task: Task, seed: int) -> Pictures:
    check_drawable(task)
    items, rng = task.practice + task.heldout, stream(seed, "drawing")
    shown = np.arange(len(items)).repeat(min(-(-_DRAWN_IN_ALL // len(items)), _MOST_DRAWN_EACH))
    return _split(task, np.stack([draw(items[number], rng, SIDE) for number in shown]), shown.tolist(), seed)


def folder_pictures(task: Task, shown: Sequence[tuple[Item, Path]], seed: int) -> Pictures:
    numbers = {tuple(item.items()): number for number, item in enumerate(task.practice + task.heldout)}
    # Like a repeated row, a copied picture must not land on both sides of the split.
    distinct = {(numbers[tuple(item.items())], read_picture(path, SIDE).tobytes()) for item, path in shown}
    items, contents = zip(*sorted(distinct), strict=True)
    return _split(task, np.frombuffer(b"".join(contents), np.uint8).reshape(-1, SIDE, SIDE, 3), items, seed)


def _split(task: Task, pixels: NDArray[np.uint8], shown: Sequence[int], seed: int) -> Pictures:
    """Pictures go with their item. If no item is held out, a quarter of each one's pictures is. `shown` is sorted."""
    items = np.array(shown)
    if task.heldout:
        return Pictures(pixels, items, items >= len(task.practice))
    rng, heldout = stream(seed, "pictures"), np.zeros(len(items), bool)
    for start, count in zip(*np.unique(items, return_index=True, return_counts=True)[1:], strict=True):
        heldout[rng.sample(range(start, start + count), (count + 2) // 4)] = True
    return Pictures(pixels, items, heldout)
