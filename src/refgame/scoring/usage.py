"""Token totals."""

from collections.abc import Sequence

from refgame.records.calls import Usage, known_sum
from refgame.records.summary import UsageTotal


def total_usage(calls: Sequence[Usage]) -> UsageTotal:
    return UsageTotal(
        calls=len(calls),
        input_tokens=known_sum(call.input_tokens for call in calls),
        output_tokens=known_sum(call.output_tokens for call in calls),
        cached_tokens=known_sum(call.cached_tokens for call in calls),
        reasoning_tokens=known_sum(call.reasoning_tokens for call in calls),
    )
