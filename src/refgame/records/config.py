"""Everything that decides a run, resolved so that the run folder needs no other file."""

from collections.abc import Callable
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from refgame.records.base import FORMAT_VERSION, VERSION, Record
from refgame.records.codebook import Codebook, Example
from refgame.records.training import LearnerSettings, Pressures

_GIVEN = "your prices"


class Price(Record):
    """US dollars for a million tokens."""

    input: float = Field(ge=0, allow_inf_nan=False)
    cached_input: float | None = Field(None, ge=0, allow_inf_nan=False)
    """None is the same as `input`."""
    output: float = Field(ge=0, allow_inf_nan=False)
    source: str = _GIVEN

    @property
    def is_given(self) -> bool:
        return self.source == _GIVEN


class ModelConfig(Record):
    kind: Literal["local", "mock", "endpoint", "function"] = "endpoint"
    name: str = Field(min_length=1)
    base_url: str | None = None
    api_key_env: str | None = Field(None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The name of the variable that holds the key. The key itself is never stored."""
    temperature: float = Field(0.0, ge=0, le=2)
    structured_output: bool = True
    constrain_picks: bool = False
    """Hold a pick to the candidates by a schema. A schema that changes with each trial defeats some prompt caches."""
    reasoning_allowance: int = Field(4096, ge=0)
    """Output tokens allowed beyond the visible reply."""
    token_limit_parameter: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"
    timeout: float = Field(300.0, gt=0)
    """Seconds for one whole call."""
    reasoning_effort: str | None = Field(None, pattern=r"^[a-z]+$")
    omit: tuple[Literal["seed", "temperature"], ...] = ()
    """What the server is known to reject."""
    context_tokens: int | None = Field(None, ge=256)
    """For a server that cuts a longer prompt short without a word."""
    system: dict[Literal["sender", "receiver"], str] = Field(default_factory=dict)
    """The user's own system prompt for each role, which comes before ours."""
    extra_body: dict[str, Any] = Field(default_factory=dict)
    price: Price | None = None
    error_rate: float = Field(0.0, ge=0, le=1)
    """For the mock: the share of messages that it misreads."""

    @field_validator("extra_body")
    @classmethod
    def _keeps_the_game(cls, extra: dict[str, Any]) -> dict[str, Any]:
        if taken := extra.keys() & {"messages", "stream", "n", "max_tokens", "max_completion_tokens"}:
            raise ValueError(f"refgame sets `{min(taken)}` itself, so leave it out")
        return extra

    @property
    def identity(self) -> str:
        """Equal for the same model, whatever its price and system prompts."""
        return self.model_dump_json(exclude={"price", "system"})

    @property
    def label(self) -> str:
        if self.kind == "mock":
            return f"mock (error rate {self.error_rate:g})" if self.error_rate else "mock"
        return self.name


class Origin(Record):
    """The pair whose shorthand a frozen protocol is."""

    arm: str
    pair: int
    fingerprint: str
    """Tells that pair from its like in another run."""


class ProtocolConfig(Record):
    name: str = Field(pattern=r"^[\w-]+$")
    kind: str
    instructions: str
    """A Jinja template that tells both agents what a message looks like."""
    delimiter: str = Field("|", pattern=r"^[^\w\s\\]$")
    json_schema: dict[str, Any] | None = None
    sent_schema: dict[str, Any] | None = None
    """The strict form of `json_schema`, fixed when the run is planned. Without it the schema is sent as written."""
    null_apart: bool = False
    """Whether the task's schema is sent with null in a branch of its own, and not among a field's listed values."""
    codebook: Codebook | None = None
    template: str | None = None
    """A message, with `{field}` for each value."""
    pattern: str | None = None
    budget: int | None = Field(None, ge=1)
    examples: tuple[Example, ...] = ()
    origin: Origin | None = None
    item_schema: dict[str, Any] | None = None
    """The nesting and the types of a decoded item."""


class GameSettings(Record):
    answer: Literal["pick", "rebuild"]
    candidates: int = Field(4, ge=2, le=100)
    distractors: Literal["random", "near"] = "random"
    sender_sees_distractors: bool = False
    rounds: int = Field(ge=0, le=100)
    round_trials: int = Field(ge=1, le=1000)
    trials: int = Field(ge=1, le=1_000_000)
    pairs: int = Field(ge=1, le=1000)
    examples: int = Field(8, ge=0, le=100)
    repairs: int = Field(1, ge=0, le=10)
    budget: int = Field(ge=1, le=100_000)
    scaffold: Literal["table", "none"]
    seed: int = 0
    memory: Literal["shared", "private"] = "shared"
    notebook: int = Field(600, ge=20, le=20_000)
    """The characters that a private notebook may hold."""
    alphabet: str | None = Field(None, min_length=2)
    population: int = Field(1, ge=1, le=64)
    generations: int = Field(1, ge=1, le=100)
    bottleneck: int | None = Field(None, ge=1, le=200)
    side_trials: int = Field(20, ge=1, le=1000)
    """For each generation, and for each sender and receiver in cross-play."""

    @property
    def pressures(self) -> Pressures:
        return Pressures(population=self.population, generations=self.generations, bottleneck=self.bottleneck)

    @property
    def pressure_label(self) -> str:
        parts = [f"population {self.population}"] * (self.population > 1)
        parts += [f"{self.generations} generations, bottleneck {self.bottleneck}"] * (self.generations > 1)
        parts += [f"{len(self.alphabet or '')} symbols"] * bool(self.alphabet)
        return ", ".join(["private"] * (self.memory == "private") + parts + ["scaffolded"] * (self.scaffold != "none"))

    @model_validator(mode="after")
    def _pressures_take_effect(self) -> Self:
        if self.bottleneck is not None and self.generations == 1:
            raise ValueError("a bottleneck lies between generations, so add --generations")
        if self.memory == "shared" and (self.population > 1 or self.alphabet):
            raise ValueError("a shared codebook would undo a population or an alphabet, so use --memory private")
        if self.scaffold != "none" and (self.memory == "private" or self.generations > 1):
            raise ValueError("the scaffold would build in what a pressure is meant to bring about, so leave it out")
        if self.rounds == 0 and self.memory == "private":
            raise ValueError("with a private memory agents learn in practice alone, so give them --rounds")
        return self

    @model_validator(mode="after")
    def _distractors_need_candidates(self) -> Self:
        if self.answer == "rebuild" and (self.sender_sees_distractors or self.distractors != "random"):
            raise ValueError("a `rebuild` trial has no distractors, so add --answer pick or leave their options out")
        return self


class Baseline(Record):
    name: Literal["tabular", "neural"]
    settings: LearnerSettings | None = None
    obstacle: str | None = None
    """Why it cannot play the task, in which case it has no settings."""


class ProbeConfig(Record):
    arm: str
    kind: str
    label: str
    """The kind; and where the arm already had that probe with another reader, `@` and this reader's name."""
    reader: ModelConfig | None = None
    """None where the pair's own receiver reads."""

    @property
    def phase(self) -> str:
        return f"probe:{self.label}"


class Decision(Record):
    """What the verdict is asked to weigh."""

    reference: str
    margin: float = Field(0.05, gt=0, lt=1)
    volume: int = Field(100_000, ge=1, le=10**15)
    min_accuracy: float = Field(0.5, ge=0, le=1)
    turns: int = Field(20, ge=1, le=100_000)


class Limits(Record):
    """For the whole run, over all its resumes."""

    max_cost: float | None = Field(None, gt=0, allow_inf_nan=False)
    max_total_tokens: int | None = Field(None, ge=1)
    requests_per_minute: float | None = Field(None, gt=0, allow_inf_nan=False)
    tokens_per_minute: float | None = Field(None, gt=0, allow_inf_nan=False)

    @property
    def capped(self) -> bool:
        return self.max_cost is not None or self.max_total_tokens is not None


class Earlier(Record):
    """An earlier run's exam, which this one repeats."""

    run: str
    correct: dict[str, list[str]]
    """By the arm here: for each pair, a 1 or a 0 for each trial."""


class RunConfig(Record):
    format_version: int = FORMAT_VERSION
    refgame_version: str = VERSION
    """The release that began the run."""
    command: Literal["compare"] = "compare"
    game: GameSettings
    sender: ModelConfig
    receiver: ModelConfig
    members: tuple[ModelConfig, ...] = ()
    """The models of a mixed population, which its agents take in turn."""
    concurrency: int = Field(ge=1, le=1000)
    limits: Limits = Field(default_factory=Limits)
    against: Earlier | None = None
    replayed: bool = False
    protocols: tuple[ProtocolConfig, ...]
    baselines: tuple[Baseline, ...] = ()
    probes: tuple[ProbeConfig, ...] = ()
    decision: Decision
    look: int = Field(1, ge=1)
    """1, and one more each time that the run was grown after its results could be seen."""
    answer_schema: bool = True
    """Whether answers are asked for under a schema. Runs of format version 1 go on without."""
    templates: dict[str, str]

    @property
    def arms(self) -> list[str]:
        return [protocol.name for protocol in self.protocols] + [b.name for b in self.baselines if b.settings]

    def model_of(self, role: str, agent: int = 0) -> ModelConfig:
        if self.members:
            return self.members[agent % len(self.members)]
        return self.sender if role == "sender" else self.receiver

    @property
    def players(self) -> list[ModelConfig]:
        return [self.sender, self.receiver, *self.members]

    @property
    def models(self) -> list[ModelConfig]:
        return [*self.players, *(probe.reader for probe in self.probes if probe.reader)]

    def with_models(self, change: Callable[[ModelConfig], ModelConfig]) -> Self:
        probes = (probe.model_copy(update={"reader": probe.reader and change(probe.reader)}) for probe in self.probes)
        players = {"sender": change(self.sender), "receiver": change(self.receiver)}
        return self.model_copy(update={**players, "members": tuple(map(change, self.members)), "probes": tuple(probes)})
