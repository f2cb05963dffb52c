import numpy as np
import pytest
from scipy.stats import binomtest

from refgame.scoring.intervals import accuracy


def row(hits, trials):
    return np.array([[1.0] * hits + [0.0] * (trials - hits)])


@pytest.mark.parametrize(("hits", "trials"), [(0, 10), (1, 1), (7, 20), (19, 20), (20, 20), (250, 300)])
def test_one_pair_and_distinct_items_give_clopper_pearson(hits, trials):
    estimate = accuracy(row(hits, trials), np.arange(trials))
    assert (estimate.low, estimate.high) == pytest.approx(binomtest(hits, trials).proportion_ci(), abs=1e-9)


def test_repeating_the_items_or_cloning_the_pair_adds_no_evidence():
    once = accuracy(row(14, 20), np.arange(20))
    for scores, items in (
        (np.tile(row(14, 20), 10), np.arange(200) % 20),
        (np.tile(row(14, 20), (5, 1)), np.arange(20)),
    ):
        estimate = accuracy(scores, items)
        assert (estimate.low, estimate.high) == pytest.approx((once.low, once.high), abs=0.025)
