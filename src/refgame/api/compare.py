"""`refgame compare`."""

from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from refgame.api.deciding import conclude, requirements, with_decision
from refgame.api.options import given, names, names_or_none
from refgame.api.result import Comparison
from refgame.api.running import connections, play
from refgame.api.stopping import watcher
from refgame.games.baselines import plan_baselines
from refgame.games.probes.planning import default_probes, with_probes
from refgame.models.profiles import resolve_model
from refgame.protocols.registry import build_protocol, resolve_protocols
from refgame.protocols.shorthand import default_budget
from refgame.protocols.templates import current_templates, instructions
from refgame.records.codebook import Codebook
from refgame.records.config import GameSettings, ModelConfig, RunConfig
from refgame.records.errors import EndpointError, InputError
from refgame.records.items import Task
from refgame.tasks.load import load_task
from refgame.transcript.claim import check_unused, claimed, discard_unplayed
from refgame.transcript.folder import RunFolder
from refgame.transcript.loaded import unplayed_phases


def compare(
    task: str | PathLike[str] = "shapes",
    *,
    protocols: str | Sequence[str] = ("json", "compact", "shorthand"),
    baselines: str | Sequence[str] | None = None,
    model: str | PathLike[str] = "local",
    receiver_model: str | PathLike[str] | None = None,
    base_url: str | None = None,
    fields: str | Sequence[str] | None = None,
    answer: Literal["pick", "rebuild"] | None = None,
    candidates: int = 4,
    distractors: Literal["random", "near"] = "random",
    sender_sees_distractors: bool = False,
    rounds: int | None = None,
    round_trials: int | None = None,
    trials: int | None = None,
    pairs: int | None = None,
    examples: int | None = None,
    repairs: int | None = None,
    budget: int | None = None,
    scaffold: Literal["table", "none"] | None = None,
    probes: str | Sequence[str] | None = None,
    reader_model: str | PathLike[str] | None = None,
    reference: str | None = None,
    margin: float | None = None,
    volume: int | None = None,
    min_accuracy: float | None = None,
    turns: int | None = None,
    price: str | None = None,
    require: str | Sequence[str] | None = None,
    seed: int = 0,
    concurrency: int | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = False,
) -> Comparison:
    """Play the same exam under each protocol, and keep all that happened in a new run folder.

    The arguments are the options of `refgame compare`; None takes the default for the model and the task.
    Raises `InputError` for what cannot be used, and `RunStoppedError` for a run that `resume` can finish.
    """
    shown = watcher(progress)
    folder_path = None if out is None else Path(out).expanduser()
    if folder_path:
        check_unused(folder_path)
    loaded = load_task(
        str(task), fields=names(fields or ()), answer=answer, candidates=candidates, seed=seed, note=shown.note
    )
    sender = resolve_model(str(model), base_url)
    receiver = sender if receiver_model is None else resolve_model(str(receiver_model), base_url)
    reader = receiver if reader_model is None else resolve_model(str(reader_model), base_url)
    if base_url and "endpoint" not in (sender.kind, receiver.kind, reader.kind):
        raise InputError("--base-url needs the name of a model on that server; add --model NAME.")
    chosen = given(
        answer=answer,
        candidates=candidates,
        distractors=distractors,
        sender_sees_distractors=sender_sees_distractors,
        rounds=rounds,
        round_trials=round_trials,
        trials=trials,
        pairs=pairs,
        examples=examples,
        repairs=repairs,
        budget=budget,
        scaffold=scaffold,
        seed=seed,
    )
    game = GameSettings.checked(_default_game(loaded, sender, receiver) | chosen, "compare")
    if baselines is None:
        baselines = () if sender.kind == receiver.kind == "mock" else ("tabular", "neural")
    arms = resolve_protocols(names(protocols))
    settings = {
        "decision": {"reference": "json" if any(arm.name == "json" for arm in arms) else arms[0].name},
        "game": game,
        "baselines": plan_baselines(names_or_none(baselines), loaded, game),
        "sender": sender,
        "receiver": receiver,
        "concurrency": (1 if "local" in (sender.kind, receiver.kind) else 16) if concurrency is None else concurrency,
        "protocols": arms,
        "templates": current_templates(),
    }
    config = RunConfig.checked(settings, "compare")
    for protocol in config.protocols:
        if protocol.name in ("tabular", "neural"):
            raise InputError(f"{protocol.name!r} is the name of a baseline; give the protocol's file another name.")
        # A faulty template should fail before any call is paid for.
        instructions(build_protocol(protocol, loaded, config.game.budget), Codebook())
    config = with_probes(config, default_probes(config) if probes is None else names_or_none(probes), reader)
    if reader_model is not None and not any(probe.reader for probe in config.probes):
        raise InputError("No probe would use --reader-model; add outsider, codebook or examples to --probes.")
    config = with_decision(
        config, given(reference=reference, margin=margin, volume=volume, min_accuracy=min_accuracy, turns=turns), price
    )
    required, due = requirements(require, config, loaded), unplayed_phases(config, Counter())

    label = f"{Path(loaded.name).stem}-{Path(sender.name).name}"
    with connections(config, due) as opened, claimed(folder_path, label) as path:
        folder = RunFolder(path)
        folder.create(config, loaded)
        try:
            play(folder, config, loaded, due, opened, shown)
        except EndpointError:
            discard_unplayed(path)
            raise
        return conclude(folder, required)


def _default_game(task: Task, sender: ModelConfig, receiver: ModelConfig) -> dict[str, Any]:
    kinds = {sender.kind, receiver.kind}
    if "local" in kinds:  # a few minutes on a small CPU
        sizes = {"pairs": 1, "trials": 20, "rounds": 2, "round_trials": 6}
    elif "endpoint" in kinds:
        sizes = {"pairs": 3, "trials": min(300, len(task.exam_items)), "rounds": 4, "round_trials": 16}
    else:
        sizes = {"pairs": 1, "trials": 40, "rounds": 3, "round_trials": 16}
    scaffold = "table" if sender.kind == "local" else "none"
    return {"answer": task.default_answer, "budget": default_budget(task), "scaffold": scaffold, **sizes}
