"""A sweep, as blocks and as tidy rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from refgame.core.results.sweep import FrontierPoint, SweepSummary
from refgame.formats.figures import amount, number, percent, span
from refgame.reporting import society
from refgame.reporting.blocks import Block, Figure, Heading, Line, table
from refgame.reporting.charts import Point, plot
from refgame.reporting.comparison import MOCK_LABEL
from refgame.reporting.exports import flattened
from refgame.reporting.text import inert

_OF_THE_GAME = ("answer", "budget", "memory", "alphabet", "population", "generations", "bottleneck", "pairs", "seed")


def tidy_rows(sweep: SweepSummary) -> list[dict[str, Any]]:
    """A row for each arm of each finished cell."""
    rows = []
    for cell in sweep.cells:
        if run := cell.summary:
            about = {"cell": cell.name, "task": run.task.name, "sender": run.sender, "receiver": run.receiver}
            about |= {name: getattr(run.game, name) for name in _OF_THE_GAME}
            settings = flattened(cell.settings, "set.")
            for name, arm in run.arms.items():
                judged = run.verdict.arms.get(name)
                row = {**about, "mock": run.mock, **settings, "arm": name, "verdict": judged and judged.status}
                rows.append(row | flattened(arm.model_dump(exclude={"field_accuracy"})))
    return rows


def sweep_view(sweep: SweepSummary, *, whole: bool = False) -> Iterator[Block]:
    if any(cell.summary and cell.summary.mock for cell in sweep.cells):
        yield Line(MOCK_LABEL, "warning")
    counts = Counter[str](cell.status for cell in sweep.cells)
    paid = f" and {amount(sweep.spent.dollars, 'USD')}" if sweep.spent.dollars else ""
    words = {"done": "played", "skipped": "finished before", "failed": "failed", "stopped": "stopped"}
    statuses = ", ".join(f"{counts[status]} {word}" for status, word in words.items() if counts[status])
    yield Line(f"{len(sweep.cells)} cells: {statuses}. They took {sweep.spent.tokens:,} tokens{paid}.", "verdict")
    for cell in (cell for cell in sweep.cells if cell.problem):
        yield Line(inert(f"{cell.name} {cell.status}: {cell.problem}", 600), "bad")
    for setting in dict.fromkeys(point.setting for point in sweep.frontier):
        yield from _frontier(setting, [point for point in sweep.frontier if point.setting == setting])
    if sweep.frontier:
        yield (
            "An arm is on the frontier if no other is at least as accurate, as cheap and as readable to an outsider, "
            "going by the figures and not their intervals. With no price, cost is in weighted tokens."
        )
    for cell in sweep.cells if whole else ():
        if cell.summary:
            yield Heading(f"The cell {cell.name}")
            yield cell.summary.verdict.text
            for name, arm in cell.summary.arms.items():
                yield from society.population(f"{cell.name} {name}", arm.population) if arm.population else ()
                yield from society.generations(f"{cell.name} {name}", arm.generations) if arm.generations else ()
                if arm.training:
                    yield f"The baseline {name} scores {percent(arm.accuracy.value)} ({span(arm.accuracy)})."


def _frontier(setting: str, points: Sequence[FrontierPoint]) -> Iterator[Block]:
    yield Heading(setting)
    yield from _figures(re.sub(r"\W+", "-", setting).strip("-")[:100], points)
    headers = "arm", "budget", "accuracy", "95%\ninterval", "chars/\nmessage", "per correct\nmessage", "outsider"
    made = table(*headers, "legibility", "frontier")
    for point in sorted(points, key=lambda point: (point.budget is not None, point.arm, -(point.budget or 0))):
        made.add_row(
            inert(point.arm),
            number(point.budget, 0, "-"),
            percent(point.accuracy.value),
            span(point.accuracy),
            number(point.chars, 1, "-"),
            amount(point.cost, point.unit),
            percent(point.outsider.value) if point.outsider else "-",
            number(point.legibility, 2, "-"),
            "yes" if point.on_frontier else "",
        )
    yield made


def _figures(stem: str, points: Sequence[FrontierPoint]) -> Iterator[Figure]:
    arms, cost = list(dict.fromkeys(point.arm for point in points)), f"{points[0].unit} per correct message"
    budgets = sorted({point.budget for point in points if point.budget})
    points = sorted(points, key=lambda point: point.budget or 0)
    labels = {"accuracy": "accuracy", "cost": cost, "outsider": "an outsider's accuracy"}
    for name, label in labels.items() if len(points) > len(arms) else ():  # unless each arm has just one budget
        lines: dict[str, list[Point]] = {}
        for point in points:
            if figure := getattr(point, name):
                at = Point(point.budget or 0, figure) if name == "cost" else Point.of(point.budget or 0, figure)
                level = [Point(budget, at.y) for budget in (budgets[0], budgets[-1])]  # for an arm with no budget
                lines.setdefault(point.arm, []).extend([at] if point.budget else level)
        if lines:
            drawn = plot(lines, "budget in characters", label, y_range=None if name == "cost" else (0, 1), colours=arms)
            yield Figure(f"{stem}-{name}", f"As the budget tightens: {label}", drawn)
    costed = [(point.arm, Point.of(point.cost, point.accuracy)) for point in points if point.cost]
    dots = {arm: [dot for owner, dot in costed if owner == arm] for arm, _ in costed}
    if dots:
        drawn = plot(dots, cost, "accuracy", y_range=(0, 1), colours=arms)
        yield Figure(f"{stem}-frontier", "Accuracy against cost", drawn)
