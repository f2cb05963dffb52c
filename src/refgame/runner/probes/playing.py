"""Plays the probes of a run whose exams are over. All that it knows of the pairs comes from the transcript."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from refgame.agents.baseline_pairs import BaselineAgents
from refgame.agents.caller import Caller
from refgame.agents.llm import Knowledge
from refgame.agents.roles import Receiver, Sent
from refgame.core.codebook import Example
from refgame.core.config import ProbeConfig, RunConfig
from refgame.core.models import ModelConfig
from refgame.core.seeds import stream
from refgame.core.trials import TrialKey
from refgame.datasets.novel import NovelTrials
from refgame.learning.baselines import baseline_pair
from refgame.learning.concurrency import each, together
from refgame.learning.examples import briefed_pair
from refgame.learning.notebooks import noted_pair
from refgame.learning.outsider import fresh_reader, resent
from refgame.learning.pair import Arena, Pair
from refgame.protocols.base import Protocol
from refgame.runner.probes.kinds import PROBES, neighbour
from refgame.store.folder import RunFolder


class _TrainedPair:
    """A baseline, with as much of a `Pair` as a probe uses."""

    def __init__(self, agents: BaselineAgents, examples: Sequence[Example]) -> None:
        self.known = [Knowledge("", examples)]
        self.sender = self.receiver = lambda agent: agents

    def exam_agents(self, trial: int) -> tuple[int, int]:
        return 0, 0


class Prober:
    def __init__(
        self,
        config: RunConfig,
        protocols: Sequence[Protocol],
        folder: RunFolder,
        arena: Arena,
        caller_for: Callable[[ModelConfig], Caller],
    ) -> None:
        self._config = config
        self._protocols = {protocol.config.name: protocol for protocol in protocols}
        self._folder = folder
        self._arena = arena
        self._caller_for = caller_for
        self._novel = NovelTrials(arena.stage.task)
        self._pair = cache(self._examined)
        self._versions: dict[tuple[str, int], int | None] = {}
        self._messages: dict[tuple[str, int], list[str | None]] = defaultdict(lambda: [None] * config.game.trials)
        self._unsent: dict[TrialKey, Sent] = {}
        for trial in (trial for trial in folder.trials() if trial.phase == "exam"):
            self._versions[trial.arm, trial.pair] = trial.codebook_version
            self._messages[trial.arm, trial.pair][trial.trial] = trial.message
            if trial.message is None:
                self._unsent[trial.key] = resent(trial)

    async def play(self, probes: Sequence[ProbeConfig]) -> None:
        game = self._config.game
        self._arena.progress.start(len(probes) * game.pairs * game.trials)
        await together(self._play(probe, pair) for probe in probes for pair in range(game.pairs))

    async def _play(self, config: ProbeConfig, number: int) -> None:
        arena, probe, pair = self._arena, PROBES[config.kind], self._pair(config.arm, number)
        reader = cache(lambda agents: self._reader(config, number, agents))

        async def play_trial(trial: int) -> None:
            key = TrialKey(config.arm, number, config.phase, 0, trial)
            if arena.transcript.has_trial(key):
                return arena.progress.advance(f"{config.arm} {config.kind}")
            draw, agents = arena.schedule.exam(trial), pair.exam_agents(trial)
            rng = stream(self._config.game.seed, "probe", config.kind, trial)  # the same in every arm
            if probe.novel:
                draw = self._novel.draw(draw, rng)
                sent = await pair.sender(agents[0]).send(key, draw)
            else:
                message = probe.message(self._messages[config.arm, number], trial, rng)
                if config.kind == "shuffled":
                    agents = pair.exam_agents(neighbour(trial))[0], agents[1]
                sent = self._unsent[key._replace(phase="exam")] if message is None else Sent(message, message)
            await arena.deliver(
                key, draw, sent, reader(agents), self._versions[config.arm, number], self._players(config, agents)
            )
            return None

        await each(self._config.game.trials, play_trial, arena.window)

    def _players(self, config: ProbeConfig, agents: tuple[int, int]) -> tuple[int, int | None] | None:
        """In a population: who wrote the message, and who read it unless that was a fresh reader."""
        if self._config.game.population == 1 or config.arm not in self._protocols:
            return None
        return agents[0], None if config.reader else agents[1]

    def _reader(self, config: ProbeConfig, number: int, agents: tuple[int, int]) -> Receiver:
        probe = PROBES[config.kind]
        if config.reader is None:
            return self._pair(config.arm, neighbour(number) if probe.reader == "stranger" else number).receiver(
                agents[1]
            )
        briefing, examples, _ = self._pair(config.arm, number).known[agents[0]]
        caller = self._caller_for(config.reader)
        return fresh_reader(
            self._arena, number, caller, briefing if probe.briefed else None, examples[: probe.examples]
        )

    def _examined(self, arm: str, number: int) -> Pair | _TrainedPair:
        """A pair as it sat the exam."""
        arena, game = self._arena, self._config.game
        if trained := baseline_pair(self._config, arena.stage.task, self._folder, arm, number):
            items = [draw.target for draw in arena.schedule.examples(number, game.examples)]
            examples = [
                Example(item=item, message=trained.send(item, stream(game.seed, arm, number))) for item in items
            ]
            return _TrainedPair(BaselineAgents(trained, game.seed), examples)
        last = arm, number, game.generations, game.rounds
        if notebooks := [
            one for one in self._folder.notebooks() if one.key[:4] == last and one.agent < game.population
        ]:
            return noted_pair(arena, self._protocols[arm], notebooks)
        wanted = arm, number, self._versions[arm, number]
        version = next(
            (book for book in self._folder.codebooks() if (book.arm, book.pair, book.version) == wanted), None
        )
        return briefed_pair(arena, self._protocols[arm], number, version)
