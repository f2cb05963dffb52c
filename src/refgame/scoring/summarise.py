"""All figures of a finished comparison, from its run folder alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean

from refgame.records.calls import CallSummary
from refgame.records.codebook import CodebookVersion
from refgame.records.config import GameSettings, RunConfig
from refgame.records.items import Task
from refgame.records.summary import (
    ArmSummary,
    BaselineTraining,
    ExamCodebook,
    Learning,
    RoundSummary,
    Summary,
    TaskSummary,
)
from refgame.records.trials import Trial
from refgame.scoring import exam as figures
from refgame.scoring.cost import LEARNING_PHASES, arm_cost, with_break_even
from refgame.scoring.intervals import accuracy
from refgame.scoring.language import language_summary
from refgame.scoring.probes import headline, probe_summary
from refgame.scoring.usage import total_usage
from refgame.scoring.verdict import decide
from refgame.transcript.loaded import Transcript


def summarise(transcript: Transcript) -> Summary:
    config, task = transcript.config, transcript.task
    arms = {name: _arm(transcript, name) for name in config.arms}
    if reference := arms[config.decision.reference].cost:
        for name, arm in arms.items():
            if arm.cost and name != config.decision.reference:
                cost = with_break_even(arm.cost, reference, has_codebook=bool(arm.learning))
                arms[name] = arm.model_copy(update={"cost": cost})
    calls = [call for own in transcript.calls.values() for call in own]
    models = config.sender, config.receiver, *(probe.reader for probe in config.probes if probe.reader)
    mock = any(model.kind == "mock" for model in models)
    return Summary(
        verdict=decide(transcript, arms, mock=mock),
        mock=mock,
        sender=config.sender.label,
        receiver=config.receiver.label,
        task=TaskSummary.of(task),
        game=config.game,
        arms=arms,
        inapplicable={baseline.name: baseline.obstacle for baseline in config.baselines if baseline.obstacle},
        usage=total_usage([call.usage for call in calls]),
        notes=list(_notes(config, task, arms, calls)),
    )


def _arm(transcript: Transcript, name: str) -> ArmSummary:
    config, task, game = transcript.config, transcript.task, transcript.config.game
    exam, practice, practised = (transcript.trials(name, phase) for phase in ("exam", "practice", "practised"))
    calls = [call for call in transcript.calls[name] if not call.key.phase.startswith("probe:")]
    versions = [version for version in transcript.codebooks if version.arm == name]
    correct, items = figures.score_matrix(exam)
    chance, message, picking = figures.chance(task, game), figures.message_size(exam), game.answer == "pick"
    probed = [probe for probe in config.probes if probe.arm == name]
    own_reader = name if practised else config.receiver.label
    probes = {
        probe.label: probe_summary(
            transcript.trials(name, probe.phase), exam, chance, probe.reader.label if probe.reader else own_reader
        )
        for probe in probed
    }
    return ArmSummary(
        accuracy=accuracy(correct, items),
        chance=chance,
        best_single_field=figures.best_single_field(exam[: game.trials], task.field_names) if picking else None,
        field_accuracy=None if picking else figures.field_accuracy(exam, task.field_names),
        trials=len(exam),
        items=int(items.max()) + 1,
        outcomes=figures.outcome_counts(exam),
        repairs=sum(trial.repairs for trial in exam),
        message=message,
        usage=total_usage([call.usage for call in calls]),
        probe_usage=total_usage([c.usage for c in transcript.calls[name] if c.key.phase.startswith("probe:")]),
        cost=None if practised else arm_cost(config, calls, float(correct.mean()), message.tokens),
        legibility=headline("outsider", probed, probes),
        auditable=headline("codebook", probed, probes),
        probes=probes,
        language=language_summary(task, exam, practice or practised, versions),
        learning=_learning(game, exam, practice, versions, calls),
        training=_training(transcript, name, practised) if practised else None,
        samples=figures.samples(exam),
    )


def _training(transcript: Transcript, name: str, practised: Sequence[Trial]) -> BaselineTraining:
    episodes = fmean(record.curve[-1].episodes for record in transcript.folder.generations() if record.learner == name)
    return BaselineTraining(episodes=round(episodes), practised_accuracy=accuracy(*figures.score_matrix(practised)))


def _learning(
    game: GameSettings,
    exam: Sequence[Trial],
    practice: Sequence[Trial],
    versions: Sequence[CodebookVersion],
    calls: Sequence[CallSummary],
) -> Learning | None:
    if not versions:
        return None
    examined = {(trial.pair, trial.codebook_version) for trial in exam}
    chosen = sorted((v for v in versions if (v.pair, v.version) in examined), key=lambda version: version.pair)
    by_round = groupby(sorted(practice, key=lambda trial: trial.round), key=lambda trial: trial.round)
    return Learning(
        scaffolded=game.scaffold != "none",
        rounds=[_round(number, list(trials)) for number, trials in by_round],
        codebooks=[
            ExamCodebook(pair=v.pair, version=v.version, examples=len(v.examples), codebook=v.codebook) for v in chosen
        ],
        distinct_codebooks=len({(frozenset(v.codebook.codes), v.codebook.rules, v.codebook.layout) for v in chosen}),
        unreadable_revisions=sum(version.status == "unreadable" for version in versions),
        usage=total_usage([call.usage for call in calls if call.key.phase in LEARNING_PHASES]),
    )


def _round(number: int, trials: Sequence[Trial]) -> RoundSummary:
    share = fmean(trial.outcome == "correct" for trial in trials)
    return RoundSummary(round=number, trials=len(trials), accuracy=share, chars=figures.message_size(trials).chars)


def _notes(config: RunConfig, task: Task, arms: dict[str, ArmSummary], calls: Sequence[CallSummary]) -> Iterator[str]:
    if not task.heldout:
        yield f"{task.name} is too small to split, so the exam is on practised items and shows no generalisation."
    elif "tabular" in arms:
        yield "tabular has no row for a held-out item, so its exam score is chance at best, by construction."
    if config.game.pairs == 1:
        yield "One pair played, so each interval covers that pair only."
    elif config.game.pairs == 2:
        yield "Two pairs say little of how pairs differ, so intervals are very wide; a third narrows them a lot."
    for name, arm in arms.items():
        if arm.learning and arm.learning.unreadable_revisions:
            yield f"{name}: {arm.learning.unreadable_revisions} proposals or revisions could not be read."
        wanted = min(config.game.examples, len(task.practice))
        if arm.learning and (fewest := min(book.examples for book in arm.learning.codebooks)) < wanted:
            yield f"{name}: a pair wrote only {fewest} valid worked examples of the {wanted} that each arm may have."
    if unknown := sum(call.usage.input_tokens is None or call.usage.output_tokens is None for call in calls):
        yield f"The server reported no token counts for {unknown} of {len(calls)} calls, so their totals are unknown."
    for parameter, count in sorted(Counter(name for call in calls for name in call.dropped).items()):
        yield f"The server would not take `{parameter}`, so {count} calls went without it."
