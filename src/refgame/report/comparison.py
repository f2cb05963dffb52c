"""A comparison in the terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from refgame.records.calls import known_sum
from refgame.records.rendering import render_item
from refgame.records.summary import ArmSummary, Learning, Summary, UsageTotal
from refgame.report.terminal import heading, indented, table
from refgame.report.text import inert, number, percent, span

MOCK_LABEL = "MOCK: these figures come from a scripted stand-in and say nothing about any model."

_CODEBOOKS_SHOWN = 3


def comparison(summary: Summary) -> Iterator[RenderableType]:
    if summary.mock:
        yield Text(MOCK_LABEL, style="bold yellow")
    yield from _setting(summary)
    yield heading("Exam (mock)" if summary.mock else "Exam")
    yield _exam_table(summary)
    yield from _remarks(summary)
    if summary.game.answer == "rebuild":
        yield heading("Exam accuracy by field")
        yield _field_table(summary)
    for name, arm in summary.arms.items():
        if arm.learning:
            yield from _learning(name, arm, arm.learning, summary.game.budget)
    yield heading("Messages from the exam")
    for name, arm in summary.arms.items():
        yield from _samples(name, arm)


def _setting(summary: Summary) -> Iterator[str]:
    game, task = summary.game, summary.task
    models = summary.sender if summary.sender == summary.receiver else f"{summary.sender} to {summary.receiver}"
    yield inert(f"{task.name}, played by {models}")
    answer = f"pick among {game.candidates} ({game.distractors} distractors)" if game.answer == "pick" else "rebuild"
    items = f"{task.heldout_items} held-out" if task.heldout_items else f"{task.practice_items} practised"
    pairs = "1 pair" if game.pairs == 1 else f"{game.pairs} pairs"
    yield f"{answer}; {pairs} × {game.trials} trials from {items} items; seed {game.seed}"


def _tokens(usage: UsageTotal) -> str:
    return number(known_sum((usage.input_tokens, usage.output_tokens)))


def _exam_table(summary: Summary) -> Table:
    headers = "arm", "accuracy", "95%\ninterval", "chance", "outcomes", "chars/\nmessage", "tokens/\nmessage"
    made = table(*headers, "tokens\nin all", left=(0, 4))
    for name, arm in summary.arms.items():
        estimated = "~" if arm.message.tokens_from == "estimate" else ""
        made.add_row(
            name,
            percent(arm.accuracy.value),
            span(arm.accuracy),
            percent(arm.chance),
            "\n".join(f"{count} {outcome}" for outcome, count in arm.outcomes.items() if count),
            number(arm.message.chars, 1, "-"),
            estimated + number(arm.message.tokens, 1, "unknown" if arm.message.chars and not arm.training else "-"),
            f"{arm.training.episodes:,}\nepisodes" if arm.training else _tokens(arm.usage),
        )
    for name, reason in summary.inapplicable.items():
        made.add_row(name, "-", "-", "-", inert(f"cannot play: {reason}"), "-", "-", "-")
    return made


def _remarks(summary: Summary) -> Iterator[str]:
    yield ""
    if single := next(iter(summary.arms.values())).best_single_field:
        yield inert(f"The best single field, {single.field}, would by itself score {percent(single.accuracy)}.")
    for name, trained in ((name, arm.training) for name, arm in summary.arms.items() if arm.training):
        practised = trained.practised_accuracy
        yield f"On practised items {name} scores {percent(practised.value)} ({span(practised)})."
    usage = summary.usage
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    yield (
        f"Tokens in all include prompts, learning and repairs: {number(usage.input_tokens)} in{cached} "
        f"and {number(usage.output_tokens)} out, in {usage.calls:,} calls."
    )
    if any(arm.message.tokens_from == "estimate" for arm in summary.arms.values()):
        yield "~ marks an estimate: the reply held more than the message."
    yield from map(inert, summary.notes)


def _field_table(summary: Summary) -> Table:
    made = table("field", *summary.arms)
    for field in summary.task.fields:
        made.add_row(inert(field), *(percent((arm.field_accuracy or {})[field]) for arm in summary.arms.values()))
    return made


def _learning(name: str, arm: ArmSummary, learning: Learning, budget: int) -> Iterator[RenderableType]:
    yield heading(f"{name} by round (budget {budget} characters; {_tokens(learning.usage)} tokens to learn)")
    made = table("round", "trials", "accuracy", "chars/message")
    for played in learning.rounds:
        made.add_row(str(played.round), str(played.trials), percent(played.accuracy), number(played.chars, 1, "-"))
    made.add_row("exam", str(arm.trials), percent(arm.accuracy.value), number(arm.message.chars, 1, "-"))
    yield made
    several = len(learning.codebooks) > 1
    for book in learning.codebooks[:_CODEBOOKS_SHOWN]:
        about = [f"pair {book.pair}"] * several + [f"version {book.version}"] + ["scaffolded"] * learning.scaffolded
        yield heading(f"Final codebook of {name} ({', '.join(about)})")
        yield from (indented(inert(line, 500)) for line in (book.codebook.render() or "(empty)").split("\n"))
    if several:
        yield f"\n{learning.distinct_codebooks} distinct codebooks among {len(learning.codebooks)} pairs."


def _samples(name: str, arm: ArmSummary) -> Iterator[RenderableType]:
    yield Text(name, style="cyan")
    for sample in arm.samples:
        yield indented(Text(inert(sample.message, 300) or "(nothing)"))
        detail = f"{sample.outcome}: {render_item(sample.target)}"
        if sample.outcome == "wrong" and sample.answer:
            misread = {field: value for field, value in sample.answer.items() if sample.target.get(field) != value}
            detail += f" (read as {render_item(misread) or 'fewer fields'})"
        yield indented(Text(inert(detail, 400), style="dim" if sample.outcome == "correct" else "red"), 4)
