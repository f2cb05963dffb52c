"""The figures of one arm's exam."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from refgame.core.calls import known_sum
from refgame.core.numbering import Floats, Ints, numbered
from refgame.core.payloads import Task
from refgame.core.results.summary import MessageSize, Sample, SingleField
from refgame.core.settings import GameSettings
from refgame.core.trials import OUTCOMES, Outcome, Trial

_SAMPLES = 3


def score_matrix(exam: Sequence[Trial]) -> tuple[Floats, Ints]:
    """1 or 0 by pair and trial, and the number of each trial's target. `exam` is whole and in key order."""
    pairs = exam[-1].pair + 1
    correct = np.array([trial.outcome == "correct" for trial in exam], dtype=np.float64).reshape(pairs, -1)
    return correct, numbered(trial.cue or tuple(trial.target.items()) for trial in exam[: correct.shape[1]])


def chance(task: Task, game: GameSettings) -> float:
    """The best that a receiver can expect with no message, even if it knows which items the exam draws from."""
    if game.answer == "rebuild":
        return max(Counter(tuple(item.items()) for item in task.exam_items).values()) / len(task.exam_items)
    if task.fixed_candidates:
        return fmean(1 / (len(cue.distractors) + 1) for cue in task.exam_cues)
    return 1 / game.candidates


def best_single_field(exam: Sequence[Trial], names: Sequence[str]) -> SingleField:
    def accuracy(name: str) -> float:
        return fmean(1 / sum(c.get(name) == trial.target.get(name) for c in trial.candidates) for trial in exam)

    return max((SingleField(field=name, accuracy=accuracy(name)) for name in names), key=lambda best: best.accuracy)


def field_accuracy(exam: Sequence[Trial], names: Sequence[str]) -> dict[str, float]:
    misses = Counter(name for trial in exam for name in trial.wrong_fields)
    return {name: 1 - misses[name] / len(exam) for name in names}


def message_size(trials: Sequence[Trial]) -> MessageSize:
    delivered = [trial for trial in trials if trial.message is not None]
    if not delivered:
        return MessageSize(chars=None, tokens=None, tokens_from=None)
    counts = [trial.message_tokens for trial in delivered]
    chars = fmean(len(trial.message or "") for trial in delivered)
    if (tokens := known_sum(count.value if count else None for count in counts)) is None:
        return MessageSize(chars=chars, tokens=None, tokens_from=None)
    sources = {count.source for count in counts if count}
    return MessageSize(
        chars=chars, tokens=tokens / len(counts), tokens_from=sources.pop() if len(sources) == 1 else "estimate"
    )


def samples(exam: Sequence[Trial]) -> list[Sample]:
    """The first trials, and the first miss if they hold none, so that the samples do not flatter."""
    shown = list(exam[:_SAMPLES])
    miss = next((trial for trial in exam if trial.outcome != "correct"), None)
    if miss and miss not in shown:
        shown[-1] = miss
    return [
        Sample(
            target=trial.target,
            message=trial.raw_message if trial.message is None else trial.message,
            answer=trial.answer,
            outcome=trial.outcome,
        )
        for trial in shown
    ]


def outcome_counts(trials: Sequence[Trial]) -> dict[Outcome, int]:
    counts = Counter(trial.outcome for trial in trials)
    return {outcome: counts[outcome] for outcome in OUTCOMES}
