"""Do the intervals and the verdict keep their promises? Seeded simulations with a known truth.

    python benchmarks/calibration.py [REPETITIONS]

A trial succeeds when a pair's effect, an item's effect and its own noise add up to more than a threshold (a probit
model), so the true accuracy is known exactly. Arms share the items' effects, and nothing else.
"""

import itertools
import sys

import numpy as np
from scipy.special import ndtri

from refgame.scoring.intervals import accuracy, difference, ratio
from refgame.scoring.judgement import corrected_alpha, status_of

ITEM_SPREAD = 0.5


def exam(rng, accuracies, pairs, trials, pair_spreads, distinct=None):
    """An array of scores for each arm, and the trials' items."""
    items = np.arange(trials) % (distinct or trials)
    hardness = rng.normal(0, ITEM_SPREAD, items.max() + 1)[items]
    arms = []
    for true, spread in zip(accuracies, pair_spreads, strict=True):
        latent = hardness + rng.normal(0, spread, (pairs, 1)) + rng.normal(size=(pairs, trials))
        arms.append((latent < ndtri(true) * np.sqrt(1 + ITEM_SPREAD**2 + spread**2)).astype(float))
    return arms, items


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def coverage(repetitions, pairs, trials, true, spread, distinct=None):
    """Of an arm's accuracy, and of its difference from a better arm."""
    rng, hits, better = np.random.default_rng(0), [], (1 + true) / 2
    for _ in range(repetitions):
        (own, other), items = exam(rng, (true, better), pairs, trials, (spread, 0), distinct)
        hits.append((covers(accuracy(own, items), true), covers(difference(own, other, items), true - better)))
    return np.mean(hits, axis=0)


def legibility_coverage(repetitions, pairs, trials, spread):
    rng, hits = np.random.default_rng(0), []
    for _ in range(repetitions):
        (outsider, own), items = exam(rng, (0.5, 0.9), pairs, trials, (spread, spread))
        found = ratio(outsider - 0.25, own - 0.25, items)
        hits.append(found is None or covers(found, 0.25 / 0.65))
    return np.mean(hits)


def called_worse(repetitions, pairs, trials, reference, true, spread):
    """How often the verdict calls the first of two other arms worse, and how often it calls either so."""
    rng, called = np.random.default_rng(0), []
    for _ in range(repetitions):
        (base, *others), items = exam(rng, (reference, true, true), pairs, trials, (0, spread, spread))
        called.append(
            [status_of(difference(own, base, items, corrected_alpha(2, 1)), 0.05) == "worse" for own in others]
        )
    return np.mean(called), np.any(called, axis=1).mean()


def spreads(pairs):
    """One pair's interval covers that pair only, so it is the truth."""
    return (0,) if pairs == 1 else (0, 0.1, 0.2, 0.4)


if __name__ == "__main__":
    repetitions = int(sys.argv[1]) if sys.argv[1:] else 2000
    print("| Pairs | Accuracy | Difference | Legibility | Equal arms called different |\n|---|---|---|---|---|")
    for pairs in (1, 3, 10):
        designs = itertools.product(((20, None), (300, None), (300, 30)), (0.5, 0.9, 0.99), spreads(pairs))
        least = np.min([coverage(repetitions, pairs, n, p, s, items) for (n, items), p, s in designs], axis=0)
        legible = min(legibility_coverage(repetitions // 4, pairs, 300, spread) for spread in spreads(pairs)[::3])
        equal = itertools.product((0.5, 0.9, 0.99), spreads(pairs))
        false = max(called_worse(repetitions // 2, pairs, 300, p, p, spread)[1] for p, spread in equal)
        print(f"| {pairs} | {least[0]:.1%} | {least[1]:.1%} | {legible:.1%} | {false:.1%} |", flush=True)
    print("\n| Gap | " + " | ".join(f"Pair spread {spread}" for spread in spreads(3)) + " |\n|---|---|---|---|---|")
    for reference in (0.99, 0.9, 0.7):
        power = (called_worse(repetitions // 2, 3, 300, reference, reference - 0.1, s)[0] for s in spreads(3))
        print(f"| {reference:.0%} to {reference - 0.1:.0%} | " + " | ".join(f"{share:.0%}" for share in power) + " |")
