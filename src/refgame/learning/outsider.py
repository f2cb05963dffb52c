"""A reader who took no part in the game."""

from collections.abc import Sequence

from refgame.agents.caller import Caller
from refgame.agents.llm import Knowledge, LlmReceiver
from refgame.agents.roles import Sent
from refgame.core.codebook import Example
from refgame.core.trials import Failure, Trial
from refgame.formats.rendering import render_sentence
from refgame.learning.pair import Arena

_FORM_EXAMPLES = 2


def fresh_reader(
    arena: Arena, pair: int, caller: Caller, briefing: str | None = None, examples: Sequence[Example] = ()
) -> LlmReceiver:
    stage = arena.stage
    if briefing is None:
        briefing = stage.prompts.render("outsider", fields=stage.described_fields, picking=stage.picking)
    # With no example at all, a small model fails at the form of a rebuilt item, which says nothing of its reading.
    draws = [] if stage.picking else arena.schedule.examples(pair, stage.game.examples + _FORM_EXAMPLES)
    form = [Example(item=draw.target, message=render_sentence(draw.target)) for draw in draws[-_FORM_EXAMPLES:]]
    return LlmReceiver(stage, Knowledge(briefing, [*form, *examples]), caller)


def resent(trial: Trial) -> Sent:
    """A trial's message, for another reader. Where the sender failed, every reader fails alike."""
    if trial.message is not None:
        return Sent(trial.message, trial.raw_message, trial.message_tokens)
    failure: Failure = "invalid_message" if trial.outcome in ("correct", "wrong") else trial.outcome
    return Sent(None, trial.raw_message, failure=failure, problem=trial.problem)
