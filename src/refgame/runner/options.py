"""The options of `task`, `compare` and `sweep`, as their Python twins take them."""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypeAlias, TypedDict

from refgame.models.profiles import ModelSource
from refgame.protocols.definitions import ProtocolSource

Names: TypeAlias = str | Sequence[str]


class TaskOptions(TypedDict, total=False):
    fields: Names | None
    tool: str | None
    sheet: str | None
    input: str | None
    pictures: bool
    answer: Literal["pick", "rebuild"] | None
    candidates: int | None
    distractors: Literal["random", "near"] | None
    seed: int | None


class LimitOptions(TypedDict, total=False):
    max_cost: float | None
    max_total_tokens: int | None
    requests_per_minute: float | None
    tokens_per_minute: float | None


class SweepOptions(LimitOptions, total=False):
    cluster: str | None
    workers: int | None
    base_url: str | None
    out: str | PathLike[str] | None
    progress: bool


class CompareOptions(TaskOptions, LimitOptions, total=False):
    """As `refgame compare --help` lists them. None takes the default for the model and the task."""

    protocols: ProtocolSource | Sequence[ProtocolSource] | None
    baselines: Names | None
    model: ModelSource | None
    receiver_model: ModelSource | None
    reader_model: ModelSource | None
    population_models: str | Sequence[ModelSource] | None
    base_url: str | None
    sender_sees_distractors: bool
    rounds: int | None
    round_trials: int | None
    trials: int | None
    pairs: int | None
    examples: int | None
    repairs: int | None
    budget: int | None
    scaffold: Literal["table", "none"] | None
    memory: Literal["shared", "private"] | None
    notebook: int | None
    alphabet: int | str | None
    population: int | None
    generations: int | None
    bottleneck: int | None
    side_trials: int | None
    probes: Names | None
    reference: ProtocolSource | None
    margin: float | None
    volume: int | None
    min_accuracy: float | None
    turns: int | None
    price: str | None
    concurrency: int | None
    replay: str | PathLike[str] | None
    against: str | PathLike[str] | None
