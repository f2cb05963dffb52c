"""Writes a learned shorthand as a designed protocol."""

import json
from pathlib import Path

import tomli_w

from refgame.core.errors import InputError
from refgame.core.protocols import GivenConfig
from refgame.core.results.frozen import FrozenSummary
from refgame.core.trials import Trial
from refgame.protocols.definitions import IN_A_FOLDER, arm_name
from refgame.protocols.json_protocol import derived_schema
from refgame.reporting.exports import markdown
from refgame.reporting.frozen import frozen_view
from refgame.runner.options import File
from refgame.scoring.regularity import best_pair, examined_version, inferred_layout, origin_of, round_trip
from refgame.store.claim import claimed
from refgame.store.folder import CALLS, RunFolder
from refgame.store.journal import read_exchanges
from refgame.store.loaded import Transcript, example_counts


def write_frozen(run: File, arm: str | None, pair: int | None, out: File | None) -> tuple[Path, FrozenSummary]:
    folder = RunFolder(Path(run).expanduser())
    if folder.is_training():
        raise InputError(f"{folder.path} is a training run, whose agents declare no codebook; name a comparison.")
    transcript = Transcript(folder)
    config = transcript.config
    learned = list(dict.fromkeys(book.arm for book in transcript.codebooks if book.status != "given"))
    if not learned:
        raise InputError(f"No pair in {folder.path} declared a codebook; run shorthand with --memory shared.")
    if arm not in (None, *learned) or (arm is None and len(learned) > 1):
        raise InputError(f"Choose the arm to freeze with --arm: {', '.join(learned)}.")
    if pair is not None and pair not in range(config.game.pairs):
        raise InputError(f"{folder.path} has no pair {pair}; they are numbered from 0 to {config.game.pairs - 1}.")
    arm = arm or learned[0]
    pair = best_pair(transcript, arm) if pair is None else pair
    version, path = examined_version(transcript, arm, pair), Path(out or "protocols/frozen").expanduser()
    source = next(protocol for protocol in config.protocols if protocol.name == arm)
    layout = version.codebook.layout or inferred_layout(transcript, version)
    optional = tuple(field.name for field in transcript.task.fields if field.optional and not field.rare)
    layout = layout and layout.model_copy(update={"optional": optional})
    name = arm_name(path.resolve().name)
    frozen = GivenConfig(
        name=f"{name}-frozen" if name in config.arms else name or "frozen",
        kind="given",
        instructions=source.instructions,
        budget=config.game.budget,
        codebook=version.codebook.model_copy(update={"layout": layout}),
        examples=version.examples[: example_counts(transcript.choices).get((arm, pair))],
        origin=origin_of(transcript, arm, pair),
        item_schema=derived_schema([field.model_copy(update={"values": ()}) for field in transcript.task.fields]),
    )
    summary = round_trip(transcript, frozen)
    prompts = {
        key.role: record["request"]["messages"][:-1]
        for key, record in read_exchanges(folder.path / CALLS, {t.key for t in _first_delivered(transcript, arm, pair)})
        if not key.attempt
    }
    with claimed(path, name):
        written = RunFolder(path)
        for role, turns in prompts.items():
            written.write(f"{role}.json", json.dumps(turns, indent=2, ensure_ascii=False))
        written.write(
            "spec.md", markdown(f"The protocol {frozen.name}", frozen_view(summary, prompts=prompts), iter(()))
        )
        document = frozen.model_dump(mode="json", exclude_none=True)
        written.write(IN_A_FOLDER, tomli_w.dumps(document, multiline_strings=True).rstrip())
    return path, summary


def _first_delivered(transcript: Transcript, arm: str, pair: int) -> list[Trial]:
    exam = [trial for trial in transcript.trials(arm, "exam") if trial.pair == pair]
    return [next((trial for trial in exam if trial.message), exam[0])]
