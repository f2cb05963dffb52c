"""`refgame resume`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from refgame.api.result import Comparison
from refgame.api.training_result import Training, finish_training
from refgame.core.config import RunConfig
from refgame.core.errors import InputError
from refgame.core.settings import GameSettings
from refgame.models.functions import Agent
from refgame.models.profiles import ModelSource, moved, resolve_model
from refgame.protocols.plugged import CustomProtocol
from refgame.runner.arguments import chosen, given, names_or_none
from refgame.runner.decision import conclude, requirements, with_decision
from refgame.runner.estimate import estimate
from refgame.runner.execute import Phases, connections, play
from refgame.runner.limits import with_limits
from refgame.runner.plan import Plan
from refgame.runner.probes.planning import with_probes
from refgame.runner.signals import watcher
from refgame.store.claim import locked
from refgame.store.folder import RunFolder
from refgame.store.loaded import unplayed_phases
from refgame.store.revision import revised


def resume(
    folder: str | PathLike[str],
    *,
    trials: int | None = None,
    pairs: int | None = None,
    probes: str | Sequence[str] | None = None,
    reader_model: ModelSource | None = None,
    reference: str | None = None,
    margin: float | None = None,
    volume: int | None = None,
    min_accuracy: float | None = None,
    turns: int | None = None,
    price: str | None = None,
    require: str | Sequence[str] | None = None,
    base_url: str | None = None,
    max_cost: float | None = None,
    max_total_tokens: int | None = None,
    requests_per_minute: float | None = None,
    tokens_per_minute: float | None = None,
    concurrency: int | None = None,
    plugins: Sequence[Agent | CustomProtocol] = (),
    progress: bool = False,
) -> Comparison | Training:
    """Finish a stopped run, grow one to `trials` and `pairs` in all, or add probes. Only the new calls are made.

    `base_url` says where the run's named models are now served, and confirms that their key may go there.
    `plugins` are the run's agents and protocols that are Python code, which a folder does not store.
    """
    options = given(
        **{name: value for name, value in locals().items() if name not in ("folder", "plugins", "progress")}
    )
    run = RunFolder(Path(folder).expanduser())
    training, shown = run.is_training(), watcher(progress)  # asked first, so that no lock lands in another folder
    with locked(run.path):
        task = run.task()
        if training:
            if options:
                raise InputError(f"{run.path} is a training run, which has no trials, pairs or model; give no options.")
            return finish_training(run, run.train_config(), task, shown)
        before, played = run.config(), Counter((key.arm, key.phase) for key in run.trial_keys())
        due_before = unplayed_phases(before, played)
        config = _grown(before, options)
        if config.game != before.game and not any(phase == "exam" for _, phase in due_before):
            config = config.model_copy(update={"look": before.look + 1})
        reader = config.receiver if reader_model is None else resolve_model(reader_model, base_url, overriding=False)
        if probes is None and reader_model is not None:
            probes = [f"{probe.arm}:{probe.kind}" for probe in config.probes if probe.reader] or ["outsider"]
        if probes is not None:
            config = _without_unstarted_readers(config, run, unplayed_phases(config, played))
        config = with_probes(config, task, names_or_none(probes or ()), reader)
        config = with_limits(with_decision(config, options), options)
        required, due = requirements(require, config, task), unplayed_phases(config, played)
        planned = Plan(config, task, plugins=[*plugins, reader_model])
        has_grown = config.game != before.game or len(config.probes) > len(before.probes)
        if has_grown and config.limits.capped and (refusal := estimate(planned).refusal):
            raise InputError(refusal)
        with connections(planned, due) as opened, revised(run, config):
            play(run, planned, due, opened, shown)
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


def _grown(config: RunConfig, options: Mapping[str, Any]) -> RunConfig:
    game = GameSettings.checked(dict(config.game) | chosen(options, ("trials", "pairs")), "resume")
    for name in ("trials", "pairs"):
        if getattr(game, name) < (present := getattr(config.game, name)):
            raise InputError(f"--{name} is the new total and the run already has {present}; give at least that.")
    grown = RunConfig.checked(dict(config) | {"game": game} | chosen(options, ["concurrency"]), "resume")
    return moved(grown, options.get("base_url"), only_confirm="reader_model" in options)
