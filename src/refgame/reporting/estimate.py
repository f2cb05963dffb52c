"""A dry run, as blocks."""

from collections.abc import Iterator

from refgame.core.results.estimate import Estimated, RunEstimate
from refgame.formats.figures import amount, number
from refgame.reporting.blocks import Block, Heading, Line, table

_LINES_OF_A_TURN = 60


def _prompts(found: RunEstimate) -> Iterator[Block]:
    for prompt in found.prompts:
        yield Heading(f"Prompt of the {prompt.role} of {prompt.arm}")
        turns = prompt.turns
        for place, turn in enumerate(turns):
            if place < 3 or place == len(turns) - 1:
                yield Line(turn["role"], "label")
                yield from (Line(line, "code", 1) for line in turn["content"].split("\n")[:_LINES_OF_A_TURN])
            elif place == 3:
                yield Line(f"({(len(turns) - 4) // 2} more examples; --json has them)", "label")


def estimate_view(found: RunEstimate, *, verbose: bool = False) -> Iterator[Block]:
    yield Line(f"This run would take about {_size(found.usage)}. No model was called.", "verdict")
    if found.most:
        yield f"That is if no protocol errs. Errors take more trials to settle: at most {_size(found.most)}."
    made = table("", "calls", "tokens in", "tokens out", "cost")
    for name, part in (*found.arms.items(), ("in all", found.usage)):
        made.add_row(name, *map(number, (part.calls, part.input_tokens, part.output_tokens)), amount(part.cost, "USD"))
    yield made
    yield (
        "The mock played a small copy of the run, so any codebook and message is its own. "
        "Reasoning tokens and a model's repairs come on top, and cached tokens cost less."
    )
    yield from found.notes
    limits, game, least = found.limits, found.game, found.resolution
    caps = [amount(limits.max_cost, "USD")] if limits.max_cost else []
    caps += [f"{limits.max_total_tokens:,} tokens"] if limits.max_total_tokens else []
    yield Line(found.refusal, "bad") if found.refusal else f"The cap: {' and '.join(caps) or 'none'}."
    size = f"Up to {game.most_trials}" if game.stops_early else f"{game.pairs} × {game.trials}"
    yield (
        f"{size} trials can settle a difference of about {100 * least.typical:.0f} points "
        f"between arms near 90%, and of {100 * least.at_best:.1f} at best."
    )
    if least.at_best >= found.margin:
        yield Line(
            f"That is more than the margin of {100 * found.margin:g}, so an arm that merely equals the reference "
            "cannot be shown to be as good; allow more trials, raise --margin, or add items.",
            "warning",
        )
    yield from _prompts(found) if verbose else ["--verbose shows the prompts."]


def _size(found: Estimated) -> str:
    cost = "" if found.cost is None else f"{amount(found.cost, 'USD')}, "
    return f"{cost}{found.input_tokens + found.output_tokens:,} tokens and {found.calls:,} calls"
