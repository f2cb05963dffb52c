"""Plays whatever a run folder still lacks."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager
from typing import TypeAlias

from refgame.agents.caller import Caller
from refgame.agents.llm import Stage
from refgame.api.blocking import run_blocking
from refgame.api.stopping import resumable
from refgame.games.baselines import examine_baselines, train_baselines
from refgame.games.comparison import play_comparison
from refgame.games.pair import Arena
from refgame.games.probes.playing import Prober
from refgame.models.client import ChatClient, Connection
from refgame.models.connect import connect
from refgame.protocols.templates import Prompts
from refgame.records.config import ModelConfig, RunConfig
from refgame.records.errors import EndpointError, RunStoppedError
from refgame.records.items import Task
from refgame.records.progress import Progress
from refgame.tasks.schedule import Schedule
from refgame.transcript.folder import RunFolder
from refgame.transcript.writer import TranscriptWriter

Phases: TypeAlias = set[tuple[str, str]]
CallerFor: TypeAlias = Callable[[ModelConfig], Caller]


@contextmanager
def connections(config: RunConfig, due: Phases) -> Iterator[dict[str, Connection]]:
    """Opens each model once, and only those that the phases still due will call."""
    probes = [probe for probe in config.probes if (probe.arm, probe.phase) in due]
    models = [probe.reader for probe in probes if probe.reader]
    asked_of_pairs = due - {(probe.arm, probe.phase) for probe in probes if probe.reader}
    if {arm for arm, _ in asked_of_pairs} & {protocol.name for protocol in config.protocols}:
        models += [config.sender, config.receiver]
    with ExitStack() as stack:
        yield {name: stack.enter_context(connect(model)) for name, model in {m.identity: m for m in models}.items()}


def play(
    folder: RunFolder, config: RunConfig, task: Task, due: Phases, opened: Mapping[str, Connection], progress: Progress
) -> None:
    """The models' exams, then the baselines, then the probes. The caller holds the folder's lock."""
    calls_made = 0

    async def in_arena(work: Callable[[Arena, CallerFor], Awaitable[None]]) -> None:
        nonlocal calls_made
        async with AsyncExitStack() as stack:
            transcript, prompts = stack.enter_context(closing(TranscriptWriter(folder))), Prompts(config.templates)
            stack.callback(progress.stop)
            callers: dict[str, Caller] = {}

            def caller_for(model: ModelConfig) -> Caller:
                if (name := model.identity) not in callers:
                    client = ChatClient(model, opened[name], config.concurrency, progress)
                    stack.push_async_callback(client.aclose)
                    callers[name] = Caller(client, transcript.journal, prompts, config.game.repairs)
                return callers[name]

            stage = Stage(
                task, config.game, prompts, lambda: caller_for(config.sender), lambda: caller_for(config.receiver)
            )
            try:
                await work(
                    Arena(stage, Schedule(task, config.game), transcript, progress, config.concurrency), caller_for
                )
            finally:
                calls_made += transcript.journal.new_calls

    async def baselines_and_probes(arena: Arena, caller_for: CallerFor) -> None:
        await examine_baselines(config, task, folder, arena.transcript)
        if probes := [probe for probe in config.probes if (probe.arm, probe.phase) in due]:
            await Prober(config, folder, arena, caller_for).play(probes)

    exams = {(protocol.name, "exam") for protocol in config.protocols}
    probing = False
    with resumable(folder):
        try:
            if due & exams:
                run_blocking(lambda: in_arena(lambda arena, _: play_comparison(config, arena)))
            if due - exams:
                probing = True
                train_baselines(config, task, folder, progress)
                run_blocking(lambda: in_arena(baselines_and_probes))
        except EndpointError as error:
            if calls_made:
                hint = " If the probes' reader is at fault, add another --reader-model or --probes none." * probing
                raise RunStoppedError(f"{error}{hint}", folder.path) from None
            raise
