"""Many steps of training as one compiled call."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import optax

from refgame.agents.neural.loss import Batch, Scene, loss
from refgame.agents.neural.network import Array
from refgame.agents.neural.weights import Blueprint
from refgame.core.training import NeuralSettings
from refgame.formats.files import cache_folder

_ADAM = optax.scale_by_adam()
_ON_A_CPU = {"xla_cpu_multi_thread_eigen": False, "xla_cpu_prefer_vector_width": 512}


class Team(NamedTuple):
    """All agents of one role, a row each, with their optimisers' state."""

    weights: Array
    count: Array
    mu: Array
    nu: Array


class Knobs(NamedTuple):
    """What may change without compiling again."""

    steps: Array
    rates: Array
    entropy: Array


Stepper = Callable[[tuple[Team, Team], Scene, Batch, Knobs], tuple[tuple[Team, Team], Array]]


@lru_cache
def stepper(settings: NeuralSettings, plans: tuple[Blueprint, Blueprint]) -> Stepper:
    """The function takes batches stacked by step, and returns the new teams and the count of successes."""
    config: Any = jax.config
    # Seeds run side by side in threads, which only helps if each computes in its own thread.
    config.update("jax_cpu_enable_async_dispatch", False)
    if not config.jax_compilation_cache_dir:
        config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))
        config.update("jax_persistent_cache_min_compile_time_secs", 0)

    def run(teams: tuple[Team, Team], scene: Scene, batches: Batch, knobs: Knobs) -> Any:
        def step(index: Array, carried: tuple[tuple[Team, Team], Array]) -> Any:
            teams, successes = carried
            batch = jax.tree.map(lambda stacked: stacked[index], batches)
            players = (batch.sender, batch.receiver) if len(knobs.rates) > 1 else (0, 0)
            weights = [plan.unpack(team.weights[who]) for plan, team, who in zip(plans, teams, players, strict=True)]
            gradients, won = jax.grad(loss, (1, 2), has_aux=True)(settings, *weights, scene, batch, knobs.entropy)
            sender, receiver = (
                _updated(team, who, plan.pack(gradient), knobs.rates[who])
                for team, who, plan, gradient in zip(teams, players, plans, gradients, strict=True)
            )
            return (sender, receiver), successes + won

        return jax.lax.fori_loop(0, knobs.steps, step, (teams, 0))

    return jax.jit(run, compiler_options=_ON_A_CPU)


def _updated(team: Team, who: Array, gradient: Array, rate: Array) -> Team:
    direction, state = _ADAM.update(gradient, optax.ScaleByAdamState(team.count[who], team.mu[who], team.nu[who]))
    rows = team.weights[who] - rate * direction, *state
    return Team(*(whole.at[who].set(row) for whole, row in zip(team, rows, strict=True)))
