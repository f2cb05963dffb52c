"""All figures of a finished comparison, from its run folder alone."""

from collections import Counter, defaultdict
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
from refgame.records.trials import OUTCOMES, Trial
from refgame.scoring import exam as figures
from refgame.scoring.intervals import accuracy
from refgame.scoring.usage import total_usage
from refgame.transcript.folder import RunFolder


def summarise(folder: RunFolder) -> Summary:
    config, task = folder.config(), folder.task()
    calls, versions = list(folder.calls()), list(folder.codebooks())
    trials: dict[tuple[str, str], list[Trial]] = defaultdict(list)
    for trial in sorted(folder.trials(), key=lambda trial: trial.key):
        trials[trial.arm, trial.phase].append(trial)

    arms = {}
    for name in (protocol.name for protocol in config.protocols):
        exam = trials[name, "exam"]
        own_calls = [call for call in calls if call.key.arm == name]
        own_versions = [version for version in versions if version.arm == name]
        learning = _learning(config.game, exam, trials[name, "practice"], own_versions, own_calls)
        arms[name] = _arm(task, config.game, exam, own_calls, learning=learning)
    for name in (baseline.name for baseline in config.baselines if baseline.settings):
        training = BaselineTraining(
            episodes=round(fmean(g.curve[-1].episodes for g in folder.generations() if g.learner == name)),
            practised_accuracy=accuracy(*figures.score_matrix(trials[name, "practised"])),
        )
        arms[name] = _arm(task, config.game, trials[name, "exam"], [], training=training)
    return Summary(
        mock="mock" in (config.sender.kind, config.receiver.kind),
        sender=config.sender.label,
        receiver=config.receiver.label,
        task=TaskSummary.of(task),
        game=config.game,
        arms=arms,
        inapplicable={baseline.name: baseline.obstacle for baseline in config.baselines if baseline.obstacle},
        usage=total_usage([call.usage for call in calls]),
        notes=list(_notes(config, task, arms, calls)),
    )


def _arm(
    task: Task,
    game: GameSettings,
    exam: Sequence[Trial],
    calls: Sequence[CallSummary],
    *,
    learning: Learning | None = None,
    training: BaselineTraining | None = None,
) -> ArmSummary:
    correct, items = figures.score_matrix(exam)
    outcomes = Counter(trial.outcome for trial in exam)
    picking = game.answer == "pick"
    return ArmSummary(
        accuracy=accuracy(correct, items),
        chance=figures.chance(task, game),
        best_single_field=figures.best_single_field(exam[: game.trials], task.field_names) if picking else None,
        field_accuracy=None if picking else figures.field_accuracy(exam, task.field_names),
        trials=len(exam),
        items=max(items) + 1,
        outcomes={outcome: outcomes[outcome] for outcome in OUTCOMES},
        repairs=sum(trial.repairs for trial in exam),
        message=figures.message_size(exam),
        usage=total_usage([call.usage for call in calls]),
        learning=learning,
        training=training,
        samples=figures.samples(exam),
    )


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
        usage=total_usage([call.usage for call in calls if call.key.phase != "exam"]),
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
