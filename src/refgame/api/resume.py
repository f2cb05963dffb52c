"""`refgame resume`."""

from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from refgame.api.deciding import conclude, requirements, with_decision
from refgame.api.options import given, names_or_none
from refgame.api.result import Comparison
from refgame.api.running import Phases, connections, play
from refgame.api.stopping import watcher
from refgame.api.training_result import Training, finish_training
from refgame.games.probes.planning import with_probes
from refgame.models.keys import pair_key_with_endpoint
from refgame.models.profiles import check_base_url, resolve_model
from refgame.records.config import GameSettings, ModelConfig, RunConfig
from refgame.records.errors import EndpointError, InputError
from refgame.transcript.claim import locked
from refgame.transcript.folder import REPORT, SUMMARY, RunFolder
from refgame.transcript.loaded import unplayed_phases


def resume(
    folder: str | PathLike[str],
    *,
    trials: int | None = None,
    pairs: int | None = None,
    probes: str | Sequence[str] | None = None,
    reader_model: str | PathLike[str] | None = None,
    reference: str | None = None,
    margin: float | None = None,
    volume: int | None = None,
    min_accuracy: float | None = None,
    turns: int | None = None,
    price: str | None = None,
    require: str | Sequence[str] | None = None,
    base_url: str | None = None,
    concurrency: int | None = None,
    progress: bool = False,
) -> Comparison | Training:
    """Finish a stopped run, grow one to `trials` and `pairs` in all, or add probes. Only the new calls are made.

    `base_url` says where the run's named models are now served, and confirms that their key may go there.
    """
    run = RunFolder(Path(folder).expanduser())
    training, shown = run.is_training(), watcher(progress)  # asked first, so that no lock lands in another folder
    sizes = given(trials=trials, pairs=pairs)
    weighed = given(reference=reference, margin=margin, volume=volume, min_accuracy=min_accuracy, turns=turns)
    with locked(run.path):
        task = run.task()
        if training:
            if sizes or weighed or any((probes, reader_model, price, require, base_url, concurrency)):
                raise InputError(f"{run.path} is a training run, which has no trials, pairs or model; give no options.")
            return finish_training(run, run.train_config(), task, shown)
        before, played = run.config(), Counter((trial.arm, trial.phase) for trial in run.trials())
        due_before = unplayed_phases(before, played)
        config = with_decision(_grown(before, sizes, base_url, concurrency), weighed, price)
        if config.game != before.game and not any(phase == "exam" for _, phase in due_before):
            config = config.model_copy(update={"look": before.look + 1})
        reader = config.receiver if reader_model is None else resolve_model(str(reader_model), base_url)
        if probes is None and reader_model is not None:
            probes = [f"{probe.arm}:{probe.kind}" for probe in config.probes if probe.reader] or ["outsider"]
        if probes is not None:
            config = _without_unstarted_readers(config, run, unplayed_phases(config, played))
        config = with_probes(config, names_or_none(probes or ()), reader)
        required, due = requirements(require, config, task), unplayed_phases(config, played)
        with connections(config, due) as opened:
            if due:
                for stale in (SUMMARY, REPORT):
                    (run.path / stale).unlink(missing_ok=True)
            run.write_config(config)
            try:
                play(run, config, task, due, opened, shown)
            except EndpointError:  # no call was made, so a mistyped reader or URL must not stay in the run
                run.write_config(before)
                if not due_before:
                    conclude(run, ())
                raise
        return conclude(run, required)


def _without_unstarted_readers(config: RunConfig, run: RunFolder, due: Phases) -> RunConfig:
    """A reader that has never answered gives way to a new choice, or a mistyped one would block the run for good."""
    unstarted = due - {(call.key.arm, call.key.phase) for call in run.calls()}
    answered = {
        probe.reader.label for probe in config.probes if probe.reader and (probe.arm, probe.phase) not in unstarted
    }
    answered.add(config.receiver.label)  # the exam vouches for it
    kept = [probe for probe in config.probes if not probe.reader or probe.reader.label in answered]
    return config.model_copy(update={"probes": tuple(kept)})


def _grown(config: RunConfig, sizes: dict[str, int], base_url: str | None, concurrency: int | None) -> RunConfig:
    for name, size in sizes.items():
        if size < (present := getattr(config.game, name)):
            raise InputError(f"--{name} is the new total and the run already has {present}; give at least that.")
    changes = {
        "game": GameSettings.checked(config.game.model_dump() | sizes, "resume"),
        "sender": _moved(config.sender, base_url),
        "receiver": _moved(config.receiver, base_url),
        "probes": [p.model_copy(update={"reader": p.reader and _moved(p.reader, base_url)}) for p in config.probes],
    }
    return RunConfig.checked(dict(config) | changes | given(concurrency=concurrency), "resume")


def _moved(model: ModelConfig, base_url: str | None) -> ModelConfig:
    if not base_url or model.kind != "endpoint":
        return model
    check_base_url(base_url)
    moved = model.model_copy(update={"base_url": base_url})
    pair_key_with_endpoint(moved)
    return moved
