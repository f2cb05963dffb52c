"""What one step of play asks both agents to minimise."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from refgame.agents.neural import network
from refgame.agents.neural.network import Array, Weights
from refgame.records.training import NeuralSettings


class Batch(NamedTuple):
    """One step's draws. Each item is the target of several episodes, here called repeats."""

    sender: Array
    receiver: Array
    items: Array
    views: Array
    """(role, item): which view of each item the sender and the receiver see."""
    dice: Array
    """(position, item, repeat, 1) uniform draws, or (..., vocabulary) Gumbel noise."""
    static: Array | None
    """(position, item, repeat): the symbol that the channel puts in, or -1."""
    taught: Array | None
    """(position, item): the symbols to imitate, or -1 in play."""


class Scene(NamedTuple):
    """The task as arrays."""

    views: Array
    fields: Array
    """(item, field, value), one-hot."""
    possible: Array
    """(field, value): 1 where the field has that many values."""


def loss(
    settings: NeuralSettings, sender: Weights, receiver: Weights, scene: Scene, batch: Batch, entropy_weight: Array
) -> tuple[Array, Array]:
    """Also returns how many of the episodes succeeded."""
    log_chances: list[Array] = []

    def choose(position: int, logits: Array) -> Array:
        log_chances.append(jax.nn.log_softmax(logits))
        symbol = _sample(settings, log_chances[-1], batch.dice[position])
        if batch.taught is None:
            return symbol
        taught = batch.taught[position][:, None, None]
        return jnp.where(taught < 0, symbol, taught == jnp.arange(settings.vocabulary))

    sent = network.speak(sender, scene.views[batch.views[0]], settings.length, choose)
    going = network.still_open(sent, settings.end_symbol)
    state = network.listen(receiver, _through_channel(settings, sent, going, batch.static), settings.end_symbol)
    cost, correct = (_pick if settings.answer == "pick" else _rebuild)(settings, receiver, state, scene, batch)
    if settings.end_symbol:
        cost += (
            settings.length_cost
            * sum(on * (1 - symbol[..., :1]) for on, symbol in zip(going, sent, strict=True))[..., 0]
        )

    fixed = jax.lax.stop_gradient
    positions = list(zip(fixed(going), fixed(sent), log_chances, strict=True))
    log_chance = sum(on * symbol * logs for on, symbol, logs in positions).sum(-1)
    entropy = -sum((on * jnp.exp(logs) * logs).sum(-1).mean() for on, _, logs in positions) / settings.length
    own = -entropy_weight * entropy
    if settings.estimator == "reinforce":
        own += (_excess(fixed(cost)) * log_chance).mean()
    if batch.taught is not None:
        own = jnp.where(batch.taught[0, 0] < 0, own, -log_chance.mean())
    return cost.mean() + own, correct.sum()


def _sample(settings: NeuralSettings, log_chances: Array, dice: Array) -> Array:
    if settings.estimator == "gumbel":
        soft = jax.nn.softmax((log_chances + dice) / settings.temperature)
        return jax.nn.one_hot(soft.argmax(-1), settings.vocabulary) + soft - jax.lax.stop_gradient(soft)
    chances = jnp.exp(jax.lax.stop_gradient(log_chances))
    below = chances @ jnp.tri(settings.vocabulary, k=-1).T  # a product is much quicker than a running sum here
    return jax.nn.one_hot((below <= dice).sum(-1) - 1, settings.vocabulary)


def _through_channel(
    settings: NeuralSettings, sent: list[Array], going: list[Array], static: Array | None
) -> list[Array]:
    if static is None:
        return sent
    symbols = jnp.arange(settings.vocabulary)
    # Where noise hides the end of a message, silence follows, not what the sender would have gone on to say.
    spoken = (on * symbol + (1 - on) * (symbols == 0) for on, symbol in zip(going, sent, strict=True))
    return [
        jnp.where(put[..., None] < 0, symbol, put[..., None] == symbols)
        for put, symbol in zip(static, spoken, strict=True)
    ]


def _excess(cost: Array) -> Array:
    """How much worse each episode went than the other repeats of its item, which are its baseline."""
    excess = cost - cost.mean(axis=1, keepdims=True)
    return excess * cost.shape[1] / (cost.shape[1] - 1)


def _cross_entropy(scores: Array, truth: Array) -> tuple[Array, Array]:
    shifted = scores - jax.lax.stop_gradient(scores.max(-1, keepdims=True))
    true = (shifted * truth).sum(-1)
    return jnp.log(jnp.exp(shifted).sum(-1)) - true, true == 0


def _rebuild(
    settings: NeuralSettings, weights: Weights, state: Array, scene: Scene, batch: Batch
) -> tuple[Array, Array]:
    scores = network.field_scores(weights, state, scene.possible)
    cost, correct = _cross_entropy(scores, scene.fields[batch.items][:, None])
    return cost.mean(-1), correct.all(-1)


def _pick(settings: NeuralSettings, weights: Weights, state: Array, scene: Scene, batch: Batch) -> tuple[Array, Array]:
    """The distractors of an item are those that follow it in the batch."""
    place = jnp.arange(len(batch.items))
    ahead = (place - place[:, None]) % len(place)
    offered = (ahead == 0) | ((ahead < settings.candidates) & (batch.items != batch.items[:, None]))
    scores = network.candidate_scores(weights, state, scene.views[batch.views[1]])
    return _cross_entropy(jnp.where(offered[:, None], scores, -1e9), (ahead == 0)[:, None])
