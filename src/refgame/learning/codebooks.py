"""A pair works out its shorthand: it proposes a codebook, then plays, confers and revises."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from refgame.core.codebook import Codebook, CodebookVersion, Example
from refgame.core.errors import UnreadableError
from refgame.core.payloads import Item
from refgame.core.trials import Trial
from refgame.learning.authors.author import Author
from refgame.learning.authors.free import FreeAuthor
from refgame.learning.authors.table import TableAuthor
from refgame.learning.examples import briefed_pair, written_examples
from refgame.learning.pair import Pair, Run
from refgame.protocols.base import Protocol

AUTHORS: dict[str, type[Author]] = {"none": FreeAuthor, "table": TableAuthor}


async def learn_together(
    run: Run, protocol: Protocol, number: int, generation: int, lessons: Sequence[Sequence[Example]]
) -> Pair:
    """The pair as it sits the exam. No revision follows the last round, since no practice could vouch for it."""
    count = run.game.settings.rounds
    first = first_version(generation, count)
    learner = _Learner(run, protocol, number, lessons[0] if lessons else ())
    versions = [await learner.version(first, None, [])]
    rounds: list[list[Trial]] = []
    for round_number in range(first, first + count):
        if rounds:
            versions.append(await learner.version(round_number, versions[-1], rounds[-1]))
        rounds.append(await briefed_pair(run, protocol, number, versions[-1]).practise(round_number))
    return briefed_pair(run, protocol, number, best_version(versions, rounds))


def first_version(generation: int, rounds: int) -> int:
    return (generation - 1) * max(rounds, 1) + 1


def best_version(versions: Sequence[CodebookVersion], rounds: Sequence[Sequence[Trial]]) -> CodebookVersion:
    """The most accurate in practice, and of equals the latest. Rounds under the same codebook are pooled."""
    hits: dict[Codebook, list[bool]] = defaultdict(list)
    for version, trials in zip(versions, rounds, strict=False):
        hits[version.codebook] += [trial.outcome == "correct" for trial in trials]
    return max(versions, key=lambda version: (fmean(hits[version.codebook] or [0]), version.version))


def outdates(before: Codebook, after: Codebook, item: Item) -> bool:
    """Whether a revision may have changed how the item is written."""
    if (before.rules, before.layout) != (after.rules, after.layout):
        return True
    changed = set(before.codes) ^ set(after.codes)
    return any(code.field is None or item.get(code.field) == code.meaning for code in changed)


class _Learner:
    def __init__(self, run: Run, protocol: Protocol, number: int, lesson: Sequence[Example]) -> None:
        self._run = run
        self._protocol = protocol
        self._arm = protocol.config.name
        self._number = number
        self._lesson = tuple(lesson)
        self._author = AUTHORS[run.game.settings.scaffold](run.models, protocol, number, lesson)

    async def version(self, number: int, last: CodebookVersion | None, trials: Sequence[Trial]) -> CodebookVersion:
        if recorded := self._run.transcript.codebook(self._arm, self._number, number):
            return recorded
        codebook = last.codebook if last else Codebook()
        self._run.progress.advance(f"{self._arm} codebook", 0)
        note = problem = None
        try:
            if last is None:
                codebook = await self._author.propose(number)
            elif self._author.has_cause_to_revise(codebook, trials):
                note = await self._author.receiver_note(number, codebook, trials)
                codebook = await self._author.revise(number, codebook, trials, note)
        except UnreadableError as error:
            problem = str(error)
        unchanged = last is not None and codebook == last.codebook
        version = CodebookVersion(
            arm=self._arm,
            pair=self._number,
            version=number,
            status="unreadable" if problem else "unchanged" if unchanged else "revised" if last else "proposed",
            codebook=codebook,
            examples=last.examples if last and unchanged else await self._examples(number, codebook, last),
            receiver_note=note,
            problem=problem,
            lesson=() if last else self._lesson,
        )
        self._run.transcript.add_codebook(version)
        return version

    async def _examples(self, version: int, codebook: Codebook, last: CodebookVersion | None) -> tuple[Example, ...]:
        kept = [e for e in last.examples if not outdates(last.codebook, codebook, e.item)] if last else []
        return await written_examples(
            self._run, self._protocol.with_codebook(codebook), self._number, version, still_valid=kept
        )
