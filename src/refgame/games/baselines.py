"""The baselines as arms of a comparison: trained on the practice items, then given the same exam."""

from collections.abc import Iterator, Sequence

from refgame.agents.baseline_pairs import BaselinePair
from refgame.agents.neural.world import obstacle
from refgame.agents.roles import Answered, Sent
from refgame.games.judge import judge
from refgame.games.training.defaults import neural_defaults, tabular_defaults, tabular_obstacle
from refgame.games.training.run import train_seeds, trained_pair
from refgame.records.config import Baseline, GameSettings, RunConfig
from refgame.records.errors import InputError
from refgame.records.items import Task
from refgame.records.progress import Progress
from refgame.records.seeds import stream
from refgame.records.training import NeuralSettings, Pressures, TabularSettings, pair_seed
from refgame.records.trials import Draw, Trial, TrialKey
from refgame.tasks.schedule import Schedule
from refgame.transcript.folder import RunFolder
from refgame.transcript.writer import TranscriptWriter

PRACTISED_TRIALS = 200


def plan_baselines(names: Sequence[str], task: Task, game: GameSettings) -> tuple[Baseline, ...]:
    if unknown := [name for name in names if name not in ("tabular", "neural")]:
        raise InputError(f"There is no baseline {unknown[0]!r}; choose from tabular and neural, or say none.")
    return tuple(_tabular(task) if name == "tabular" else _neural(task, game) for name in dict.fromkeys(names))


def _tabular(task: Task) -> Baseline:
    if reason := tabular_obstacle(task, len(task.practice)):
        return Baseline(name="tabular", obstacle=reason)
    return Baseline(name="tabular", settings=TabularSettings(**tabular_defaults(task, "q", None)))


def _neural(task: Task, game: GameSettings) -> Baseline:
    if reason := obstacle(task):
        return Baseline(name="neural", obstacle=reason)
    # It practises among many candidates, so that it has met near misses too.
    chosen = {"answer": game.answer, "candidates": max(game.candidates, 32), "stop_at": 0.99}
    return Baseline(name="neural", settings=NeuralSettings(**neural_defaults(task) | chosen))


def play_baselines(
    config: RunConfig, task: Task, folder: RunFolder, transcript: TranscriptWriter, progress: Progress
) -> None:
    game, schedule = config.game, Schedule(task, config.game)
    for name, settings in ((baseline.name, baseline.settings) for baseline in config.baselines if baseline.settings):
        seeds = [pair_seed(game.seed, pair) for pair in range(game.pairs)]
        trained = {record.seed: record for record in folder.generations() if record.learner == name}
        if missing := [seed for seed in seeds if seed not in trained]:
            trained |= {r.seed: r for r in train_seeds(settings, Pressures(), missing, task, folder, progress)}
        for number, seed in enumerate(seeds):
            pair = trained_pair(settings, trained[seed], task, folder)
            for key, draw in _draws(name, number, game, schedule):
                if not transcript.has_trial(key):
                    transcript.add_trial(_play(pair, task, key, draw, game.seed))


def _draws(arm: str, pair: int, game: GameSettings, schedule: Schedule) -> Iterator[tuple[TrialKey, Draw]]:
    for trial in range(PRACTISED_TRIALS):
        yield TrialKey(arm, pair, "practised", 0, trial), schedule.practised(trial)
    for trial in range(game.trials):
        yield TrialKey(arm, pair, "exam", 0, trial), schedule.exam(trial)


def _play(pair: BaselinePair, task: Task, key: TrialKey, draw: Draw, seed: int) -> Trial:
    message = pair.send(draw.target, stream(seed, *key, "sender"))
    answer = pair.answer(message, draw.candidates, stream(seed, *key, "receiver"))
    return judge(task, key, draw, Sent(message, message), Answered(answer))
