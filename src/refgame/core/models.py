"""A model's settings and its price."""

from typing import Any, Literal

from pydantic import Field, field_validator

from refgame.core.base import Record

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
