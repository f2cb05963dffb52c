"""All arms and pairs of a comparison, at once."""

from collections.abc import Sequence

from refgame.core.settings import GameSettings
from refgame.learning.concurrency import together
from refgame.learning.examples import designed_pair
from refgame.learning.generations import learn
from refgame.learning.pair import Arena
from refgame.protocols.base import Protocol


async def play_comparison(protocols: Sequence[Protocol], arena: Arena) -> None:
    """Plays from the very start. Calls that the journal holds are answered from it, which is all that resume is."""
    game = arena.stage.game
    arena.progress.start(game.pairs * sum(game.trials + p.learned * _trials_before_exam(game) for p in protocols))
    await together(_play(arena, protocol, pair) for pair in range(game.pairs) for protocol in protocols)


def _trials_before_exam(game: GameSettings) -> int:
    practice = game.rounds * game.round_trials
    generations = game.generations * (practice * game.population + 2 * game.side_trials * (game.generations > 1))
    return generations + (2 * practice + game.population**2 * game.side_trials) * (game.population > 1)


async def _play(arena: Arena, protocol: Protocol, number: int) -> None:
    pair = await (learn if protocol.learned else designed_pair)(arena, protocol, number)
    await pair.sit_exam()
