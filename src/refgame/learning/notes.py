"""An agent with a private memory. All that it learns from is its own trials, and a fresh generation's lesson."""

from collections.abc import Sequence

from refgame.agents.llm import Knowledge, Stage, conversation
from refgame.agents.markup import unfenced
from refgame.core.calls import CallKey, Request, Turn
from refgame.core.codebook import Codebook, Example, Notebook
from refgame.core.seeds import derived_seed
from refgame.core.trials import Trial
from refgame.protocols.base import Protocol
from refgame.protocols.templates import instructions

_CHARACTERS_PER_TOKEN = 2


def lesson_text(stage: Stage, lesson: Sequence[Example]) -> str:
    return stage.prompts.render("lesson", lesson=lesson, pictured=stage.unlabelled) if lesson else ""


def knowledge(stage: Stage, protocol: Protocol, notebook: Notebook) -> Knowledge:
    told = instructions(protocol, Codebook(), stage.prompts).strip()
    briefing = stage.prompts.render("notebook", instructions=told, alphabet=stage.game.alphabet, text=notebook.text)
    return Knowledge(briefing.strip(), notebook.examples)


async def rewritten(stage: Stage, notebook: Notebook, trials: Sequence[Trial]) -> Notebook:
    """The notebook for `notebook.round`, after the agent's own `trials` in it."""
    game, sender = stage.game, notebook.role == "sender"
    heard = [trial for trial in trials if sender or trial.message is not None]
    # A sender remembers what worked. A receiver is told the target, so each trial teaches it.
    learned = [
        Example(item=t.target, message=t.message, cue=t.cue)
        for t in heard
        if t.message and (t.outcome == "correct" or not sender)
    ]
    remembered = (*notebook.examples, *notebook.lesson, *learned)
    changes: dict[str, object] = {"examples": remembered[max(len(remembered) - game.examples, 0) :]}
    if heard or notebook.lesson or sender:
        system = stage.prompts.render(
            "notebook_writing",
            role=notebook.role,
            budget=game.budget,
            picking=stage.picking,
            alphabet=game.alphabet,
            fields=stage.described_fields,
            room=game.notebook,
        )
        question = stage.prompts.render(
            "notebook_turn",
            text=notebook.text,
            role=notebook.role,
            budget=game.budget,
            lesson=lesson_text(stage, notebook.lesson),
            trials=heard,
            pictured=stage.unlabelled,
        )
        phase = "newcomer-notebook" if notebook.agent == game.population else "notebook"
        step = (notebook.generation - 1) * (game.rounds + 1) + notebook.round
        key = CallKey(notebook.arm, notebook.pair, phase, step, notebook.agent, notebook.role)
        turns = [*conversation(system), Turn(role="user", content=question)]
        request = Request(
            turns, game.notebook // _CHARACTERS_PER_TOKEN, sampling_seed=derived_seed(game.seed, *key[1:])
        )
        reply = await stage.caller(notebook.role, notebook.agent).call(key, request)
        if reply.status != "refused" and (text := unfenced(stage.markup.visible(reply).text)):
            changes["text"] = text[: game.notebook]
    return notebook.model_copy(update=changes)
