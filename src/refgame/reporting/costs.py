"""What each protocol costs, as blocks."""

from collections.abc import Iterator, Mapping

from refgame.core.calls import known_sum
from refgame.core.results.summary import Cost, Costs, Summary
from refgame.formats.figures import amount, number, percent
from refgame.reporting.blocks import Block, Figure, Heading, table
from refgame.reporting.charts import Point, plot


def costs(summary: Summary) -> Iterator[Block]:
    known = {name: arm.cost for name, arm in summary.arms.items() if arm.cost}
    yield Heading("Cost of using each protocol")
    if known:
        first = next(iter(known.values()))
        cached = any(cost.cached_share for cost in known.values())
        unit = "dollars" if first.unit == "USD" else "tokens"
        yield from _figures(summary, known, unit)
        headers = "overhead\ntokens/call", "cached", "tokens\nto learn", "seconds/\nmessage"
        made = table("arm", *headers, "per correct\nmessage", "with hits\nas reported")
        for name, cost in known.items():
            made.add_row(
                name,
                number(cost.overhead_tokens_per_call, 0, "-"),
                "-" if cost.cached_share is None else percent(cost.cached_share),
                number(cost.learning_tokens),
                number(cost.latency_seconds, 2, "-"),
                *(amount(view.per_correct_message, cost.unit) for view in (cost.without_caching, cost.with_caching)),
            )
        yield made
        priced = (
            f"Prices: {first.price_source}." if first.price_source else f"No price is known, so costs are in {unit}."
        )
        yield f"Both agents' input, output, reasoning and repairs count. {priced}"
        if cached:
            yield "The verdict counts no cache hits for any arm, as they turn on the server and on its cache's minimum."
        yield from _break_even(summary, known, cached)
    usage, arms = summary.usage, summary.arms.values()
    probing = known_sum(
        count for arm in arms for count in (arm.probe_usage.input_tokens, arm.probe_usage.output_tokens)
    )
    yield (
        f"This run itself took {number(usage.input_tokens)} tokens in and {number(usage.output_tokens)} out, "
        f"in {usage.calls:,} calls; {number(probing)} of those tokens went on probes."
    )


def _break_even(summary: Summary, known: Mapping[str, Cost], cached: bool) -> Iterator[Block]:
    decision = summary.verdict.decision
    made = table(f"against {decision.reference}", "as", "break-even", left=(0, 1, 2))
    for name, cost in known.items():
        views: dict[str, Costs | None] = {"single calls, cached": cost.with_caching} if cached else {}
        views |= {"single calls": cost.without_caching, f"a conversation of {decision.turns} turns*": cost.conversation}
        for use, view in views.items():
            if view and view.break_even:
                made.add_row(name, use, view.break_even.text)
    if made.rows:
        yield made
        yield "* A projection: the instructions are sent once, and each message is read again in every later turn."


def _figures(summary: Summary, known: Mapping[str, Cost], unit: str) -> Iterator[Figure]:
    used = {
        name: (c.without_caching.to_learn, each)
        for name, c in known.items()
        if (each := c.without_caching.per_correct_message) is not None
    }
    if not used:
        return
    scale, per = (1000, "1,000 correct messages") if unit == "dollars" else (1, "correct message")
    accuracies = {name: summary.arms[name].accuracy for name in used}
    dots = {name: [Point(scale * used[name][1], a.value, a.low, a.high)] for name, a in accuracies.items()}
    yield Figure(
        "accuracy-cost",
        "Accuracy against cost",
        plot(dots, f"{unit} per {per}", "accuracy", y_range=(0, 1), colours=list(summary.arms)),
    )
    crossings = [
        cost.without_caching.break_even.messages or 0 for cost in known.values() if cost.without_caching.break_even
    ]
    far = 3 * max(crossings, default=0) or 1000
    lines = {name: [Point(0, once), Point(far, once + far * each)] for name, (once, each) in used.items()}
    yield Figure(
        "break-even",
        "Break-even, in single calls",
        plot(lines, "correct messages", f"{unit} in all", colours=list(summary.arms)),
    )
