"""`refgame sweep`."""

from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, Literal, overload

from refgame.api.frames import Frame, frame
from refgame.core.calls import Charge
from refgame.core.results.sweep import SweepSummary
from refgame.formats.figures import amount
from refgame.reporting.blocks import Line, table
from refgame.reporting.sweep import sweep_view, tidy_rows
from refgame.reporting.terminal import show
from refgame.runner.options import File
from refgame.runner.sweep.run import Remaining, run_sweep
from refgame.store.folder import REPORT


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
    def table(self) -> Frame:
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
def sweep(file: File, *, dry_run: Literal[False] = False, **options: Any) -> Sweep: ...
@overload
def sweep(file: File, *, dry_run: Literal[True], **options: Any) -> SweepEstimate: ...
def sweep(file: File, **options: Any) -> Sweep | SweepEstimate:
    """Run a grid of comparisons. Run again, it skips what is finished and goes on with the rest."""
    result = run_sweep(Path(file).expanduser(), options)
    return SweepEstimate(*result) if isinstance(result, Remaining) else Sweep(*result)
