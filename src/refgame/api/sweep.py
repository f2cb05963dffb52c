"""`refgame sweep`."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from refgame.api.frames import frame
from refgame.core.calls import Charge
from refgame.core.errors import InputError, RunStoppedError
from refgame.core.results.sweep import SweepSummary
from refgame.core.settings import Limits
from refgame.formats.figures import amount
from refgame.reporting.blocks import Line, table
from refgame.reporting.sweep import sweep_view, tidy_rows
from refgame.reporting.terminal import show
from refgame.runner.arguments import given, refuse_unknown
from refgame.runner.estimate import estimate
from refgame.runner.limits import limits_for, over_the_cap
from refgame.runner.options import SweepOptions
from refgame.runner.signals import INTERRUPTED, interruptible, watcher
from refgame.runner.sweep.cells import read_sweep
from refgame.runner.sweep.outcome import SWEEP, cell_result, labelled, write_outcome
from refgame.runner.sweep.playing import Survey, play_cells
from refgame.runner.sweep.purse import LEDGER, Purse
from refgame.scoring.frontier import frontier
from refgame.store.claim import check_unused, locked
from refgame.store.folder import REPORT, RunFolder

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class Sweep:
    folder: Path
    summary: SweepSummary

    @property
    def passed(self) -> bool:
        return all(cell.summary for cell in self.summary.cells)

    @property
    def stopped(self) -> bool:
        return any(cell.status == "stopped" for cell in self.summary.cells)

    @property
    def table(self) -> "DataFrame":
        """A row for each arm of each finished cell."""
        return frame(tidy_rows(self.summary))

    def to_dict(self) -> dict[str, Any]:
        document = self.summary.model_dump(mode="json", exclude={"cells": {"__all__": {"summary"}}})
        return {
            "folder": str(self.folder),
            **document,
            "spent": self.summary.spent._asdict(),
            "rows": tidy_rows(self.summary),
        }

    def show(self) -> None:
        show(sweep_view(self.summary), table=self.folder / "results.csv", report=self.folder / REPORT)


@dataclass(frozen=True)
class SweepEstimate:
    cells: dict[str, Charge]
    """What each unfinished cell would still take."""
    problems: dict[str, str]
    refusal: str | None

    def to_dict(self) -> dict[str, Any]:
        cells = {name: charge._asdict() for name, charge in self.cells.items()}
        return {"dry_run": True, "cells": cells, "problems": self.problems, "refusal": self.refusal}

    def show(self) -> None:
        made = table("cell to play", "tokens", "cost")
        for name, charge in (*self.cells.items(), ("in all", reduce(Charge.plus, self.cells.values(), Charge()))):
            made.add_row(name, f"{charge.tokens:,}", amount(charge.dollars or None, "USD"))
        problems = [f"{name}: {problem}" for name, problem in self.problems.items()] + [self.refusal or ""]
        show([made, *(Line(problem, "bad") for problem in problems if problem)])


@overload
def sweep(file: str | PathLike[str], *, dry_run: Literal[False] = False, **options: Unpack[SweepOptions]) -> Sweep: ...


@overload
def sweep(file: str | PathLike[str], *, dry_run: Literal[True], **options: Unpack[SweepOptions]) -> SweepEstimate: ...


def sweep(
    file: str | PathLike[str], *, dry_run: bool = False, **options: Unpack[SweepOptions]
) -> Sweep | SweepEstimate:
    """Run a grid of comparisons. Run again, it skips what is finished and goes on with the rest."""
    refuse_unknown(options, SweepOptions.__annotations__)
    typed, path, shown = given(**options), Path(file).expanduser(), watcher(options.get("progress", False))
    cluster, workers, base_url, out = map(typed.get, ("cluster", "workers", "base_url", "out"))
    if workers is not None and (workers < 1 or cluster):
        raise InputError("--workers is a number of processes on this machine; give at least 1, and no --cluster.")
    settings, cells = read_sweep(path)
    root = Path(out).expanduser() if out else path.parent / settings.out if settings.out else Path("results", path.stem)
    if not (root / SWEEP).exists():
        check_unused(root)
    survey = Survey(root, cells, base_url, shown)
    stated = {name: typed.get(name, getattr(settings, name)) for name in Limits.model_fields}
    limits = limits_for(survey.models, Limits(), stated) if survey.plans else Limits()
    purse = Purse(root, limits)
    estimates = {name: estimate(planned).charge for name, planned in survey.plans.items() if limits.capped or dry_run}
    remaining = {name: purse.left_of(name, charge) for name, charge in estimates.items()}
    refusal = over_the_cap(reduce(Charge.plus, remaining.values(), purse.used), limits) if remaining else None
    if refusal and purse.unaccounted != Charge():
        refusal += f" It counts what cells lost on a cluster may have spent; delete {root / LEDGER} to forgive that."
    if dry_run:
        return SweepEstimate(
            remaining, {name: ending.problem or "" for name, ending in survey.endings.items()}, refusal
        )
    if refusal:
        raise InputError(refusal)
    if not (root / SWEEP).exists():
        RunFolder(root).write(SWEEP, "{}")
    with locked(root):
        due = survey.prepared(estimates)
        purse.read()  # now that no one else can spend
        try:
            with interruptible():
                endings = survey.endings | play_cells(due, purse, cluster, workers, shown)
        except KeyboardInterrupt:
            raise RunStoppedError(INTERRUPTED, root, _command(path, typed)) from None
        results = [
            cell_result(RunFolder(root / cell.name), cell, endings.get(cell.name), settings.compress) for cell in cells
        ]
        summary = SweepSummary(name=path.stem, cells=results, frontier=frontier(labelled(results)), spent=purse.spent)
        write_outcome(RunFolder(root), summary)
    return Sweep(root, summary)


def _command(path: Path, options: Mapping[str, Any]) -> str:
    words = ["refgame", "sweep", str(path)]
    for name in sorted(options.keys() - {"progress"}):
        words += [f"--{name.replace('_', '-')}", str(options[name])]
    return shlex.join(words)
