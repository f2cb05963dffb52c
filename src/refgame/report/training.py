"""A training run in the terminal."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from rich.console import RenderableType
from rich.table import Table

from refgame.records.training_summary import SeedRun, TrainingSummary
from refgame.report.terminal import heading, table
from refgame.report.text import inert, number, percent, span

_SEEDS_SHOWN = 12
_POINTS_SHOWN = 10
_CODE_SHOWN = 30
_FIGURES = {
    "accuracy": "accuracy, practised",
    "heldout_accuracy": "accuracy, held out",
    "stranger_accuracy": "with another seed's receiver",
    "topsim": "topsim",
    "posdis": "posdis",
    "bosdis": "bosdis",
}


def training(summary: TrainingSummary) -> Iterator[RenderableType]:
    runs = summary.runs
    yield from _setting(summary)
    yield heading("Result" if len(runs) == 1 else f"Over {len(runs):,} seeds")
    yield _overall_table(summary)
    yield f"\nChance on practised items is {summary.chance:.3f}."
    if (agreement := summary.overall.code_agreement) is not None:
        perfect = summary.overall.perfect
        yield f"{percent(perfect.value)} of seeds are perfect on practised items ({span(perfect)})."
        yield f"Two seeds have the same message for {percent(agreement)} of items."
    yield from map(inert, summary.notes)
    yield from _curve(runs)
    if runs[0].generations:
        yield heading("By generation (mean of seeds)")
        yield _generation_table(runs)
    if 1 < len(runs) <= _SEEDS_SHOWN:
        yield heading("By seed")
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


def _overall_table(summary: TrainingSummary) -> Table:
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


def _curve(runs: Sequence[SeedRun]) -> Iterator[RenderableType]:
    alike = [run for run in runs if run.episodes == runs[0].episodes]
    shown = runs if len(alike) == len(runs) else runs[:1]  # seeds that stopped at different points have no mean curve
    whose = "mean of seeds" if len(shown) > 1 else f"seed {runs[0].seed}"
    yield heading(f"Learning curve ({'last generation, ' * bool(runs[0].generations)}{whose})")
    made = table("up to episode", "reward", "", left=(2,))
    for index in _spaced(len(runs[0].curve)):
        reward = fmean(run.curve[index].reward for run in shown)
        made.add_row(f"{runs[0].curve[index].episodes:,}", f"{reward:.2f}", "█" * round(30 * reward))
    yield made


def _generation_table(runs: Sequence[SeedRun]) -> Table:
    made = table("generation", "practised", "held out", "topsim")
    histories = [run.generations or [] for run in runs]
    for index in _spaced(len(histories[0])):
        columns = ([getattr(h[index], name) for h in histories] for name in ("accuracy", "heldout_accuracy", "topsim"))
        defined = ([value for value in column if value is not None] for column in columns)
        made.add_row(str(index), *(f"{fmean(values):.3f}" if values else "-" for values in defined))
    return made


def _seed_table(runs: Sequence[SeedRun]) -> Table:
    made = table("seed", "episodes", "practised", "held out", "topsim", "length", "distinct\nmessages")
    for run in runs:
        figures = (number(value, 3, "-") for value in (run.accuracy, run.heldout_accuracy, run.topsim))
        made.add_row(
            str(run.seed), f"{run.episodes:,}", *figures, f"{run.message_length:.1f}", f"{run.distinct_messages:.0f}"
        )
    return made


def _cross_play(run: SeedRun) -> Iterator[RenderableType]:
    if run.cross_play:
        yield heading(f"Cross-play on practised items (seed {run.seed})")
        rows = [row[:_SEEDS_SHOWN] for row in run.cross_play[:_SEEDS_SHOWN]]
        made = table("sender \\ receiver", *map(str, range(len(rows))))
        for sender, row in enumerate(rows):
            made.add_row(str(sender), *(f"{accuracy:.2f}" for accuracy in row))
        yield made
        yield f"Two of its senders have the same message for {percent(run.sender_agreement or 0)} of items."


def _code(run: SeedRun) -> Iterator[RenderableType]:
    if run.sender_code and run.receiver_code:
        yield heading(f"Greedy tables (seed {run.seed})")
        for label, code in (
            ("sender, message by meaning:  ", run.sender_code),
            ("receiver, meaning by message:", run.receiver_code),
        ):
            yield f"{label} {code[:_CODE_SHOWN]}{' ...' * (len(code) > _CODE_SHOWN)}"
        groups = [" and ".join(map(str, group)) for group in run.collisions or ()]
        more = f"; and {len(groups) - _POINTS_SHOWN} more groups" * (len(groups) > _POINTS_SHOWN)
        yield f"Meanings that collide: {'; '.join(groups[:_POINTS_SHOWN]) or 'none'}{more}."
