"""`refgame train`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from refgame.agents.neural.world import obstacle
from refgame.api.training_result import Training, finish_training
from refgame.core.errors import InputError
from refgame.core.payloads import Task
from refgame.core.training import LearnerSettings, NeuralSettings, Pressures, TabularSettings, TrainConfig
from refgame.datasets.load import load_pictured_task, load_task
from refgame.formats.files import ready_made
from refgame.learning.training.defaults import neural_defaults, tabular_defaults, tabular_obstacle
from refgame.learning.training.run import missing_library
from refgame.runner.arguments import given, names
from refgame.runner.signals import watcher
from refgame.store.claim import claimed
from refgame.store.folder import RunFolder


def train(
    learner: Literal["tabular", "neural"],
    task: str | PathLike[str] | None = None,
    *,
    fields: str | Sequence[str] | None = None,
    seeds: int = 1,
    seed: int = 0,
    episodes: int | None = None,
    lr: float | None = None,
    batch: int | None = None,
    population: int = 1,
    speed_spread: float = 1.0,
    generations: int = 1,
    bottleneck: int | None = None,
    reset_every: int | None = None,
    meanings: int | None = None,
    messages: int | None = None,
    rule: Literal["reinforce", "q"] | None = None,
    answer: Literal["pick", "rebuild"] | None = None,
    candidates: int | None = None,
    vocabulary: int | None = None,
    length: int | None = None,
    end_symbol: bool = False,
    length_cost: float | None = None,
    entropy: float | None = None,
    noise: float | None = None,
    estimator: Literal["reinforce", "gumbel"] | None = None,
    temperature: float | None = None,
    embedding: int | None = None,
    hidden: int | None = None,
    imitation_steps: int | None = None,
    pixels: bool = False,
    stop_at: float | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = False,
) -> Training:
    """Teach pairs a code from reward alone, and keep them in a new run folder.

    The arguments are the options of `refgame train`; None takes the default for the learner and the task.
    """
    own = {
        "tabular": given(meanings=meanings, messages=messages, rule=rule),
        "neural": given(
            answer=answer,
            candidates=candidates,
            vocabulary=vocabulary,
            length=length,
            end_symbol=end_symbol or None,
            length_cost=length_cost,
            entropy=entropy,
            noise=noise,
            estimator=estimator,
            temperature=temperature,
            embedding=embedding,
            hidden=hidden,
            imitation_steps=imitation_steps,
            pixels=pixels or None,
            stop_at=stop_at,
        ),
    }
    chosen = _options_of(learner, own) | given(episodes=episodes, lr=lr, batch=batch)
    pressures = Pressures.checked(
        given(
            population=population,
            speed_spread=speed_spread,
            generations=generations,
            bottleneck=bottleneck,
            reset_every=reset_every,
        ),
        "train",
    )
    shown = watcher(progress)
    name = _task_name(learner, task, chosen.pop("meanings", None))
    # The split is the same for every --seed, so that a seed's run is the same alone as among others.
    how: dict[str, Any] = {"fields": names(fields or ()), "note": shown.note}
    pictures = None
    if learner == "neural" and (pixels or (name not in ready_made("tasks") and Path(name).expanduser().is_dir())):
        loaded, pictures = load_pictured_task(name, **how)
        chosen["pixels"] = True
    else:
        loaded = load_task(name, answer="rebuild", **how)
        if loaded.cues:
            raise InputError(f"{name} has fixed trials or an input text, and training draws items; use a plain table.")
    settings = _settings(learner, loaded, chosen, pressures)
    config = TrainConfig.checked({"settings": settings, "pressures": pressures, "seed": seed, "seeds": seeds}, "train")
    with claimed(None if out is None else Path(out).expanduser(), f"{Path(loaded.name).stem}-{learner}") as path:
        folder = RunFolder(path)
        folder.create(config, loaded, pictures)
        return finish_training(folder, config, loaded, shown)


def _options_of(learner: str, own: dict[str, dict[str, Any]]) -> dict[str, Any]:
    if learner not in own:
        raise InputError(f"There is no learner {learner!r}; choose tabular or neural.")
    for other, options in own.items():
        if other != learner and options:
            raise InputError(f"--{next(iter(options)).replace('_', '-')} is for {other} agents; leave it out.")
    return own[learner]


def _task_name(learner: str, task: str | PathLike[str] | None, meanings: int | None) -> str:
    if meanings is None:
        return str(task or ("meanings" if learner == "tabular" else "shapes"))
    if task is not None or not 2 <= meanings <= 4000:
        raise InputError("--meanings makes a task of 2 to 4,000 abstract meanings; give such a number, and no --task.")
    return f"attributes:1x{meanings}"


def _settings(learner: str, task: Task, chosen: dict[str, Any], pressures: Pressures) -> LearnerSettings:
    settings: LearnerSettings
    if learner == "tabular":
        defaults = tabular_defaults(task, chosen.get("rule", "reinforce"), chosen.get("messages"))
        settings = TabularSettings.checked(defaults | chosen, "train")
        reason = tabular_obstacle(task, settings.messages, pressures.population)
    elif missing := missing_library():
        raise InputError(f"Neural agents cannot be trained here: {missing}; train tabular ones.")
    elif not (reason := obstacle(task)):
        settings = NeuralSettings.checked(neural_defaults(task, pixels="pixels" in chosen) | chosen, "train")
    if reason:
        raise InputError(f"{learner.title()} agents cannot play {task.name}: {reason}; choose fewer --fields.")
    return settings
