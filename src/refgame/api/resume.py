"""`refgame resume`."""

from os import PathLike
from pathlib import Path

from refgame.api.options import given
from refgame.api.result import Comparison
from refgame.api.running import connections, finish, play
from refgame.api.stopping import watcher
from refgame.api.training_result import Training, finish_training
from refgame.models.keys import pair_key_with_endpoint
from refgame.models.profiles import check_base_url
from refgame.records.config import GameSettings, ModelConfig, RunConfig
from refgame.records.errors import InputError
from refgame.transcript.claim import locked
from refgame.transcript.folder import SUMMARY, RunFolder


def resume(
    folder: str | PathLike[str],
    *,
    trials: int | None = None,
    pairs: int | None = None,
    base_url: str | None = None,
    concurrency: int | None = None,
    progress: bool = False,
) -> Comparison | Training:
    """Finish a stopped run, or grow one to `trials` and `pairs` in all. Only the new calls are made.

    `base_url` says where the run's named models are now served, and confirms that their key may go there.
    """
    run = RunFolder(Path(folder).expanduser())
    training, shown = run.is_training(), watcher(progress)  # asked first, so that no lock lands in another folder
    with locked(run.path):
        task = run.task()
        if training:
            if given(trials=trials, pairs=pairs, base_url=base_url, concurrency=concurrency):
                raise InputError(f"{run.path} is a training run, which has no trials, pairs or model; give no options.")
            return finish_training(run, run.train_config(), task, shown)
        config = _grown(run.config(), given(trials=trials, pairs=pairs), base_url, concurrency)
        arms = {protocol.name for protocol in config.protocols}
        played = sum(trial.phase == "exam" and trial.arm in arms for trial in run.trials())
        if played < config.game.trials * config.game.pairs * len(arms):
            with connections(config) as opened:
                (run.path / SUMMARY).unlink(missing_ok=True)  # it describes the smaller run
                run.write_config(config)
                play(run, config, task, opened, shown)
        return finish(run, config, task, shown)


def _grown(config: RunConfig, sizes: dict[str, int], base_url: str | None, concurrency: int | None) -> RunConfig:
    for name, size in sizes.items():
        if size < (present := getattr(config.game, name)):
            raise InputError(f"--{name} is the new total and the run already has {present}; give at least that.")
    changes = {
        "game": GameSettings.checked(config.game.model_dump() | sizes, "resume"),
        "sender": _moved(config.sender, base_url),
        "receiver": _moved(config.receiver, base_url),
    }
    return RunConfig.checked(dict(config) | changes | given(concurrency=concurrency), "resume")


def _moved(model: ModelConfig, base_url: str | None) -> ModelConfig:
    if not base_url or model.kind != "endpoint":
        return model
    check_base_url(base_url)
    moved = model.model_copy(update={"base_url": base_url})
    pair_key_with_endpoint(moved)
    return moved
