"""Settings that suit a task, and why a learner cannot play one."""

import math
from typing import Any

from refgame.core.payloads import Task
from refgame.core.training import NeuralSettings

MOST_TABLE_ENTRIES = 16_000_000

_EPISODES_PER_ENTRY = 160  # 4,000 for five meanings and five messages
_MOST_BATCHED_EPISODES = 30_000_000
_MOST_SINGLE_EPISODES = 200_000


def tabular_defaults(task: Task, rule: str, messages: int | None) -> dict[str, Any]:
    meanings = len(task.practice)
    messages = meanings if messages is None else messages
    batched = rule == "q" and meanings > 10
    episodes = max(_EPISODES_PER_ENTRY * meanings * messages, 4000)
    return {
        "rule": rule,
        "messages": messages,
        "episodes": min(episodes, _MOST_BATCHED_EPISODES if batched else _MOST_SINGLE_EPISODES),
        "batch": 4 * meanings if batched else 1,
    }


def tabular_obstacle(task: Task, messages: int, population: int = 1) -> str | None:
    if (entries := len(task.practice) * messages * population) > MOST_TABLE_ENTRIES:
        return f"its tables would need {entries:,} entries, and the limit is {MOST_TABLE_ENTRIES:,}"
    return None


def symbols_for(task: Task, vocabulary: int) -> int:
    """A message that can name every combination of values, with one symbol to spare."""
    counts = (len(field.values) + field.optional if field.values else len(task.practice) for field in task.fields)
    return math.ceil(sum(math.log(count, vocabulary) for count in counts)) + 1


def neural_defaults(task: Task, *, pixels: bool = False) -> dict[str, Any]:
    """A channel with room to spare, which is what lets learning succeed."""
    vocabulary = NeuralSettings.model_fields["vocabulary"].default
    return {
        "answer": task.default_answer,
        "length": min(symbols_for(task, vocabulary), 32),
        "lr": 0.002 if pixels else 0.005,
        "batch": 256,
        "episodes": min(max(1000 * len(task.practice), 100_000), 1_000_000),
        "pixels": pixels,
    }
