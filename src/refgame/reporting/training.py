"""A training run, as blocks."""

from collections.abc import Iterator, Sequence
from itertools import count
from statistics import fmean

from refgame.core.payloads import Task
from refgame.core.results.training import SeedRun, Spread, TrainingSummary
from refgame.core.training import Generation
from refgame.formats.figures import number, percent, span
from refgame.formats.rendering import render_item
from refgame.reporting.blocks import Block, Figure, Grid, Heading, table
from refgame.reporting.charts import Point, plot
from refgame.reporting.text import inert
from refgame.scoring.intervals import spread

_SEEDS_SHOWN = 12
_POINTS_SHOWN = 10
_CODE_SHOWN = 30
_ITEMS_SHOWN = 64
_FIGURES = {
    "accuracy": "accuracy, practised",
    "heldout_accuracy": "accuracy, held out",
    "stranger_accuracy": "with another seed's receiver",
    "topsim": "topsim",
    "posdis": "posdis",
    "bosdis": "bosdis",
}


def training(summary: TrainingSummary) -> Iterator[Block]:
    runs = summary.runs
    yield from _setting(summary)
    yield Heading("Result" if len(runs) == 1 else f"Over {len(runs):,} seeds")
    yield _overall_table(summary)
    yield f"Chance on practised items is {summary.chance:.3f}."
    if (agreement := summary.overall.code_agreement) is not None:
        perfect = summary.overall.perfect
        yield f"{percent(perfect.value)} of seeds are perfect on practised items ({span(perfect)})."
        yield f"Two seeds have the same message for {percent(agreement)} of items."
    yield from map(inert, summary.notes)
    yield from _curve(runs)
    if runs[0].generations:
        yield from _generations(runs)
    if 1 < len(runs) <= _SEEDS_SHOWN:
        yield Heading("By seed")
        yield _seed_table(runs)
    yield from _cross_play(runs[0])
    yield from _code(runs[0])


def _setting(summary: TrainingSummary) -> Iterator[str]:
    settings, pressures, task = summary.settings, summary.pressures, summary.task
    yield inert(
        f"{settings.learner} agents on {task.name}: {task.practice_items:,} practice items, "
        f"{task.heldout_items:,} held out"
    )
    if settings.learner == "tabular":
        parts = [f"{settings.messages} messages", f"rule {settings.rule}"]
    else:
        parts = [f"pick among {settings.candidates}" if settings.answer == "pick" else "rebuild"]
        parts += ["from pixels"] * settings.pixels + [settings.estimator]
        parts += [f"{'up to ' * settings.end_symbol}{settings.length} symbols of {settings.vocabulary}"]
    parts += [f"population {pressures.population}"] * (pressures.population > 1)
    parts += [f"{pressures.generations} generations"] * (pressures.generations > 1)
    parts += [f"receivers reset every {pressures.reset_every or 0:,}"] * bool(pressures.reset_every)
    yield "; ".join([*parts, f"{fmean(run.episodes for run in summary.runs):,.0f} episodes"])


def _overall_table(summary: TrainingSummary) -> Grid:
    several = len(summary.runs) > 1
    made = table("", "mean", "95% interval", "sd", "min", "max") if several else table("", "value")
    for name, label in _FIGURES.items():
        if figure := getattr(summary.overall, name):
            interval = "-" if figure.low is None else f"{figure.low:.3f} to {figure.high:.3f}"
            rest = interval, *(number(value, 3, "-") for value in (figure.sd, figure.min, figure.max))
            made.add_row(label, f"{figure.value:.3f}", *rest[: 4 * several])
    return made


def _spaced(count: int) -> list[int]:
    """The first, the last, and some between."""
    return sorted({round(step * (count - 1) / (_POINTS_SHOWN - 1)) for step in range(_POINTS_SHOWN)})


def _curve(runs: Sequence[SeedRun]) -> Iterator[Block]:
    alike = [run for run in runs if run.episodes == runs[0].episodes]
    shown = runs if len(alike) == len(runs) else runs[:1]  # seeds that stopped at different points have no mean curve
    whose = "mean of seeds" if len(shown) > 1 else f"seed {runs[0].seed}"
    yield Heading(f"Learning curve ({'last generation, ' * bool(runs[0].generations)}{whose})")
    points = [Point(at.episodes, fmean(run.curve[n].reward for run in shown)) for n, at in enumerate(runs[0].curve)]
    yield Figure("curve", "Reward while learning", plot({whose: points}, "episodes", "reward", y_range=(0, 1)))
    made = table("up to episode", "reward", "", left=(2,))
    for index in _spaced(len(runs[0].curve)):
        made.add_row(f"{points[index].x:,}", f"{points[index].y:.2f}", "█" * round(30 * points[index].y))
    yield made


def by_generation(runs: Sequence[SeedRun], figure: str) -> dict[int, Spread]:
    """The figure over seeds, in each generation that defines it."""
    generations = enumerate(zip(*(run.generations or [] for run in runs), strict=True))
    lowest = -1 if figure == "topsim" else 0
    return {n: found for n, seeds in generations if (found := spread([getattr(g, figure) for g in seeds], lowest, 1))}


def _generations(runs: Sequence[SeedRun]) -> Iterator[Block]:
    names = {"practised": "accuracy", "held out": "heldout_accuracy", "topsim": "topsim"}
    figures = {label: by_generation(runs, name) for label, name in names.items()}
    lines = {name: [Point(n, s.value, s.low, s.high) for n, s in one.items()] for name, one in figures.items() if one}
    yield Heading("By generation (mean of seeds)")
    yield Figure("generations", "With 95% intervals", plot(lines, "generation", "accuracy or topsim", y_range=(0, 1)))
    made = table("generation", *figures)
    for index in _spaced(len(figures["practised"])):
        made.add_row(str(index), *(f"{one[index].value:.3f}" if index in one else "-" for one in figures.values()))
    yield made


def code_table(task: Task, last: Generation) -> Iterator[Block]:
    """What the first sender of a seed says for each item."""
    said = sorted(zip(map(render_item, task.practice + task.heldout), last.messages[0], count(), strict=False))
    some = f", the first {_ITEMS_SHOWN} of {len(said):,} items" * (len(said) > _ITEMS_SHOWN)
    yield Heading(f"Code table (seed {last.seed}{some})")
    made = table("item", "message", "", left=(0, 1, 2))
    for item, message, place in said[:_ITEMS_SHOWN]:
        made.add_row(item, message, "held out" * (place >= len(task.practice)))
    yield made


def _seed_table(runs: Sequence[SeedRun]) -> Grid:
    made = table("seed", "episodes", "practised", "held out", "topsim", "length", "distinct\nmessages")
    for run in runs:
        figures = (number(value, 3, "-") for value in (run.accuracy, run.heldout_accuracy, run.topsim))
        made.add_row(
            str(run.seed), f"{run.episodes:,}", *figures, f"{run.message_length:.1f}", f"{run.distinct_messages:.0f}"
        )
    return made


def _cross_play(run: SeedRun) -> Iterator[Block]:
    if run.cross_play:
        yield Heading(f"Cross-play on practised items (seed {run.seed})")
        rows = [row[:_SEEDS_SHOWN] for row in run.cross_play[:_SEEDS_SHOWN]]
        made = table("sender \\ receiver", *map(str, range(len(rows))))
        for sender, row in enumerate(rows):
            made.add_row(str(sender), *(f"{accuracy:.2f}" for accuracy in row))
        yield made
        yield f"Two of its senders have the same message for {percent(run.sender_agreement or 0)} of items."


def _code(run: SeedRun) -> Iterator[Block]:
    if run.sender_code and run.receiver_code:
        yield Heading(f"Greedy tables (seed {run.seed})")
        for label, code in (
            ("sender, message by meaning:  ", run.sender_code),
            ("receiver, meaning by message:", run.receiver_code),
        ):
            yield f"{label} {code[:_CODE_SHOWN]}{' ...' * (len(code) > _CODE_SHOWN)}"
        groups = [" and ".join(map(str, group)) for group in run.collisions or ()]
        more = f"; and {len(groups) - _POINTS_SHOWN} more groups" * (len(groups) > _POINTS_SHOWN)
        yield f"Meanings that collide: {'; '.join(groups[:_POINTS_SHOWN]) or 'none'}{more}."
