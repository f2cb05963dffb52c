"""Small integers in place of values, for array work."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from refgame.core.payloads import Item

Ints: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]


def numbered(values: Iterable[Hashable]) -> Ints:
    """Equal values get equal numbers, from 0 in order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=np.intp)


def value_numbers(items: Sequence[Item], names: Sequence[str]) -> Ints:
    """A row an item and a column a field. Lacking the field is a value too."""
    return np.stack([numbered(item.get(name) for item in items) for name in names], axis=1)
