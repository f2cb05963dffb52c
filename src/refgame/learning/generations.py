"""Generation after generation of fresh agents, and what is measured of each and of a population."""

from collections.abc import Sequence

from refgame.core.codebook import Example
from refgame.core.trials import Draw, TrialKey
from refgame.learning.codebooks import first_version, learn_together
from refgame.learning.concurrency import together
from refgame.learning.notebooks import learn_privately
from refgame.learning.outsider import fresh_reader, resent
from refgame.learning.pair import Arena, Pair
from refgame.protocols.base import Protocol


async def learn(arena: Arena, protocol: Protocol, number: int) -> Pair:
    """The last generation, as it sits the exam."""
    game = arena.stage.game
    one_generation = learn_privately if game.memory == "private" else learn_together
    pair = await one_generation(arena, protocol, number, 1, ())
    for generation in range(2, game.generations + 1):
        await _measure(pair, generation - 1)
        pair = await one_generation(arena, protocol, number, generation, await _lessons(pair, generation))
    if game.generations > 1:
        await _measure(pair, game.generations)
    if game.population > 1:
        await _cross_play(pair)
    return pair


async def _lessons(last: Pair, generation: int) -> list[list[Example]]:
    """What passes the bottleneck: a few practice items, each with the last generation's message."""

    async def heard(teacher: int, draw: Draw, place: int) -> Example | None:
        sent = await last.sender(teacher).send(TrialKey(last.arm, last.number, "lesson", generation, place), draw)
        return Example(item=draw.target, message=sent.message, cue=draw.cue) if sent.message else None

    lessons = []
    for pupil, (teacher, draws) in enumerate(last.arena.schedule.lessons(last.number, generation)):
        if (recorded := _recorded_lesson(last, generation, pupil)) is not None:
            lessons.append(list(recorded))
            continue
        said = await together(heard(teacher, draw, pupil * len(draws) + n) for n, draw in enumerate(draws))
        lessons.append([example for example in said if example])
    return lessons


def _recorded_lesson(last: Pair, generation: int, pupil: int) -> Sequence[Example] | None:
    transcript, rounds = last.arena.transcript, last.arena.stage.game.rounds
    first = transcript.notebook((last.arm, last.number, generation, 0, "sender", pupil)) or transcript.codebook(
        last.arm, last.number, first_version(generation, rounds)
    )
    return first.lesson if first else None


async def _measure(pair: Pair, generation: int) -> None:
    """A short exam, which an outsider then reads. Nothing of it reaches any agent."""
    arena = pair.arena
    trials = await together(pair.examine(n, "generation", generation) for n in range(arena.stage.game.side_trials))
    outsider = fresh_reader(arena, pair.number, arena.stage.caller("outsider", 0))
    await together(
        arena.deliver(
            trial.key._replace(phase="generation-outsider"),
            arena.schedule.exam(trial.trial),
            resent(trial),
            outsider,
            agents=trial.agents and (trial.agents[0], None),
        )
        for trial in trials
    )


async def _cross_play(pair: Pair) -> None:
    """Each sender writes once for each trial, and every receiver reads that."""
    size, count = pair.arena.stage.game.population, pair.arena.stage.game.side_trials

    async def play(sender: int, trial: int) -> None:
        draw = pair.arena.schedule.exam(trial)
        keys = [
            TrialKey(pair.arm, pair.number, "cross-play", 0, (sender * size + r) * count + trial) for r in range(size)
        ]
        read = next(filter(None, map(pair.arena.transcript.trial, keys)), None)
        sent = resent(read) if read else await pair.sender(sender).send(keys[0], draw)
        await together(pair.deliver(key, draw, sent, (sender, receiver)) for receiver, key in enumerate(keys))

    for sender in range(size):
        await together(play(sender, trial) for trial in range(count))
