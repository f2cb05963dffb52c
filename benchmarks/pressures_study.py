"""What a population, a bottleneck and pixels do to a neural language: ten seeds of each.

    python benchmarks/pressures_study.py RUNS OUT

The runs go under RUNS, and go on from there if stopped. OUT is a new folder for their tables and figures.
"""

import sys
import time
from pathlib import Path

import refgame

SHAPES = {"task": "shapes", "candidates": 16, "episodes": 400_000}
# The game of Ren et al. (2020), with their size of network.
REN = {"task": "attributes:2x8", "vocabulary": 8, "length": 2, "hidden": 128}
REN |= {"answer": "rebuild", "entropy": 0.2, "batch": 128}
CONDITIONS = {
    "alone": SHAPES,
    "population": SHAPES | {"population": 4},
    "bottleneck": SHAPES | {"generations": 6},
    "pixels": SHAPES | {"pixels": True},
    "2x8 alone": REN | {"episodes": 600_000},
    "2x8 iterated": REN | {"episodes": 30_000, "generations": 80, "bottleneck": 36, "imitation_steps": 8},
}

if __name__ == "__main__":
    runs, out = map(Path, sys.argv[1:])
    for name, options in CONDITIONS.items():
        started = time.perf_counter()
        if (runs / name).exists():
            refgame.resume(runs / name)
        else:
            # The settings were chosen on seeds below 100.
            refgame.train("neural", seed=100, seeds=10, out=runs / name, **options)
        print(f"{name}: {time.perf_counter() - started:.0f} s", flush=True)
    refgame.report(*(runs / name for name in CONDITIONS), out=out).show()
