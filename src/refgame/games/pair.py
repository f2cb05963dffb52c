"""One pair's trials under one protocol."""

from collections.abc import Sequence
from dataclasses import dataclass

from refgame.agents.llm import LlmReceiver, LlmSender, Stage
from refgame.agents.roles import Answered
from refgame.games.concurrency import each, together
from refgame.games.judge import judge
from refgame.protocols.base import Protocol
from refgame.protocols.templates import instructions
from refgame.records.codebook import Codebook, Example
from refgame.records.progress import Progress
from refgame.records.trials import Draw, Trial, TrialKey
from refgame.tasks.schedule import Schedule
from refgame.transcript.writer import TranscriptWriter

# Calls queue in the order they are made, so a wide window keeps those with one prompt prefix together.
_SMALLEST_WINDOW = 32


@dataclass(frozen=True)
class Arena:
    """What all pairs of a run share."""

    stage: Stage
    schedule: Schedule
    transcript: TranscriptWriter
    progress: Progress
    concurrency: int

    @property
    def window(self) -> int:
        """Trials of one pair in play at once."""
        return max(self.concurrency, _SMALLEST_WINDOW)

    def designed_examples(self, protocol: Protocol, pair: int) -> list[Example]:
        items = self.schedule.example_items(pair, self.stage.game.examples)
        return [Example(item=item, message=protocol.write(item) or "") for item in items]


class Pair:
    """A sender and a receiver, with what they have learned frozen into their prompts."""

    def __init__(
        self,
        arena: Arena,
        protocol: Protocol,
        number: int,
        codebook: Codebook,
        examples: Sequence[Example],
        version: int | None = None,
    ) -> None:
        self._arena = arena
        self._arm = protocol.config.name
        self._number = number
        self._version = version
        self._sender = LlmSender(arena.stage, protocol, codebook, examples)
        self._receiver = LlmReceiver(arena.stage, instructions(protocol, codebook), examples)

    async def practise(self, round_number: int) -> list[Trial]:
        draws = range(self._arena.stage.game.round_trials)
        return await together(
            self._play(
                "practice", round_number, trial, self._arena.schedule.practice(self._number, round_number, trial)
            )
            for trial in draws
        )

    async def sit_exam(self) -> None:
        await each(
            self._arena.stage.game.trials,
            lambda trial: self._play("exam", 0, trial, self._arena.schedule.exam(trial)),
            at_once=self._arena.window,
        )

    async def _play(self, phase: str, round_number: int, number: int, draw: Draw) -> Trial:
        key = TrialKey(self._arm, self._number, phase, round_number, number)
        sent = await self._sender.send(key, draw.target, draw.shown_distractors)
        self._arena.progress.advance(f"{self._arm} {phase}")
        answered = Answered(None)
        if sent.message is not None:
            answered = await self._receiver.answer(key, sent.message, draw.candidates)
        trial = judge(self._arena.stage.task, key, draw, sent, answered, self._version)
        self._arena.transcript.add_trial(trial)
        self._arena.progress.advance(f"{self._arm} {phase}")
        return trial
