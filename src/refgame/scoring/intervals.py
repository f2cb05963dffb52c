"""Intervals: over seeds, and for an exam in which all pairs sit the same trials and an item may come up again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtrit

from refgame.records.summary import Estimate
from refgame.records.training_summary import Spread


class Variances(NamedTuple):
    """What pairs and items each add to the variance of a mean, with their degrees of freedom."""

    pairs: float
    pair_freedom: int
    items: float
    item_freedom: int

    def half_width(self, alpha: float) -> float:
        """Banerjee's bound: each part takes the t quantile of its own degrees of freedom."""
        parts = ((self.pairs, self.pair_freedom), (self.items, self.item_freedom))
        return float(np.sqrt(sum(stdtrit(freedom, 1 - alpha / 2) ** 2 * part for part, freedom in parts if freedom)))


def variances(scores: NDArray[np.float64], items: Sequence[int]) -> Variances:
    """`scores` has a row a pair and a column a trial; `items` numbers each trial's target from 0.

    Two-way clustering: the variance between pairs, plus that between items, less the part that both hold.
    """
    pair_count, item_count = len(scores), max(items) + 1
    cells = np.stack([np.bincount(items, row, item_count) for row in (scores - scores.mean()) / scores.size])
    by_pair, by_item = cells.sum(axis=1), cells.sum(axis=0)
    between_items = float(by_item @ by_item) * item_count / max(item_count - 1, 1)
    if pair_count == 1:
        return Variances(0.0, 0, between_items, item_count - 1)
    between_pairs = float(by_pair @ by_pair) * pair_count / (pair_count - 1)
    interaction = cells - by_item / pair_count - np.outer(by_pair, np.bincount(items) / len(items))
    shared = float((interaction**2).sum()) * cells.size / ((pair_count - 1) * max(item_count - 1, 1))
    return Variances(between_pairs, pair_count - 1, max(between_items - shared, 0.0), item_count - 1)


def accuracy(correct: NDArray[np.float64], items: Sequence[int], alpha: float = 0.05) -> Estimate:
    """Korn and Graubard's interval: Clopper-Pearson on as many independent trials as the design is worth.

    With one pair and no repeated item that is the plain Clopper-Pearson interval.
    """
    value, size, item_count = float(correct.mean()), correct.size, max(items) + 1
    if value in (0, 1) or item_count == 1:
        worth = float(item_count)  # no spread to go by, so only distinct items count
    else:
        independent = stdtrit(size - 1, 1 - alpha / 2) ** 2 * value * (1 - value) / (size - 1)
        worth = size / max(variances(correct, items).half_width(alpha) ** 2 / independent, 1.0)
    hits, misses = value * worth, (1 - value) * worth
    low = betaincinv(hits, misses + 1, alpha / 2) if hits else 0.0
    high = betaincinv(hits + 1, misses, 1 - alpha / 2) if misses else 1.0
    return Estimate(value=value, low=float(low), high=float(high))


def spread(values: Sequence[float | None], lowest: float, highest: float) -> Spread | None:
    """The mean of the defined values, with Student's interval kept within what the figure can be."""
    defined = np.array([value for value in values if value is not None])
    if not len(defined):
        return None
    mean, low, high, sd = float(defined.mean()), None, None, None
    if len(defined) > 1:
        sd = float(defined.std(ddof=1))
        half = float(stdtrit(len(defined) - 1, 0.975)) * sd / len(defined) ** 0.5
        low, high = max(mean - half, lowest), min(mean + half, highest)
    return Spread(value=mean, low=low, high=high, sd=sd, min=defined.min(), max=defined.max(), seeds=len(defined))
