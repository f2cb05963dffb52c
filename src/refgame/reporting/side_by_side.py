"""Several runs in one view."""

from collections.abc import Iterator, Mapping

from refgame.core.results.summary import Summary
from refgame.core.results.training import TrainingSummary
from refgame.formats.figures import amount, number, percent, span
from refgame.reporting.blocks import Block, Figure, Heading, Line, table
from refgame.reporting.charts import Bar, Point, ladder, plot
from refgame.reporting.comparison import MOCK_LABEL, setting
from refgame.reporting.text import inert
from refgame.reporting.training import by_generation


def side_by_side(runs: Mapping[str, Summary | TrainingSummary]) -> Iterator[Block]:
    if comparisons := {name: run for name, run in runs.items() if isinstance(run, Summary)}:
        yield from _comparisons(comparisons)
    if trainings := {name: run for name, run in runs.items() if isinstance(run, TrainingSummary)}:
        yield from _trainings(trainings)


def _comparisons(runs: Mapping[str, Summary]) -> Iterator[Block]:
    if mocked := [name for name, run in runs.items() if run.mock]:
        yield Line(f"{', '.join(mocked)}: {MOCK_LABEL}", "warning")
    made = table(
        "run",
        "arm",
        "accuracy",
        "95%\ninterval",
        "chance",
        "tokens/\nmessage",
        "per correct\nmessage",
        "legibility",
        left=(0, 1),
    )
    bars = []
    for series, (name, run) in enumerate(runs.items()):
        label = name + " (mock)" * run.mock
        for arm_name, arm in run.arms.items():
            cost = arm.cost if arm.accuracy.value else None
            made.add_row(
                inert(label),
                arm_name,
                percent(arm.accuracy.value),
                span(arm.accuracy),
                percent(arm.chance),
                "~" * (arm.message.tokens_from == "estimate") + number(arm.message.tokens, 1, "-"),
                amount(cost.without_caching.per_correct_message, cost.unit) + " tokens" * (cost.unit == "tokens")
                if cost
                else "-",
                number(arm.legibility.value if arm.legibility else None, 2, "-"),
            )
            bars.append(Bar(f"{'mock ' * run.mock}{arm_name}, {name}", series, *dict(arm.accuracy).values()))
    yield Heading("Exams")
    yield Figure("accuracy", "Exam accuracy", ladder(bars, "accuracy"))
    yield made
    yield "Runs may differ in task and trials, so only arms within one run are compared like for like."
    for name, run in runs.items():
        yield Heading(name)
        yield Line(run.verdict.text, "verdict")
        yield from setting(run)


def _trainings(runs: Mapping[str, TrainingSummary]) -> Iterator[Block]:
    names = {"accuracy": "practised", "heldout_accuracy": "held out", "topsim": "topsim"}
    yield Heading("Training")
    made = table("run", "task", "seeds", *names.values(), left=(0, 1))
    for figure, label in names.items():
        found = {name: spread for name, run in runs.items() if (spread := getattr(run.overall, figure))}
        bars = [
            Bar(name, list(runs).index(name), s.value, *((s.value, s.value) if s.low is None else (s.low, s.high)))
            for name, s in found.items()
        ]
        if bars:
            yield Figure(figure, f"Mean of seeds, with 95% intervals: {label}", ladder(bars, label))
    over_time = {name: by_generation(run.runs, "topsim") for name, run in runs.items()}
    if lines := {
        name: [Point(n, s.value, s.low, s.high) for n, s in one.items()] for name, one in over_time.items() if one
    }:
        yield Figure(
            "generations",
            "topsim by generation",
            plot(lines, "generation", "topsim", y_range=(0, 1), colours=list(runs)),
        )
    for name, run in runs.items():
        spreads = (getattr(run.overall, figure) for figure in names)
        cells = (
            "-" if not s else f"{s.value:.2f}" + ("" if s.low is None else f" ({s.low:.2f} to {s.high:.2f})")
            for s in spreads
        )
        made.add_row(inert(name), inert(run.task.name), str(len(run.runs)), *cells)
    yield made
