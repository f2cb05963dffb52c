"""The verdict: the cheapest arm that is shown to be as accurate as the reference."""

from collections.abc import Iterator, Mapping

from refgame.core.config import RunConfig
from refgame.core.results.summary import ArmSummary, Judgement, Needed, Verdict
from refgame.formats.figures import amount, percent, points
from refgame.games.registry import game_class
from refgame.scoring.exam import score_matrix
from refgame.scoring.judgement import judge_arm
from refgame.store.loaded import Transcript


def decide(transcript: Transcript, arms: Mapping[str, ArmSummary], *, mock: bool) -> Verdict:
    config, decision = transcript.config, transcript.config.decision
    reference, items = score_matrix(transcript.trials(decision.reference, "exam"))
    others = [protocol.name for protocol in config.protocols if protocol.name != decision.reference]
    judged = {}
    for name in others:
        judged[name] = judge_arm(
            score_matrix(transcript.trials(name, "exam"))[0],
            reference,
            items,
            margin=decision.margin,
            other_arms=len(others),
            look=config.look,
            exam_items=len({cue.seen for cue in transcript.task.exam_cues} - {None})
            or len({tuple(item.items()) for item in transcript.task.exam_items}),
        )
        if judged[name].status == "as good" and arms[name].accuracy.value < decision.min_accuracy:
            judged[name] = judged[name].model_copy(update={"status": "too inaccurate"})
    fit = [decision.reference] * (arms[decision.reference].accuracy.value >= decision.min_accuracy)
    fit += [name for name in others if judged[name].status == "as good"]
    costs = {name: cost for name in fit if (cost := _at_volume(arms[name])) is not None}
    recommended = min(fit, key=costs.__getitem__) if fit and len(costs) == len(fit) else next(iter(fit), None)
    opening, *rest = _Wording(config, arms, judged, recommended).sentences()
    headline = "MOCK, not a model's result. " * mock + opening
    return Verdict(
        recommended=recommended,
        headline=headline,
        text=" ".join([headline, *rest]),
        decision=decision,
        look=config.look,
        arms=judged,
    )


def _at_volume(arm: ArmSummary) -> float | None:
    """Without caching, since the hits that a server reports turn on its settings and its cache's minimum size."""
    return arm.cost.without_caching.at_volume if arm.cost else None


class _Wording:
    def __init__(
        self, config: RunConfig, arms: Mapping[str, ArmSummary], judged: Mapping[str, Judgement], chosen: str | None
    ) -> None:
        self._config, self._arms, self._judged, self._chosen = config, arms, judged, chosen
        self._reference = config.decision.reference

    def sentences(self) -> Iterator[str]:
        yield self._opening()
        yield from (self._other(name) for name in self._judged if name != self._chosen)
        yield from self._legibility()
        if self._config.look > 1:
            yield f"The bounds allow for this being look {self._config.look} at a growing run."
        if self._config.game.pairs == 1:
            yield "One pair played, so all this holds for that pair only."
        if caveat := game_class(self._config.game.answer).caveat:
            yield caveat

    def _opening(self) -> str:
        chosen, reference, decision = self._chosen, self._reference, self._config.decision
        scored = percent(self._arms[reference].accuracy.value)
        if chosen is None:
            return (
                f"No arm is recommended: {reference} scores {scored}, below the minimum of "
                f"{percent(decision.min_accuracy)}, and no other is shown to be good enough."
            )
        if chosen == reference:
            return f"Keep {reference}, which scores {scored}."
        return (
            f"Use {chosen}: it scores {percent(self._arms[chosen].accuracy.value)} against {scored} for {reference} "
            f"({self._gap(chosen)}, so any loss is under the margin of {100 * decision.margin:g})"
            f"{self._costs(chosen, reference)}."
        )

    def _gap(self, name: str) -> str:
        gap = self._judged[name].difference
        return f"{points(gap.value)} points, between {points(gap.low)} and {points(gap.high)}"

    def _costs(self, name: str, against: str) -> str:
        own, other = (self._arms[each].cost for each in (name, against))
        if not own or not other or own.without_caching.at_volume is None or other.without_caching.at_volume is None:
            return ", and its cost cannot be compared"
        totals = [amount(cost.without_caching.at_volume, cost.unit) for cost in (own, other)]
        return (
            f", and {self._config.decision.volume:,} correct messages would cost {totals[0]}"
            f"{' tokens' if own.unit == 'tokens' else ''} against {totals[1]} for {against}"
        )

    def _other(self, name: str) -> str:
        judged, arm = self._judged[name], self._arms[name]
        if judged.status == "too inaccurate":
            return f"{name} scores {percent(arm.accuracy.value)}, below the minimum."
        if judged.status == "worse":
            return f"{name} is worse ({self._gap(name)})."
        costs = self._costs(name, self._chosen or self._reference)
        if judged.status == "as good":
            standing = "more accurate than" if judged.difference.low > 0 else "within the margin of"
            return f"{name} is {standing} {self._reference}{costs}."
        return f"{name} is inconclusive ({self._gap(name)}){costs}; {self._remedy(judged.needed)}."

    def _remedy(self, needed: Needed | None) -> str:
        game = self._config.game
        if needed is None:
            return "no run of a sensible size would settle it"
        pairs = f" and {needed.pairs} pairs" * (needed.pairs > game.pairs)
        if needed.items:
            return f"settling it would take about {needed.items:,} distinct exam items{pairs}, more than the task has"
        options = f" --trials {needed.trials}" * (needed.trials > game.trials) + f" --pairs {needed.pairs}" * bool(
            pairs
        )
        return f"about {needed.trials:,} trials{pairs} in all would settle it (resume{options})"

    def _legibility(self) -> Iterator[str]:
        """Of the arm to use, or else of those that the reference was kept over."""
        names = [self._chosen] if self._chosen in self._judged else list(self._judged)
        reference = self._arms[self._reference].legibility
        read = {name: found for name in names if name and (found := self._arms[name].legibility)}
        if reference and read:
            figures = " and ".join(f"{found.value:.2f} for {name}" for name, found in read.items())
            lost = reference.value - min(found.value for found in read.values())
            yield (
                f"Legibility to {reference.reader} is {reference.value:.2f} for {self._reference} against {figures}, "
                f"so a change gives up {'as much as ' * (len(read) > 1) + f'{lost:.2f}' if lost >= 0.005 else 'none'}."
            )
            if unread := [name for name in names if name and name not in read]:
                yield f"The legibility of {' and '.join(unread)} is unknown."
        elif names:
            yield "The legibility given up is unknown: no outsider read, or the pairs cannot be told from chance."
