"""The sender's and the receiver's networks, written once for numpy and JAX arrays.

A symbol is a one-hot vector, so the same lines carry straight-through gradients. Work that a batch repeats is done
once: a symbol's effect on the gates is a table, and states keep an axis of size 1 until the messages part.
Features lie along the first axis and episodes along the last, which keeps gates contiguous and sums vectorised.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

Array: TypeAlias = Any
Weights: TypeAlias = dict[str, Array]

CONVOLUTIONS = ((4, 16), (3, 32), (3, 32))
"""The kernel's side and the channels of each layer. Each has a stride of 2 and no padding."""


def _gru(from_input: Array, from_state: Array, state: Array) -> Array:
    xp = from_input.__array_namespace__()
    (reset_i, keep_i, new_i), (reset_s, keep_s, new_s) = xp.split(from_input, 3), xp.split(from_state, 3)
    reset, keep = (0.5 + 0.5 * xp.tanh(0.5 * gate) for gate in (reset_i + reset_s, keep_i + keep_s))
    new = xp.tanh(new_i + reset * new_s)
    return new + keep * (state - new)


def _mixed(table: Array, values: Array) -> Array:
    """`table` is (out, in) and `values` is (in, ...)."""
    return (table @ values.reshape(len(values), -1)).reshape(len(table), *values.shape[1:])


def _dense(values: Array, weights: Weights, name: str) -> Array:
    return _mixed(weights[name], values) + weights[f"{name}_bias"].reshape(-1, *[1] * (values.ndim - 1))


def encode(weights: Weights, views: Array) -> Array:
    """(feature, item), from one-hot fields (item, field, value) or pixels (item, row, column, colour)."""
    xp = views.__array_namespace__()
    if views.ndim == 3:
        return _dense(views.reshape(len(views), -1).T, weights, "encoder")
    maps = 1 - views.transpose(3, 1, 2, 0).astype(xp.float32) / 255  # a white ground is silent
    for layer, (side, _) in enumerate(CONVOLUTIONS):
        # Each window's pixels are stacked as features, so that a convolution is one matrix product.
        reach = maps.shape[1] - side + 1
        windows = [maps[:, y : y + reach : 2, x : x + reach : 2] for y in range(side) for x in range(side)]
        maps = xp.maximum(_dense(xp.concatenate(windows), weights, f"convolution{layer}"), 0)
    return _dense(maps.reshape(-1, len(views)), weights, "encoder")


def speak(weights: Weights, views: Array, length: int, choose: Callable[[int, Array], Array]) -> list[Array]:
    """Symbols by position, each (vocabulary, repeat, item). `choose` turns a position's logits into its symbol."""
    table = _dense(weights["embedding"], weights, "input")
    state, from_input = encode(weights, views)[:, None], table[:, -1, None, None]
    symbols = []
    for position in range(length):
        state = _gru(from_input, _dense(state, weights, "recurrent"), state)
        symbols.append(choose(position, _dense(state, weights, "output")))
        from_input = _mixed(table[:, :-1], symbols[-1])
    return symbols


def still_open(symbols: Sequence[Array], end_symbol: bool) -> list[Array]:
    """For each position, 1 until the message has ended, and 0 after."""
    going = [1.0]
    for symbol in symbols[:-1]:
        going.append(going[-1] * (1 - symbol[0]) if end_symbol else 1.0)
    return going


def listen(weights: Weights, symbols: Sequence[Array], end_symbol: bool) -> Array:
    """The receiver's state after a message. Nothing after the end symbol reaches it."""
    table = _dense(weights["embedding"], weights, "input")
    first_states = _gru(table, weights["recurrent_bias"][:, None], 0.0)
    state = _mixed(first_states, symbols[0])
    for position, going in enumerate(still_open(symbols, end_symbol)[1:], 1):
        if position == 1:
            from_state = _mixed(_dense(first_states, weights, "recurrent"), symbols[0])
        else:
            from_state = _dense(state, weights, "recurrent")
        heard = _gru(_mixed(table, symbols[position]), from_state, state)
        state = state + going * (heard - state) if end_symbol else heard
    return state


def field_scores(weights: Weights, state: Array, possible: Array) -> Array:
    """Logits (value, field, ...). `possible` (field, value) marks the values that each field has."""
    barred = (possible.T - 1) * 1e9
    scores = _dense(state, weights, "output").reshape(*barred.shape, *state.shape[1:])
    return scores + barred.reshape(*barred.shape, *[1] * (state.ndim - 1))


def candidate_scores(weights: Weights, state: Array, views: Array) -> Array:
    """Logits (item, ...) of how well each item suits the message."""
    return _mixed(encode(weights, views).T, state)
