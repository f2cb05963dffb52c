"""Plays the probes of a run whose exams are over. All that it knows of the pairs comes from the transcript."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from refgame.agents.baseline_pairs import BaselineAgents
from refgame.agents.caller import Caller
from refgame.agents.llm import LlmReceiver, LlmSender
from refgame.agents.roles import Answered, Receiver, Sender, Sent
from refgame.games.baselines import baseline_pair
from refgame.games.concurrency import each, together
from refgame.games.judge import judge
from refgame.games.pair import Arena
from refgame.games.probes.kinds import PROBES, neighbour
from refgame.protocols.registry import build_protocol
from refgame.protocols.templates import instructions
from refgame.records.codebook import Codebook, Example
from refgame.records.config import ModelConfig, ProbeConfig, RunConfig
from refgame.records.rendering import render_sentence
from refgame.records.seeds import stream
from refgame.records.trials import Failure, TrialKey
from refgame.tasks.novel import NovelTrials
from refgame.transcript.folder import RunFolder

_FORM_EXAMPLES = 2


class _Examined(NamedTuple):
    """A pair as it sat the exam."""

    sender: Sender
    receiver: Callable[[], Receiver]
    briefing: str
    examples: Sequence[Example]


class Prober:
    def __init__(
        self, config: RunConfig, folder: RunFolder, arena: Arena, caller_for: Callable[[ModelConfig], Caller]
    ) -> None:
        self._config = config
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
                failure: Failure = "invalid_message" if trial.outcome in ("correct", "wrong") else trial.outcome
                self._unsent[trial.key] = Sent(None, trial.raw_message, failure=failure, problem=trial.problem)

    async def play(self, probes: Sequence[ProbeConfig]) -> None:
        game = self._config.game
        self._arena.progress.start(len(probes) * game.pairs * game.trials)
        await together(self._play(probe, pair) for probe in probes for pair in range(game.pairs))

    async def _play(self, config: ProbeConfig, pair: int) -> None:
        arena, probe, seed = self._arena, PROBES[config.kind], self._config.game.seed
        receiver = self._reader(config, pair)

        async def play_trial(number: int) -> None:
            key, draw = TrialKey(config.arm, pair, config.phase, 0, number), arena.schedule.exam(number)
            if not arena.transcript.has_trial(key):
                rng = stream(seed, "probe", config.kind, number)  # the same in every arm
                if probe.novel:
                    draw = self._novel.draw(draw, rng)
                    sent = await self._pair(config.arm, pair).sender.send(key, draw.target, draw.shown_distractors)
                else:
                    message = probe.message(self._messages[config.arm, pair], number, rng)
                    sent = self._unsent[key._replace(phase="exam")] if message is None else Sent(message, message)
                answered = Answered(None)
                if sent.message is not None:
                    answered = await receiver.answer(key, sent.message, draw.candidates)
                version = self._versions[config.arm, pair]
                arena.transcript.add_trial(judge(arena.stage.task, key, draw, sent, answered, version))
            arena.progress.advance(f"{config.arm} {config.kind}")

        await each(self._config.game.trials, play_trial, arena.window)

    def _reader(self, config: ProbeConfig, pair: int) -> Receiver:
        probe, stage = PROBES[config.kind], self._arena.stage
        if config.reader is None:
            return self._pair(config.arm, neighbour(pair) if probe.reader == "stranger" else pair).receiver()
        examined = self._pair(config.arm, pair)
        unbriefed = stage.prompts.render("outsider", fields=stage.described_fields, picking=stage.game.answer == "pick")
        briefing = examined.briefing if probe.briefed else unbriefed
        # With no example at all, a small model fails at the form of a rebuilt item, which says nothing of its reading.
        items = self._arena.schedule.example_items(pair, stage.game.examples + _FORM_EXAMPLES)[-_FORM_EXAMPLES:]
        form = [Example(item=item, message=render_sentence(item)) for item in items if stage.game.answer == "rebuild"]
        examples = [*form, *examined.examples[: probe.examples]]
        return LlmReceiver(stage, briefing, examples, self._caller_for(config.reader))

    def _examined(self, arm: str, pair: int) -> _Examined:
        stage, game = self._arena.stage, self._config.game
        if trained := baseline_pair(self._config, stage.task, self._folder, arm, pair):
            items = self._arena.schedule.example_items(pair, game.examples)
            agents = BaselineAgents(trained, game.seed)
            return _Examined(
                agents, lambda: agents, "", [Example(item=item, message=trained.send(item)) for item in items]
            )
        protocol = build_protocol(next(p for p in self._config.protocols if p.name == arm), stage.task, game.budget)
        examples: Sequence[Example]
        if protocol.learned:
            wanted = arm, pair, self._versions[arm, pair]
            version = next(book for book in self._folder.codebooks() if (book.arm, book.pair, book.version) == wanted)
            codebook, examples = version.codebook, version.examples
        else:
            codebook, examples = Codebook(), self._arena.designed_examples(protocol, pair)
        briefing = instructions(protocol, codebook)
        sender = LlmSender(stage, protocol, codebook, examples)
        return _Examined(sender, lambda: LlmReceiver(stage, briefing, examples), briefing, examples)
