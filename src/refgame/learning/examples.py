"""Worked examples: on the same practice items in every arm, and as many."""

from collections.abc import Sequence
from contextlib import suppress

from refgame.agents.llm import Knowledge, LlmSender
from refgame.core.codebook import Codebook, CodebookVersion, Example
from refgame.core.errors import UnreadableError
from refgame.core.trials import Draw, TrialKey
from refgame.formats.marks import MARK
from refgame.learning.concurrency import together
from refgame.learning.pair import Arena, Pair
from refgame.protocols.base import Protocol
from refgame.protocols.templates import instructions


def briefed_pair(arena: Arena, protocol: Protocol, number: int, version: CodebookVersion | None) -> Pair:
    """A pair that shares its instructions and examples. With no `version`, the protocol writes the examples."""
    if version:
        known = Knowledge(
            instructions(protocol, version.codebook, arena.stage.prompts), version.examples, version.codebook
        )
    else:
        known = Knowledge(
            instructions(protocol, Codebook(), arena.stage.prompts), _by_rule(arena, protocol, number) or ()
        )
    agents = [known] * arena.stage.game.population  # the same models take the same turns in every arm
    return Pair(arena, protocol, number, agents, agents, version.version if version else None)


def _by_rule(arena: Arena, protocol: Protocol, pair: int) -> list[Example] | None:
    draws = arena.schedule.examples(pair, arena.stage.game.examples)
    examples = [Example(item=d.target, message=text, cue=d.cue) for d in draws if (text := protocol.write(d.target))]
    return examples if len(examples) == len(draws) else None


async def designed_pair(arena: Arena, protocol: Protocol, number: int) -> Pair:
    config, task = protocol.config, arena.stage.task
    if recorded := arena.transcript.codebook(config.name, number, 1):
        return briefed_pair(arena, protocol, number, recorded)
    if not (config.codebook or config.examples) and _by_rule(arena, protocol, number) is not None:
        return briefed_pair(arena, protocol, number, None)
    # A protocol may bring examples from another split, and none may show an item of this exam.
    exam = {*(cue.seen for cue in task.cues[len(task.practice) :]), *(frozenset(i.items()) for i in task.heldout)}
    given = [e for e in config.examples if (e.cue or frozenset(e.item.items())) not in exam]
    known = {cue.seen for cue in task.cues}
    given = [e for e in given if e.cue in known or not (e.cue and MARK.fullmatch(e.cue))]  # the run must hold a picture
    given = [e for e in given if bool(e.cue) == bool(task.input or task.pictured)][: arena.stage.game.examples]
    codebook = config.codebook or Codebook()
    examples = await written_examples(arena, protocol, (number, 1), codebook, given=given)
    version = CodebookVersion(
        arm=config.name, pair=number, version=1, status="given", codebook=codebook, examples=examples
    )
    arena.transcript.add_codebook(version)
    return briefed_pair(arena, protocol, number, version)


async def written_examples(
    arena: Arena,
    protocol: Protocol,
    whose: tuple[int, int],
    codebook: Codebook,
    *,
    given: Sequence[Example] = (),
    still_valid: Sequence[Example] = (),
) -> tuple[Example, ...]:
    """For a pair and a version: by rule where there is one, else by the sender, with stand-ins for any that fail."""
    (pair, version), wanted = whose, arena.stage.game.examples
    shown = [(example.item, example.cue) for example in given]
    draws = [draw for draw in arena.schedule.examples(pair, 2 * wanted) if (draw.target, draw.cue) not in shown]
    known = Knowledge(instructions(protocol, codebook, arena.stage.prompts), given, codebook)

    async def write(index: int) -> Example | None:
        draw: Draw = draws[index]
        message = None
        if (by_rule := protocol.write(draw.target) or codebook.assemble(draw.target)) is not None:
            with suppress(UnreadableError):
                message = protocol.accept(by_rule)
        elif not (
            message := next((e.message for e in still_valid if (e.item, e.cue) == (draw.target, draw.cue)), None)
        ):
            key = TrialKey(protocol.config.name, pair, "examples", version, index)
            message = (await LlmSender(arena.stage, protocol, known).send(key, draw)).message
        return Example(item=draw.target, message=message, cue=draw.cue) if message else None

    examples, tried = list(given), 0
    while batch := range(tried, min(tried + wanted - len(examples), len(draws))):
        examples += filter(None, await together(map(write, batch)))
        tried = batch.stop
    return tuple(examples)
