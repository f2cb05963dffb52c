"""Plays whatever a run folder still lacks."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager
from functools import lru_cache
from typing import TypeAlias

from refgame.agents.caller import Caller, Client, Desk
from refgame.agents.checking import check_parameters, check_vision
from refgame.agents.llm import Stage
from refgame.core.base import VERSION
from refgame.core.config import RunConfig
from refgame.core.errors import CapError, EndpointError, InputError, RunStoppedError
from refgame.core.models import ModelConfig
from refgame.core.progress import Progress
from refgame.datasets.schedule import Schedule
from refgame.formats.prompts import Prompts
from refgame.learning.baselines import examine_baselines, train_baselines
from refgame.learning.pair import Arena
from refgame.models.client import ChatClient, Connection
from refgame.models.connect import connect
from refgame.models.functions import Agent, FunctionClient
from refgame.models.pacing import Pace
from refgame.models.spending import History, Spending
from refgame.models.unplugged import UnpluggedClient
from refgame.protocols.registry import build_protocol
from refgame.runner.blocking import run_blocking
from refgame.runner.comparison import play_comparison
from refgame.runner.plan import Plan
from refgame.runner.probes.playing import Prober
from refgame.runner.signals import resumable
from refgame.store.folder import CALLS, LOST, RunFolder
from refgame.store.journal import Recording
from refgame.store.ledger import Ledger, read_lost
from refgame.store.writer import TranscriptWriter

Phases: TypeAlias = set[tuple[str, str]]
Opened: TypeAlias = Mapping[str, Connection | Agent]


def needed_models(config: RunConfig, due: Phases) -> dict[str, ModelConfig]:
    """By identity, those that the phases still due will call."""
    probes = [probe for probe in config.probes if (probe.arm, probe.phase) in due]
    asked_of_pairs = due - {(probe.arm, probe.phase) for probe in probes if probe.reader}
    playing = bool({arm for arm, _ in asked_of_pairs} & {protocol.name for protocol in config.protocols})
    models = [*config.players * playing, *(probe.reader for probe in probes if probe.reader)]
    return {model.identity: model for model in models}


@contextmanager
def connections(plan: Plan, due: Phases) -> Iterator[Opened]:
    """Opens each model once."""

    def agent(model: ModelConfig) -> Agent:
        found = next((one for one in plan.plugins if isinstance(one, Agent) and one.name == model.name), None)
        if found is None:
            raise InputError(f"The agent {model.name} is a Python function; give it again in resume(plugins=[...]).")
        return found

    with ExitStack() as stack:
        models = {} if plan.replay else needed_models(plan.config, due)
        yield {
            name: agent(m) if m.kind == "function" else stack.enter_context(connect(m)) for name, m in models.items()
        }


class _Table:
    """The clients and the open transcript of one event loop."""

    def __init__(
        self, stack: AsyncExitStack, folder: RunFolder, plan: Plan, opened: Opened, progress: Progress
    ) -> None:
        config, prompts = plan.config, Prompts(plan.config.templates)
        self._stack, self._plan, self._opened, self._progress = stack, plan, opened, progress
        self._clients: dict[str, Client] = {}
        self._pace = Pace(config.limits)
        transcript = stack.enter_context(closing(TranscriptWriter(folder)))
        stack.callback(progress.stop)
        earlier = (folder.calls(), read_lost(folder.path / LOST)) if config.limits.capped else ((), ())
        self.history = History(config, *earlier)
        ledger = stack.enter_context(closing(Ledger(folder.path / LOST)))
        self._desk = Desk(
            transcript.journal,
            prompts,
            config.game.repairs,
            Spending(config, self.history, ledger),
            lru_cache(256)(folder.shown_picture) if plan.task.pictured else None,
            stack.enter_context(closing(Recording(plan.replay.folder.path / CALLS))) if plan.replay else None,
            bool(plan.replay and plan.replay.config.refgame_version != VERSION),
        )
        stage = Stage(plan.task, config.game, prompts, self._in_role, config.answer_schema)
        self.arena = Arena(
            stage,
            Schedule(plan.task, config.game),
            transcript,
            progress,
            config.concurrency,
            config.refgame_version == VERSION,
        )

    def _in_role(self, role: str, agent: int) -> Caller:
        model = self._plan.config.model_of(role, agent)
        return self.caller(model, {str(name): text for name, text in model.system.items()}.get(role, ""))

    def caller(self, model: ModelConfig, system: str = "") -> Caller:
        if (name := model.identity) not in self._clients:
            self._clients[name] = self._client(model)
            self._stack.push_async_callback(self._clients[name].aclose)
        return Caller(self._clients[name], self._desk, system)

    def _client(self, model: ModelConfig) -> Client:
        source, concurrency, replay = self._opened.get(model.identity), self._plan.config.concurrency, self._plan.replay
        if source is None:
            return UnpluggedClient(model, replay.message_tokens if replay and model.kind == "local" else None)
        if isinstance(source, Agent):
            return FunctionClient(model, source, concurrency, self._pace)
        return ChatClient(model, source, concurrency, self._pace, self._progress)

    async def check(self, due: Phases) -> None:
        config, stage = self._plan.config, self.arena.stage
        seeing = {model.identity for model in (config.models if stage.unlabelled else [config.sender, *config.members])}
        for name, model in needed_models(config, due).items():
            if model.kind == "endpoint" and not self._plan.replay:
                await check_parameters(self.caller(model))
                if stage.task.pictured and name in seeing:
                    await check_vision(self.caller(model))


def play(folder: RunFolder, plan: Plan, due: Phases, opened: Opened, progress: Progress) -> None:
    """The models' exams, then the baselines, then the probes. The caller holds the folder's lock.

    An `EndpointError` comes out as itself only while nothing but the first checks has been paid for.
    """
    config, task, paid = plan.config, plan.task, False
    protocols = [build_protocol(protocol, task, config.game, plan.plugins) for protocol in config.protocols]

    async def at_table(work: Callable[[_Table], Awaitable[None]]) -> None:
        nonlocal paid
        async with AsyncExitStack() as stack:
            table = _Table(stack, folder, plan, opened, progress)
            await table.check(due)
            journal = table.arena.transcript.journal
            checks, lost = journal.new_calls, table.history.lost
            try:
                await work(table)
            finally:
                # Under a cap lost attempts count too, or the run would be thrown away and they forgotten.
                paid |= journal.new_calls > checks or (config.limits.capped and table.history.lost != lost)

    async def baselines_and_probes(table: _Table) -> None:
        await examine_baselines(config, task, folder, table.arena.transcript)
        if probes := [probe for probe in config.probes if (probe.arm, probe.phase) in due]:
            await Prober(config, protocols, folder, table.arena, table.caller).play(probes)

    exams = {(protocol.name, "exam") for protocol in config.protocols}
    with resumable(folder):
        try:
            if due & exams:
                run_blocking(lambda: at_table(lambda table: play_comparison(protocols, table.arena)))
            if due - exams:
                train_baselines(config, task, folder, progress)
                run_blocking(lambda: at_table(baselines_and_probes))
        except CapError as error:
            raise RunStoppedError(str(error), folder.path, at_cap=True) from None
        except EndpointError as error:
            if paid:
                raise RunStoppedError(str(error), folder.path) from error.__cause__
            raise
