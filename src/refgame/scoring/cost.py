"""What it costs to use a protocol: both agents' input, output, reasoning and repairs for each correct message."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from refgame.core.calls import CACHE_WRITE_SURCHARGE, CallSummary
from refgame.core.config import RunConfig
from refgame.core.models import Price
from refgame.core.results.summary import BreakEven, Cost, Costs
from refgame.scoring.usage import with_estimates

LEARNING_PHASES = ("codebook", "examples", "practice", "notebook", "lesson")

_ROLES = ("sender", "receiver")
_IN_TOKENS = Price(input=1e6, cached_input=0, output=1e6)
"""With no price a token counts 1, and a cached one, which the server did not work through again, counts 0."""


class _Tokens(NamedTuple):
    input: float
    cached: float
    output: float
    written: float

    def priced(self, price: Price, *, caching: bool) -> float:
        saved = self.cached * (price.input - price.cached_input) if caching and price.cached_input is not None else 0
        surcharge = CACHE_WRITE_SURCHARGE * self.written * price.input if caching and price is not _IN_TOKENS else 0
        return (self.input * price.input - saved + surcharge + self.output * price.output) / 1e6


def _tokens(calls: Sequence[CallSummary], per: int) -> _Tokens:
    usages = [call.usage for call in calls]
    parts = "input_tokens", "cached_tokens", "output_tokens", "cache_write_tokens"
    return _Tokens._make(sum(getattr(usage, part) or 0 for usage in usages) / per for part in parts)


def _in_steady_use(calls: Sequence[CallSummary], messages: int, concurrency: int) -> _Tokens:
    """The cached share leaves out each pair's first calls.

    They meet a cold cache in a designed arm, and one that practice has warmed in a learned arm.
    """
    by_pair = defaultdict(list)
    for call in calls:
        by_pair[call.key.pair].append(call)
    warm = _tokens([call for own in by_pair.values() for call in own[min(concurrency, len(own) // 2) :]], 1)
    whole = _tokens(calls, messages)
    scale = whole.input / warm.input if warm.input else 0
    return whole._replace(cached=scale * warm.cached, written=scale * warm.written)


def _mean_price(config: RunConfig, role: str) -> Price | None:
    """The agents of a mixed population take equal turns."""
    prices = [price for agent in range(config.game.population) if (price := config.model_of(role, agent).price)]
    if len(prices) < config.game.population or len(set(prices)) == 1:
        return prices[0] if len(prices) == config.game.population else None
    return Price(
        input=fmean(price.input for price in prices),
        cached_input=fmean(price.input if price.cached_input is None else price.cached_input for price in prices),
        output=fmean(price.output for price in prices),
        source="the mean of the population's models",
    )


def arm_cost(
    config: RunConfig, calls: Sequence[CallSummary], accuracy: float, message_tokens: float | None
) -> Cost | None:
    """`calls` are the arm's learning and exam. None if too many of them reported no usage."""
    if (counted := with_estimates(calls)) is None:
        return None
    calls = counted
    game, decision = config.game, config.decision
    messages, exam = game.trials * game.pairs, [call for call in calls if call.key.phase == "exam"]
    learning = [call for call in calls if call.key.phase in LEARNING_PHASES]
    using = [_in_steady_use([c for c in exam if c.key.role == role], messages, config.concurrency) for role in _ROLES]
    learned = [_tokens([c for c in learning if c.key.role == role], game.pairs) for role in _ROLES]
    listed = [price for role in _ROLES if (price := _mean_price(config, role))]
    prices = listed if len(listed) == 2 else [_IN_TOKENS] * 2

    def costs(per_message: Sequence[_Tokens], *, caching: bool) -> Costs:
        use, once = (
            sum(tokens.priced(price, caching=caching) for tokens, price in zip(parts, prices, strict=True))
            for parts in (per_message, learned)
        )
        each = use / accuracy if accuracy else None
        total = None if each is None else once + decision.volume * each
        return Costs(per_correct_message=each, to_learn=once, at_volume=total, break_even=None)

    both = _Tokens._make(map(sum, zip(*using, strict=True)))
    overhead = conversation = None
    if message_tokens is not None:
        read = sum(call.key.role == "receiver" for call in exam)
        overhead = (both.input * messages - read * message_tokens) / len(exam)
        rereading = {"sender": 0, "receiver": message_tokens * (decision.turns - 1) / 2}
        turn = []
        for role, tokens in zip(_ROLES, using, strict=True):
            own = (call for call in exam if call.key.role == role)
            fresh = math.fsum((call.usage.input_tokens or 0) * call.last_turn_share for call in own) / messages
            # The fixed part is paid once, a trial's own items in its turn, and a message in each later turn too.
            turn.append(tokens._replace(input=(tokens.input - fresh) / decision.turns + fresh + rereading[role]))
        conversation = costs(turn, caching=False)
    reported = any(call.usage.cached_tokens is not None for call in exam)
    seconds = sum(call.seconds for call in exam)
    return Cost(
        unit="USD" if len(listed) == 2 else "tokens",
        price_source="; ".join(dict.fromkeys(price.source for price in listed)) if len(listed) == 2 else None,
        input_tokens=both.input,
        output_tokens=both.output,
        overhead_tokens_per_call=overhead,
        cached_share=both.cached / both.input if reported and both.input else None,
        learning_tokens=sum(tokens.input + tokens.output for tokens in learned),
        latency_seconds=seconds / messages if seconds else None,
        with_caching=costs(using, caching=True),
        without_caching=costs(using, caching=False),
        conversation=conversation,
    )


def with_break_even(cost: Cost, reference: Cost, *, has_codebook: bool) -> Cost:
    # Errors aside, does a call cost more than the reference's?
    longer = cost.input_tokens + cost.output_tokens > reference.input_tokens + reference.output_tokens
    why = (
        "its codebook costs more per call than it saves" if has_codebook and longer else "a correct message costs more"
    )
    changes = {}
    for name in ("with_caching", "without_caching", "conversation"):
        if (own := getattr(cost, name)) and (other := getattr(reference, name)):
            changes[name] = own.model_copy(update={"break_even": _break_even(own, other, why)})
    return cost.model_copy(update=changes)


def _break_even(own: Costs, reference: Costs, why_never: str) -> BreakEven | None:
    if own.per_correct_message is None:
        return BreakEven(messages=None, text="never: no message got through")
    if reference.per_correct_message is None:
        return None
    saving = reference.per_correct_message - own.per_correct_message
    if saving <= 0:
        return BreakEven(messages=None, text=f"never: {why_never if saving else 'it saves nothing'}")
    messages = max(math.ceil((own.to_learn - reference.to_learn) / saving), 0)
    return BreakEven(
        messages=messages, text=f"pays back after {messages:,} messages" if messages else "cheaper at once"
    )
