import numpy as np
import pytest
from scipy.stats import binomtest

from refgame.scoring.intervals import accuracy, difference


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


DESIGNS = [(1, 60, 6), (2, 50, 50), (3, 20, 20), (3, 300, 300), (5, 50, 50), (10, 40, 20), (1, 50, 50)]


@pytest.mark.parametrize(("pairs", "trials", "distinct"), DESIGNS)
@pytest.mark.parametrize("where", ["anywhere", "one pair", "one item"])
def test_near_the_ceiling_and_the_floor_a_hit_never_lowers_a_bound(pairs, trials, distinct, where):
    rng, items, size = np.random.default_rng(0), np.arange(trials) % distinct, pairs * trials
    few = min(10, size // 10)
    by_item = np.argsort(np.tile(items, pairs), kind="stable")
    order = {"anywhere": rng.permutation(size), "one pair": np.arange(size), "one item": by_item}[where]
    other = np.ones((pairs, trials))
    other.flat[rng.choice(size, 2, replace=False)] = 0

    def bounds(misses):
        """Each should fall as the misses grow."""
        own = np.ones((pairs, trials))
        own.flat[order[:misses]] = 0
        falling = accuracy(own, items), difference(own, other, items)
        rising = accuracy(1 - own, items), difference(other, own, items)
        assert all(one.low <= one.value <= one.high for one in falling + rising)
        return [[one.low, one.high] for one in falling] + [[-one.low, -one.high] for one in rising]

    steps = np.array([bounds(misses) for misses in range(few + 2)])
    assert (np.diff(steps, axis=0) <= 1e-12).all()
    for misses in rng.integers(few + 2, size, 5):
        assert (np.array(bounds(misses)) <= steps[0] + 1e-12).all()


def test_a_perfect_score_is_bounded_by_its_distinct_items():
    assert accuracy(np.ones((5, 50)), np.arange(50)).low == pytest.approx(0.025 ** (1 / 50))
