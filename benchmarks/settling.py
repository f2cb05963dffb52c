"""What a settled verdict takes, and how often it is wrong.

    python benchmarks/settling.py [REPETITIONS]

First a named model's default run, against a loopback server whose agents never err. Then simulated exams with a known
truth (see `calibration.py`), stopped by the product's bounds, beside a fixed exam of 3 pairs and 300 trials.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from calibration import exam
from call_speed import serving

import refgame
from refgame.runner.stopping import FIRST_CHECK
from refgame.scoring.intervals import difference
from refgame.scoring.judgement import corrected_alpha, status_of
from refgame.scoring.sequential import checkpoints, rules_out
from refgame.store.folder import RunFolder

MARGIN, ALPHA, SCORES = 0.05, corrected_alpha(2, 1), np.array([0, 0.5, 1])
SIZES = {"1,000 items": (1000, None), "320 items": (320, None), "100 items, repeated": (1000, 100)}
# The true accuracy of the reference and of the other two arms, and which finding is counted.
CASES = [
    *((f"at the margin from {p:.0%}: called as good", p, p - 0.05, "as good") for p in (1, 0.95, 0.7)),
    *((f"equal at {p:.0%}: either called different", p, p, "different") for p in (0.95, 0.7, 0.5)),
    *((f"10 points lost from {p:.0%}: called worse", p, p - 0.1, "worse") for p in (0.99, 0.9, 0.7)),
    *((f"equal at {p:.0%}: called as good", p, p, "as good") for p in (0.99, 0.95)),
]


def stopped(own, reference, items):
    """The finding at which an arm stops, and its distinct items by then. All checks are made at once, for speed."""
    distinct = len(set(items))
    checks = np.minimum(list(checkpoints(FIRST_CHECK, len(items))), distinct)
    counts = np.cumsum((own - reference)[0, :distinct, None] == [-1, 0, 1], axis=0)[checks - 1]
    as_good, better = rules_out(SCORES, counts, np.array([(1 - MARGIN) / 2, 0.5]), ALPHA / 2)
    (worse,) = rules_out(1 - SCORES, counts, np.array([0.5]), ALPHA / 2)
    at = np.argmax(as_good | worse) if (as_good | worse).any() else -1
    return {"as good": as_good[at], "worse": worse[at] and not as_good[at], "better": better[at]}, checks[at]


def rate(found, finding):
    if finding == "different":
        return any(one["better"] or one["worse"] for one in found)
    return np.mean([one[finding] for one in found])


def sequential(repetitions, reference, true, finding, trials, distinct=None):
    """How often the finding is made, and an arm's mean trials."""
    rng, rows = np.random.default_rng(1), []
    for _ in range(repetitions):
        (base, *others), items = exam(rng, (reference, true, true), 1, trials, (0, 0, 0), distinct)
        found, counts = zip(*(stopped(own, base, items) for own in others), strict=True)
        rows.append((rate(found, finding), np.mean(counts)))
    return np.mean(rows, axis=0)


def findings(gap):
    status = status_of(gap, MARGIN)
    return {"as good": status == "as good", "worse": status == "worse", "better": gap.low > 0}


def fixed(repetitions, reference, true, finding):
    rng, rows = np.random.default_rng(1), []
    for _ in range(repetitions):
        (base, *others), items = exam(rng, (reference, true, true), 3, 300, (0, 0, 0))
        rows.append(rate([findings(difference(own, base, items, ALPHA)) for own in others], finding))
    return np.mean(rows)


def default_runs(scratch):
    print("| Task | Settled | Calls | Tokens | of which learning and tuning | exam | probes |\n" + "|---" * 7 + "|")
    with serving() as url:
        for task in ("shapes", "tickets", "attributes:5x6"):
            run = refgame.compare(task, model="some-model", base_url=url, baselines="none", out=scratch / task[:6])
            phases = Counter(call.key.phase.partition(":")[0] for call in RunFolder(run.folder).calls())
            usage, later = run.summary.usage, (phases["exam"], phases["probe"])
            figures = usage.calls, usage.input_tokens + usage.output_tokens, usage.calls - sum(later), *later
            print(f"| `{task}` | {run.summary.verdict.settled} | " + " | ".join(f"{n:,}" for n in figures) + " |")


if __name__ == "__main__":
    repetitions = int(sys.argv[1]) if sys.argv[1:] else 4000
    with tempfile.TemporaryDirectory() as scratch:
        default_runs(Path(scratch))
    print("\n| Truth and finding | " + " | ".join(SIZES) + " | Fixed, 3 × 300 |\n" + "|---" * 5 + "|")
    for label, *case in CASES:
        found = (sequential(repetitions, *case, *size) for size in SIZES.values())
        cells = " | ".join(f"{share:.1%} ({trials:.0f})" for share, trials in found)
        print(f"| {label} | {cells} | {fixed(repetitions // 2, *case):.1%} |", flush=True)
