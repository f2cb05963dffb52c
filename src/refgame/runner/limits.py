"""The caps of a run, and what they are when no one has said."""

from collections.abc import Sequence

from refgame.core.calls import Charge
from refgame.core.config import RunConfig
from refgame.core.errors import InputError
from refgame.core.models import ModelConfig
from refgame.core.settings import REMOTE_MAX_COST, REMOTE_MAX_TOKENS, Limits
from refgame.formats.figures import amount
from refgame.models.keys import is_loopback
from refgame.models.spending import History
from refgame.runner.options import Given
from refgame.store.folder import LOST, RunFolder
from refgame.store.ledger import read_lost


def limits_for(models: Sequence[ModelConfig], before: Limits, options: Given) -> Limits:
    limits = Limits.checked(dict(before) | Limits.given(options), "the limits")
    remote = [model for model in models if model.kind == "endpoint" and not is_loopback(model.base_url)]
    unpriced = [model for model in remote if not model.price]
    if options.get("max_cost") and (unpriced or not any(model.price for model in models)):
        label = (unpriced or models)[0].label
        raise InputError(
            f"No price is known for {label}, so --max-cost cannot hold; add --price, or use --max-total-tokens."
        )
    if len(unpriced) < len(remote) and not limits.capped:
        limits = limits.model_copy(update={"max_cost": REMOTE_MAX_COST})
    if unpriced and limits.max_total_tokens is None:
        limits = limits.model_copy(update={"max_total_tokens": REMOTE_MAX_TOKENS})
    return limits


def with_limits(config: RunConfig, options: Given) -> RunConfig:
    return config.model_copy(update={"limits": limits_for(config.models, config.limits, options)})


def spent_in(folder: RunFolder) -> Charge:
    """What counts against a comparison's caps: its calls and lost attempts, at the prices that it has now."""
    return History(folder.config(), folder.calls(), read_lost(folder.path / LOST)).spent


def over_the_cap(estimate: Charge, limits: Limits) -> str | None:
    if limits.max_cost is not None and estimate.dollars > limits.max_cost:
        size, cap, option = amount(estimate.dollars, "USD"), amount(limits.max_cost, "USD"), "--max-cost"
    elif limits.max_total_tokens is not None and estimate.tokens > limits.max_total_tokens:
        size, cap, option = f"{estimate.tokens:,} tokens", f"{limits.max_total_tokens:,}", "--max-total-tokens"
    else:
        return None
    return (
        f"This would take about {size}, over the cap of {cap}; raise {option}, or lower --trials, --pairs or --probes."
    )
