"""Plays the probes of a run whose exams are over. All that it knows of the pairs comes from the run folder."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from refgame.agents.caller import Caller
from refgame.agents.llm import Knowledge
from refgame.core.config import ProbeConfig, RunConfig
from refgame.core.models import ModelConfig
from refgame.core.roles import Receiver, Sent
from refgame.core.seeds import stream
from refgame.datasets.novel import NovelTrials
from refgame.learning.baselines import baseline_pair
from refgame.learning.concurrency import together
from refgame.learning.examples import briefed_pair, fresh_reader
from refgame.learning.notebooks import noted_pair
from refgame.learning.pair import Pair, Run
from refgame.protocols.base import Protocol
from refgame.runner.comparison import play_missing
from refgame.runner.probes.kinds import PROBES, neighbour
from refgame.store.folder import RunFolder


class Prober:
    def __init__(
        self,
        run: Run,
        config: RunConfig,
        protocols: Sequence[Protocol],
        folder: RunFolder,
        caller_for: Callable[[ModelConfig], Caller],
    ) -> None:
        self._run, self._config, self._folder, self._caller_for = run, config, folder, caller_for
        self._protocols = {protocol.config.name: protocol for protocol in protocols}
        self._novel = NovelTrials(run.game.task)
        self._pair = cache(self._examined_pair)
        self._versions: dict[tuple[str, int], int | None] = {}
        self._sent: dict[tuple[str, int], dict[int, Sent]] = defaultdict(dict)
        for trial in (trial for trial in folder.trials() if trial.phase == "exam"):
            self._versions[trial.arm, trial.pair] = trial.codebook_version
            self._sent[trial.arm, trial.pair][trial.trial] = Sent.of(trial)

    async def play(self, probes: Sequence[ProbeConfig]) -> None:
        settings = self._config.game
        self._run.progress.start(len(probes) * settings.pairs * settings.trials)
        await together(self._play(probe, pair) for probe in probes for pair in range(settings.pairs))

    async def _play(self, config: ProbeConfig, number: int) -> None:
        probe, pair, exam = PROBES[config.kind], self._pair(config.arm, number), self._sent[config.arm, number]
        reader = cache(lambda agents: self._reader(config, pair, agents))

        async def play_trial(trial: int) -> None:
            when, draw, agents = (config.phase, 0, trial), self._run.game.schedule.exam(trial), pair.exam_agents(trial)
            rng = stream(self._config.game.seed, "probe", config.kind, trial)  # the same in every arm
            if probe.novel:
                await pair.play(when, self._novel.draw(draw, rng), agents)
                return
            source = probe.source(trial)
            message = probe.change(exam[source].message, rng)
            sent = exam[source] if message is None else Sent(message, message)
            players = pair.exam_agents(source)[0], None if config.reader else agents[1]
            await pair.deliver(when, draw, sent, reader(agents), players)

        await play_missing(pair, config.phase, self._config.game.trials, play_trial, self._config.concurrency)

    def _reader(self, config: ProbeConfig, pair: Pair, agents: tuple[int, int]) -> Receiver:
        probe, known = PROBES[config.kind], pair.known[agents[0]]
        if config.reader is None:
            return (self._pair(pair.arm, neighbour(pair.number)) if probe.reader == "stranger" else pair).receiver(
                agents[1]
            )
        known = (known if probe.briefed else Knowledge(""))._replace(examples=known.examples[: probe.examples])
        return fresh_reader(self._run, pair.number, self._caller_for(config.reader), known)

    def _examined_pair(self, arm: str, number: int) -> Pair:
        run, settings = self._run, self._config.game
        if baseline := next((baseline for baseline in self._config.baselines if baseline.name == arm), None):
            return baseline_pair(run, baseline, self._folder, number)
        last = arm, number, settings.generations, settings.rounds
        if notebooks := [n for n in self._folder.notebooks() if n.key[:4] == last and n.agent < settings.population]:
            return noted_pair(run, self._protocols[arm], notebooks)
        version = run.transcript.codebook(arm, number, self._versions[arm, number] or 0)
        return briefed_pair(run, self._protocols[arm], number, version)
