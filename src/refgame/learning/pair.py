"""One pair's trials under one protocol. Under `--population` a pair has several senders and receivers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from refgame.agents.llm import Knowledge, LlmReceiver, LlmSender, Stage
from refgame.agents.roles import Answered, Receiver, Sent
from refgame.core.progress import Progress
from refgame.core.trials import Draw, Trial, TrialKey
from refgame.datasets.schedule import Schedule
from refgame.games.judge import judge
from refgame.learning.concurrency import each, together
from refgame.protocols.base import Protocol
from refgame.store.writer import TranscriptWriter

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
    checks_prompts: bool
    """Whether this release began the run, so that a changed prompt can only be the user's doing."""

    @property
    def window(self) -> int:
        """Trials of one pair in play at once."""
        return max(self.concurrency, _SMALLEST_WINDOW)

    def recorded(self, key: TrialKey) -> Trial | None:
        """A trial that is on record keeps its outcome, however its replies would be read today."""
        if trial := self.transcript.trial(key):
            self.progress.advance(f"{key.arm} {key.phase}")
        return trial

    async def deliver(
        self,
        key: TrialKey,
        draw: Draw,
        sent: Sent,
        receiver: Receiver,
        version: int | None = None,
        agents: tuple[int, int | None] | None = None,
    ) -> Trial:
        """The second half of every trial. The receiver gets the message and the candidates, and nothing else."""
        if recorded := self.recorded(key):
            return recorded
        answered = Answered(None)
        if sent.message is not None:
            answered = await receiver.answer(key, sent.message, draw.candidates, draw.pictures)
        trial = judge(self.stage.task, key, draw, sent, answered, version, agents)
        self.transcript.add_trial(trial)
        self.progress.advance(f"{key.arm} {key.phase.removeprefix('probe:')}")
        return trial


class Pair:
    """Agents with what they have learned frozen into their prompts."""

    def __init__(
        self,
        arena: Arena,
        protocol: Protocol,
        number: int,
        senders: Sequence[Knowledge],
        receivers: Sequence[Knowledge],
        version: int | None = None,
    ) -> None:
        stage = arena.stage
        self.arena = arena
        self.arm = protocol.config.name
        self.number = number
        self.version = version
        self.known = senders
        self.sender = cache(lambda agent: LlmSender(stage, protocol, senders[agent], agent))
        self.receiver = cache(lambda agent: LlmReceiver(stage, receivers[agent], stage.caller("receiver", agent)))

    def exam_agents(self, trial: int) -> tuple[int, int]:
        return self.arena.schedule.exam_agents(self.number, trial) if len(self.known) > 1 else (0, 0)

    async def practise(self, round_number: int) -> list[Trial]:
        """All senders get the same draws, so that their messages can be compared."""
        schedule, count = self.arena.schedule, self.arena.stage.game.round_trials
        return await together(
            self.play(
                ("practice", round_number, sender * count + trial),
                schedule.practice(self.number, round_number, trial),
                (sender, receiver),
            )
            for sender, receiver in enumerate(schedule.partners(self.number, "practice", round_number))
            for trial in range(count)
        )

    async def examine(self, trial: int, phase: str = "exam", round_number: int = 0) -> Trial:
        return await self.play((phase, round_number, trial), self.arena.schedule.exam(trial), self.exam_agents(trial))

    async def sit_exam(self) -> None:
        async def unless_played(trial: int) -> None:
            if self.arena.transcript.has_trial(TrialKey(self.arm, self.number, "exam", 0, trial)):
                self.arena.progress.advance(f"{self.arm} exam")
            else:
                await self.examine(trial)

        first = TrialKey(self.arm, self.number, "exam", 0, 0)
        if self.arena.checks_prompts:
            self.sender(self.exam_agents(0)[0]).check_recorded(first, self.arena.schedule.exam(0))
        await each(self.arena.stage.game.trials, unless_played, at_once=self.arena.window)

    async def play(self, when: tuple[str, int, int], draw: Draw, agents: tuple[int, int]) -> Trial:
        key = TrialKey(self.arm, self.number, *when)
        return self.arena.recorded(key) or await self.deliver(
            key, draw, await self.sender(agents[0]).send(key, draw), agents
        )

    async def deliver(self, key: TrialKey, draw: Draw, sent: Sent, agents: tuple[int, int]) -> Trial:
        named = agents if len(self.known) > 1 else None
        return await self.arena.deliver(key, draw, sent, self.receiver(agents[1]), self.version, named)
