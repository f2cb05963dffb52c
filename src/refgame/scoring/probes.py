"""How a probe's reader did, beside the pair's own receiver on the same trials."""

from collections.abc import Mapping, Sequence

import numpy as np

from refgame.core.config import ProbeConfig
from refgame.core.results.summary import ProbeSummary, Reading
from refgame.core.trials import Trial
from refgame.scoring.exam import outcome_counts, score_matrix
from refgame.scoring.intervals import accuracy, ratio


def probe_summary(trials: Sequence[Trial], exam: Sequence[Trial], chance: float, reader: str) -> ProbeSummary:
    (probed, items), (own, exam_items) = score_matrix(trials), score_matrix(exam)
    probed += chance * np.array([trial.outcome == "abstained" for trial in trials]).reshape(probed.shape)
    pair = accuracy(own, exam_items)
    return ProbeSummary(
        reader=reader,
        accuracy=accuracy(probed, items),
        relative=None if pair.low <= chance <= pair.high else ratio(probed - chance, own - chance, exam_items),
        outcomes=outcome_counts(trials),
    )


def headline(kind: str, configs: Sequence[ProbeConfig], probes: Mapping[str, ProbeSummary]) -> Reading | None:
    """From the reader that was added last."""
    probe = next((probes[config.label] for config in reversed(configs) if config.kind == kind), None)
    if probe is None or probe.relative is None:
        return None
    return Reading(**dict(probe.relative), accuracy=probe.accuracy.value, reader=probe.reader)
