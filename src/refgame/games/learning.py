"""A pair works out its shorthand: it proposes a codebook, then plays, confers and revises."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean

from refgame.agents.authors.author import Author
from refgame.agents.authors.free import FreeAuthor
from refgame.agents.authors.table import TableAuthor
from refgame.agents.llm import LlmSender
from refgame.games.concurrency import together
from refgame.games.pair import Arena, Pair
from refgame.protocols.base import Protocol
from refgame.records.codebook import Codebook, CodebookVersion, Example
from refgame.records.errors import UnreadableError
from refgame.records.items import Item
from refgame.records.trials import Trial, TrialKey

AUTHORS: dict[str, type[Author]] = {"none": FreeAuthor, "table": TableAuthor}


async def learn(arena: Arena, protocol: Protocol, number: int) -> Pair:
    """The pair as it sits the exam. No revision follows the last round, since no practice could vouch for it."""
    learner = _Learner(arena, protocol, number)
    versions = [await learner.next_version(None, [])]
    rounds: list[list[Trial]] = []
    for round_number in range(1, arena.stage.game.rounds + 1):
        if rounds:
            versions.append(await learner.next_version(versions[-1], rounds[-1]))
        rounds.append(await learner.pair(versions[-1]).practise(round_number))
    return learner.pair(best_version(versions, rounds))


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
    def __init__(self, arena: Arena, protocol: Protocol, number: int) -> None:
        self._arena = arena
        self._protocol = protocol
        self._arm = protocol.config.name
        self._number = number
        self._author = AUTHORS[arena.stage.game.scaffold](arena.stage, protocol, number)

    def pair(self, version: CodebookVersion) -> Pair:
        return Pair(self._arena, self._protocol, self._number, version.codebook, version.examples, version.version)

    async def next_version(self, last: CodebookVersion | None, trials: Sequence[Trial]) -> CodebookVersion:
        number = last.version + 1 if last else 1
        codebook = last.codebook if last else Codebook()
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
        )
        self._arena.transcript.add_codebook(version)
        self._arena.progress.advance(f"{self._arm} codebook")
        return version

    async def _examples(self, version: int, codebook: Codebook, last: CodebookVersion | None) -> tuple[Example, ...]:
        """The pair's own messages for the items that every arm's examples show, with stand-ins for any that fail."""
        wanted = self._arena.stage.game.examples
        items = self._arena.schedule.example_items(self._number, 2 * wanted)
        kept = [e for e in last.examples if not outdates(last.codebook, codebook, e.item)] if last else []
        sender = LlmSender(self._arena.stage, self._protocol, codebook, ())

        async def write(index: int) -> Example | None:
            item, message = items[index], None
            if codebook.layout:
                with suppress(UnreadableError):
                    message = self._protocol.accept(codebook.assemble(item) or "")
            elif not (message := next((example.message for example in kept if example.item == item), None)):
                key = TrialKey(self._arm, self._number, "examples", version, index)
                message = (await sender.send(key, item, ())).message
            return Example(item=item, message=message) if message else None

        examples: list[Example] = []
        tried = 0
        while batch := range(tried, min(tried + wanted - len(examples), len(items))):
            examples += filter(None, await together(map(write, batch)))
            tried = batch.stop
        return tuple(examples)
