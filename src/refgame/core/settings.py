"""The options that a run stores."""

from typing import Literal, Self

from pydantic import Field, model_validator

from refgame.core.base import Record
from refgame.core.training import Pressures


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
