"""All arms and pairs of a comparison, at once."""

from collections.abc import Mapping

from refgame.agents.caller import Caller
from refgame.agents.llm import Stage
from refgame.games.concurrency import together
from refgame.games.learning import learn
from refgame.games.pair import Arena, Pair
from refgame.models.client import ChatClient
from refgame.protocols.base import Protocol
from refgame.protocols.registry import build_protocol
from refgame.protocols.templates import Prompts
from refgame.records.codebook import Codebook, Example
from refgame.records.config import RunConfig
from refgame.records.items import Task
from refgame.records.progress import Progress
from refgame.tasks.schedule import Schedule
from refgame.transcript.writer import TranscriptWriter


async def play_comparison(
    config: RunConfig, task: Task, clients: Mapping[str, ChatClient], transcript: TranscriptWriter, progress: Progress
) -> None:
    """Plays from the very start. Calls that the journal holds are answered from it, which is all that resume is."""
    game = config.game
    prompts = Prompts(config.templates)
    callers = {role: Caller(client, transcript.journal, prompts, game.repairs) for role, client in clients.items()}
    stage = Stage(task, game, prompts, callers["sender"], callers["receiver"])
    arena = Arena(stage, Schedule(task, game), transcript, progress, config.concurrency)
    protocols = [build_protocol(protocol, task, game.budget) for protocol in config.protocols]

    # A step is a message sent, a message answered, or a codebook written.
    learning_steps = max(game.rounds, 1) + 2 * game.rounds * game.round_trials
    progress.start(game.pairs * sum(2 * game.trials + protocol.learned * learning_steps for protocol in protocols))
    await together(_play(arena, protocol, pair) for pair in range(game.pairs) for protocol in protocols)


async def _play(arena: Arena, protocol: Protocol, number: int) -> None:
    if protocol.learned:
        pair = await learn(arena, protocol, number)
    else:
        items = arena.schedule.example_items(number, arena.stage.game.examples)
        examples = [Example(item=item, message=protocol.write(item) or "") for item in items]
        pair = Pair(arena, protocol, number, Codebook(), examples)
    await pair.sit_exam()
