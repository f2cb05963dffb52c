"""All arms and pairs of a comparison, at once."""

from refgame.games.concurrency import together
from refgame.games.learning import learn
from refgame.games.pair import Arena, Pair
from refgame.protocols.base import Protocol
from refgame.protocols.registry import build_protocol
from refgame.records.codebook import Codebook
from refgame.records.config import RunConfig


async def play_comparison(config: RunConfig, arena: Arena) -> None:
    """Plays from the very start. Calls that the journal holds are answered from it, which is all that resume is."""
    game = config.game
    protocols = [build_protocol(protocol, arena.stage.task, game.budget) for protocol in config.protocols]
    # A step is a message sent, a message answered, or a codebook written.
    learning_steps = max(game.rounds, 1) + 2 * game.rounds * game.round_trials
    arena.progress.start(game.pairs * sum(2 * game.trials + p.learned * learning_steps for p in protocols))
    await together(_play(arena, protocol, pair) for pair in range(game.pairs) for protocol in protocols)


async def _play(arena: Arena, protocol: Protocol, number: int) -> None:
    if protocol.learned:
        pair = await learn(arena, protocol, number)
    else:
        pair = Pair(arena, protocol, number, Codebook(), arena.designed_examples(protocol, number))
    await pair.sit_exam()
