"""The pictures of a task's items."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from refgame.core.numbering import Ints

SIDE = 32


class Pictures(NamedTuple):
    pixels: NDArray[np.uint8]
    """(picture, row, column, colour)."""
    items: Ints
    """The item that each shows, counting the practice items and then the held-out ones."""
    heldout: NDArray[np.bool_]
    """Whether it is kept for the exam."""
