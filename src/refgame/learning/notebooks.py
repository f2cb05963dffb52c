"""Agents with private memories play rounds, and each rewrites its own notebook after every one."""

from collections.abc import Sequence

from refgame.core.codebook import Example, Notebook
from refgame.core.trials import Trial
from refgame.learning.concurrency import together
from refgame.learning.notes import knowledge, rewritten
from refgame.learning.pair import Arena, Pair
from refgame.protocols.base import Protocol

ROLES = ("sender", "receiver")


def noted_pair(arena: Arena, protocol: Protocol, notebooks: Sequence[Notebook]) -> Pair:
    in_order = sorted(notebooks, key=lambda notebook: notebook.agent)
    known = ([knowledge(arena.stage, protocol, one) for one in in_order if one.role == role] for role in ROLES)
    return Pair(arena, protocol, notebooks[0].pair, next(known), next(known))


async def _after(
    arena: Arena, notebooks: Sequence[Notebook], round_number: int, trials: Sequence[Trial]
) -> list[Notebook]:
    async def rewrite(notebook: Notebook) -> Notebook:
        own = [trial for trial in trials if (trial.agents or (0, 0))[ROLES.index(notebook.role)] == notebook.agent]
        due = notebook.model_copy(update={"round": round_number, "lesson": () if round_number else notebook.lesson})
        if recorded := arena.transcript.notebook(due.key):
            return recorded
        arena.transcript.add_notebook(written := await rewritten(arena.stage, due, own))
        return written

    return await together(map(rewrite, notebooks))


async def _fresh(
    arena: Arena, whose: tuple[str, int, int], agents: range, lessons: Sequence[Sequence[Example]]
) -> list[Notebook]:
    arm, pair, generation = whose
    blank = [
        Notebook(arm=arm, pair=pair, generation=generation, round=0, role=role, agent=agent, lesson=tuple(lesson))
        for agent, lesson in zip(agents, lessons or [()] * len(agents), strict=True)
        for role in ("sender", "receiver")
    ]
    return await _after(arena, blank, 0, [])


async def learn_privately(
    arena: Arena, protocol: Protocol, number: int, generation: int, lessons: Sequence[Sequence[Example]]
) -> Pair:
    game, whose = arena.stage.game, (protocol.config.name, number, generation)
    notebooks = await _fresh(arena, whose, range(game.population), lessons)
    for round_number in range(1, game.rounds + 1):
        trials = await noted_pair(arena, protocol, notebooks).practise((generation - 1) * game.rounds + round_number)
        notebooks = await _after(arena, notebooks, round_number, trials)
    if game.population > 1 and generation == game.generations:
        await _welcome_newcomers(arena, protocol, notebooks)
    return noted_pair(arena, protocol, notebooks)


async def _welcome_newcomers(arena: Arena, protocol: Protocol, veterans: Sequence[Notebook]) -> None:
    """A fresh sender and a fresh receiver practise with veterans, who no longer change."""
    game, (arm, number, generation, *_) = arena.stage.game, veterans[0].key
    new, count = game.population, game.round_trials
    newcomers = await _fresh(arena, (arm, number, generation), range(new, new + 1), ())
    for round_number in range(1, game.rounds + 1):
        pair = noted_pair(arena, protocol, [*veterans, *newcomers])
        veteran = arena.schedule.partners(number, "newcomer", round_number)[0]
        trials = await together(
            pair.play(
                ("newcomer", round_number, turn * count + trial),
                arena.schedule.practice(number, generation * game.rounds + round_number, trial),
                agents,
            )
            for turn, agents in enumerate([(new, veteran), (veteran, new)])
            for trial in range(count)
        )
        if round_number < game.rounds:
            newcomers = await _after(arena, newcomers, round_number, trials)
