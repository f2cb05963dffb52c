"""Everything that decides a run, resolved so that the run folder needs no other file."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from refgame.records.base import FORMAT_VERSION, Record
from refgame.records.training import LearnerSettings


class Price(Record):
    """US dollars for a million tokens."""

    input: float = Field(ge=0, allow_inf_nan=False)
    cached_input: float | None = Field(None, ge=0, allow_inf_nan=False)
    """None is the same as `input`."""
    output: float = Field(ge=0, allow_inf_nan=False)
    source: str = "your prices"


class ModelConfig(Record):
    kind: Literal["local", "mock", "endpoint"] = "endpoint"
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
    extra_body: dict[str, Any] = Field(default_factory=dict)
    price: Price | None = None
    error_rate: float = Field(0.0, ge=0, le=1)
    """For the mock: the share of messages that it misreads."""

    @property
    def identity(self) -> str:
        """Equal for the same model, whatever its price."""
        return self.model_dump_json(exclude={"price"})

    @property
    def label(self) -> str:
        if self.kind == "mock":
            return f"mock (error rate {self.error_rate:g})" if self.error_rate else "mock"
        return self.name


class ProtocolConfig(Record):
    name: str = Field(pattern=r"^[\w-]+$")
    kind: str
    instructions: str
    """A Jinja template that tells both agents what a message looks like."""
    delimiter: str = Field("|", pattern=r"^[^\w\s\\]$")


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


class RunConfig(Record):
    format_version: int = FORMAT_VERSION
    command: Literal["compare"] = "compare"
    game: GameSettings
    sender: ModelConfig
    receiver: ModelConfig
    concurrency: int = Field(ge=1, le=1000)
    protocols: tuple[ProtocolConfig, ...]
    baselines: tuple[Baseline, ...] = ()
    probes: tuple[ProbeConfig, ...] = ()
    decision: Decision
    look: int = Field(1, ge=1)
    """1, and one more each time that the run was grown after its results could be seen."""
    templates: dict[str, str]

    @property
    def arms(self) -> list[str]:
        return [protocol.name for protocol in self.protocols] + [b.name for b in self.baselines if b.settings]
