"""Is a pair's code regular enough to be written and read with no model, and what does it then lose?"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from os.path import commonprefix
from statistics import fmean

from refgame.core.codebook import Clip, Codebook, CodebookVersion, Layout
from refgame.core.errors import UnreadableError
from refgame.core.payloads import Item
from refgame.core.protocols import GivenConfig, Origin
from refgame.core.results.frozen import Failure, FrozenSummary, RoundTrip
from refgame.core.trials import Trial
from refgame.formats.rendering import render_item
from refgame.protocols.layout import LayoutCodec
from refgame.scoring.dictionary import Said
from refgame.store.loaded import Transcript

REGULAR_SHARE = 0.8
"""Of a pair's practice messages, those that one layout must give exactly."""

_MOST_SEPARATORS = 5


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
    marks = Counter(mark for _, message in said for mark in {*message} if not mark.isalnum())
    ranked = sorted(marks, key=lambda mark: (-marks[mark], mark))
    # The values may hold many marks of their own, each as common as the separator.
    common = [m for rank, m in enumerate(ranked) if rank < _MOST_SEPARATORS or marks[m] >= REGULAR_SHARE * len(said)]
    fields = transcript.task.fields
    placed = [field.name for field in fields if not field.rare]
    starts = (
        (f.name, commonprefix([i[f.name] for i in transcript.task.practice if f.name in i]))
        for f in fields
        if not f.values
    )
    unprefixed = tuple(Clip(field=name, how="unprefixed", prefix=prefix) for name, prefix in starts if prefix)
    for separator in (*common, *(f"{mark} " for mark in common), *(f" {mark} " for mark in common), ""):
        for clips in dict.fromkeys(((), unprefixed)):
            order = _order(version.codebook, clips, placed, said, separator)
            layout = Layout(
                order=order, separator=separator, clips=clips, tagged=len(placed) < len(fields), inferred=True
            )
            if _agreement(version.codebook.model_copy(update={"layout": layout}), said) >= REGULAR_SHARE:
                return layout
    return None


def _order(
    codebook: Codebook, clips: Sequence[Clip], names: Sequence[str], said: Sequence[Said], separator: str
) -> tuple[str, ...]:
    """Each field by the place in which its code stands most often."""
    table, places = codebook.table(), {name: Counter[int]() for name in names}
    for item, message in said:
        for name in item.keys() & places.keys():
            code = table.get(name, {}).get(item[name], item[name])
            code = next((clip.applied(code) for clip in clips if clip.field == name), code)
            if separator:
                places[name].update(place for place, part in enumerate(message.split(separator)) if part == code)
            else:
                places[name].update(place for place in range(len(message)) if message.startswith(code, place))
    used = [name for name in names if places[name]]
    return tuple(sorted(used, key=lambda name: places[name].most_common(1)[0][0]))


def _agreement(codebook: Codebook, said: Sequence[Said]) -> float:
    codec = LayoutCodec(codebook)
    return fmean([codec.encode(item) == message for item, message in said] or [0])


def round_trip(transcript: Transcript, frozen: GivenConfig) -> FrozenSummary:
    assert frozen.origin and frozen.codebook  # noqa: PT018
    task, config = transcript.task, transcript.config
    exam = [trial for trial in transcript.trials(frozen.origin.arm, "exam") if trial.pair == frozen.origin.pair]
    checked = None
    if frozen.codebook.layout:
        items = list({render_item(item): item for item in (*task.practice, *task.heldout)}.values())
        failures = list(_failures(frozen.codebook, items, config.game.budget))
        agreement = _agreement(frozen.codebook, [(trial.target, trial.message or "") for trial in exam])
        checked = RoundTrip(items=len(items), passed=len(items) - len(failures), failures=failures, agreement=agreement)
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
