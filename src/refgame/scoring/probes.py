"""How a probe's reader did, beside the pair's own receiver on the same trials."""

from collections.abc import Mapping, Sequence

from refgame.core.config import ProbeConfig, RunConfig
from refgame.core.results.summary import ProbeSummary, Reading
from refgame.core.trials import Trial
from refgame.scoring.exam import outcome_counts
from refgame.scoring.intervals import ratio
from refgame.scoring.standing import Scores


def probe_summary(config: RunConfig, trials: Sequence[Trial], exam: Scores, chance: float, reader: str) -> ProbeSummary:
    scores = Scores.of(trials, config, chance)
    probed, own, items = scores.shared(exam)
    at_chance = exam.accuracy.low <= chance <= exam.accuracy.high
    return ProbeSummary(
        reader=reader,
        accuracy=scores.accuracy,
        relative=None if at_chance else ratio(probed - chance, own - chance, items),
        outcomes=outcome_counts(trials),
    )


def latest(config: RunConfig, arm: str, kind: str) -> ProbeConfig | None:
    """The headline figures come from the reader that was added last."""
    return next((probe for probe in reversed(config.probes) if (probe.arm, probe.kind) == (arm, kind)), None)


def reading(config: ProbeConfig | None, probes: Mapping[str, ProbeSummary]) -> Reading | None:
    probe = probes[config.label] if config else None
    if probe is None or probe.relative is None:
        return None
    return Reading(**dict(probe.relative), accuracy=probe.accuracy.value, reader=probe.reader)
