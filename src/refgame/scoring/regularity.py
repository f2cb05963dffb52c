"""Is a pair's code regular enough to be written and read with no model, and what does it then lose?"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from statistics import fmean

from refgame.core.codebook import Codebook, CodebookVersion, Layout
from refgame.core.errors import UnreadableError
from refgame.core.payloads import Item
from refgame.core.protocols import GivenConfig, Origin
from refgame.core.results.frozen import Failure, FrozenSummary, RoundTrip
from refgame.core.trials import Trial
from refgame.formats.rendering import render_item
from refgame.protocols.layout import LayoutCodec
from refgame.scoring.layouts import agreement, with_inferred_layout
from refgame.store.loaded import Transcript


def examined_version(transcript: Transcript, arm: str, pair: int) -> CodebookVersion:
    number = next(trial.codebook_version for trial in transcript.trials(arm, "exam") if trial.pair == pair)
    return next(book for book in transcript.codebooks if (book.arm, book.pair, book.version) == (arm, pair, number))


def origin_of(transcript: Transcript, arm: str, pair: int) -> Origin:
    own = [
        book.model_dump(include={"codebook", "examples"}, exclude_defaults=True)
        for book in transcript.codebooks
        if (book.arm, book.pair) == (arm, pair)
    ]
    facts = json.dumps([own, transcript.config.sender.label, transcript.config.receiver.label])
    return Origin(arm=arm, pair=pair, fingerprint=hashlib.sha256(facts.encode()).hexdigest()[:12])


def _practice(transcript: Transcript, version: CodebookVersion) -> list[Trial]:
    own = (book for book in transcript.codebooks if (book.arm, book.pair) == (version.arm, version.pair))
    alike = {book.version for book in own if book.codebook == version.codebook}
    return [
        t for t in transcript.trials(version.arm, "practice") if t.pair == version.pair and t.codebook_version in alike
    ]


def best_pair(transcript: Transcript, arm: str) -> int:
    """By practice, since a choice that looked at the exam would flatter the exam's figure."""

    def accuracy(pair: int) -> float:
        return fmean(
            [t.outcome == "correct" for t in _practice(transcript, examined_version(transcript, arm, pair))] or [0]
        )

    return max(range(transcript.config.game.pairs), key=accuracy)


def inferred_layout(transcript: Transcript, version: CodebookVersion) -> Layout | None:
    said = [(example.item, example.message) for example in version.examples]
    said += [(trial.target, trial.message) for trial in _practice(transcript, version) if trial.message]
    return with_inferred_layout(transcript.task, version.codebook, said).layout


def round_trip(transcript: Transcript, frozen: GivenConfig) -> FrozenSummary:
    assert frozen.origin and frozen.codebook  # noqa: PT018
    task, config = transcript.task, transcript.config
    exam = [trial for trial in transcript.trials(frozen.origin.arm, "exam") if trial.pair == frozen.origin.pair]
    checked = None
    if frozen.codebook.layout:
        items = list({render_item(item): item for item in (*task.practice, *task.heldout)}.values())
        failures = list(_failures(frozen.codebook, items, config.game.budget))
        share = agreement(frozen.codebook, [(trial.target, trial.message or "") for trial in exam])
        checked = RoundTrip(items=len(items), passed=len(items) - len(failures), failures=failures, agreement=share)
    return FrozenSummary(
        protocol=frozen,
        task=task.name,
        sender=config.sender.label,
        mock=any(model.kind == "mock" for model in config.players),
        exam_accuracy=fmean(trial.outcome == "correct" for trial in exam),
        exam_trials=len(exam),
        round_trip=checked,
    )


def _failures(codebook: Codebook, items: Sequence[Item], budget: int) -> Iterator[Failure]:
    codec = LayoutCodec(codebook)
    for item in items:
        message = codec.encode(item)
        try:
            back = codec.decode(message)
        except UnreadableError as error:
            yield Failure(item=item, message=message, reason=str(error))
            continue
        if lost := [name for name in item | back if item.get(name) != back.get(name)]:
            yield Failure(item=item, message=message, reason=f"{', '.join(lost)} does not come back as it was")
        elif len(message) > budget:
            yield Failure(item=item, message=message, reason=f"it is over the budget of {budget} characters")
