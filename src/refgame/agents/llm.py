"""A model as a sender or a receiver.

Each request is a fixed part (instructions, then worked examples) and one last turn, so that prompt caches hit.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from refgame.agents.answers import read_answer, read_number, unwrapped_member
from refgame.agents.asking import ask
from refgame.agents.caller import Caller
from refgame.agents.roles import Answered, Sent
from refgame.protocols.base import Protocol
from refgame.protocols.templates import Prompts
from refgame.records.calls import CallKey, Reply, Request, Turn
from refgame.records.codebook import Example
from refgame.records.config import GameSettings
from refgame.records.errors import UnreadableError
from refgame.records.exact_json import minified
from refgame.records.items import Item, Task
from refgame.records.rendering import render_item
from refgame.records.strict import is_strict, strict_object
from refgame.records.trials import Draw, TokenCount, TrialKey

_ROUGH_TOKEN = re.compile(r"\w+|[^\w\s]+|\s*\n\s*")


@dataclass(frozen=True)
class Stage:
    """What all agents of a run have in common."""

    task: Task
    game: GameSettings
    prompts: Prompts
    caller: Callable[[str, int], Caller]
    """For a role and an agent's number. Made on first use, since probes by a fresh reader need neither model."""

    @property
    def picking(self) -> bool:
        return self.game.answer == "pick"

    @property
    def unlabelled(self) -> bool:
        """Whether pictures are picked among pictures, so that no label need ever be shown."""
        return self.task.pictured and self.picking

    @cached_property
    def listed_fields(self) -> str:
        return self.prompts.render("fields", fields=self.task.fields)

    @property
    def described_fields(self) -> str:
        """What is told to those who invent or guess a code."""
        return "Each item is a picture." if self.unlabelled else self.listed_fields

    @cached_property
    def reply_tokens(self) -> int:
        """Room for the longest item even at a token a byte, in any protocol, so that only rambling is cut short."""
        items = (*self.task.practice, *self.task.heldout, *(one for cue in self.task.cues for one in cue.distractors))
        longest = max(len(render_item(item).encode()) for item in items)
        return max(longest + 8 * len(self.task.fields), self.game.budget * (3 if self.game.alphabet else 1)) + 32


def conversation(system: str, examples: Iterable[tuple[str, str]] = ()) -> list[Turn]:
    turns = [Turn(role="system", content=system)]
    for question, reply in examples:
        turns += [Turn(role="user", content=question), Turn(role="assistant", content=reply)]
    return turns


class Knowledge(NamedTuple):
    """All that an agent is told of the protocol."""

    briefing: str
    examples: Sequence[Example] = ()


class LlmSender:
    def __init__(self, stage: Stage, protocol: Protocol, known: Knowledge, agent: int = 0) -> None:
        self._stage = stage
        self._protocol = protocol
        self._caller = stage.caller("sender", agent)
        self._turn: Callable[..., str] = partial(stage.prompts.render, "sender_turn")
        # With no codebook to go by, a small model keeps to the channel only if decoding holds it there.
        private = protocol.learned and stage.game.memory == "private"
        self._wrapped = private and self._caller.client.model.constrain_picks
        self._schema = _channel_schema(stage.game) if self._wrapped else protocol.schema
        self._loose = bool(self._schema) and not is_strict(self._schema or {})
        task = stage.task
        system = stage.prompts.render(
            "sender",
            instructions=known.briefing,
            picking=stage.picking,
            cued=task.pictured or bool(task.input),
            pictured=task.pictured,
            fields=stage.described_fields if protocol.learned or protocol.config.origin else stage.listed_fields,
            wrapped=self._wrapped,
        )
        shown = (
            (
                self._turn(target=e.cue or e.item, distractors=()),
                minified({"message": e.message}) if self._wrapped else e.message,
            )
            for e in known.examples
        )
        self._fixed = conversation(system, shown)

    def _accept(self, text: str) -> str:
        if self._wrapped:
            text = unwrapped_member(text, "message").strip()
        if not text:
            raise UnreadableError("The message is empty.")
        return self._protocol.accept(text)

    def _request(self, draw: Draw) -> Request:
        turns = [
            *self._fixed,
            Turn(role="user", content=self._turn(target=draw.seen, distractors=draw.shown_distractors)),
        ]
        return Request(turns, self._stage.reply_tokens, self._schema, loose=self._loose)

    def check_recorded(self, key: TrialKey, draw: Draw) -> None:
        self._caller.check_recorded(CallKey(*key, "sender"), self._request(draw))

    async def send(self, key: TrialKey, draw: Draw) -> Sent:
        asked = await ask(self._caller, CallKey(*key, "sender"), self._request(draw), self._accept)
        if asked.value is None:
            failure = "invalid_message" if asked.failure == "unreadable" else asked.failure
            return Sent(None, asked.reply.text, None, asked.repairs, failure, asked.problem)
        tokenize = self._caller.client.tokenize
        tokens = (
            TokenCount(value=await tokenize(asked.value), source="tokenizer")
            if tokenize
            else tokens_from_usage(asked.value, asked.reply)
        )
        return Sent(asked.value, asked.reply.text, tokens, asked.repairs)


def _channel_schema(game: GameSettings) -> dict[str, Any]:
    symbols = f"[{re.escape(game.alphabet)}]" if game.alphabet else "[ !#-Z^-~]"
    return strict_object({"message": {"type": "string", "pattern": f"^{symbols}{{1,{game.budget}}}$"}})


def tokens_from_usage(message: str, reply: Reply) -> TokenCount | None:
    """The message's own tokens: without reasoning, and without what minifying or unwrapping took away."""
    output, reasoning = reply.usage.output_tokens, reply.usage.reasoning_tokens
    if output is None:
        return None
    rough = len(_ROUGH_TOKEN.findall(message))
    if reply.reasoned and not reasoning:
        return TokenCount(value=rough, source="estimate")
    visible = max(output - (reasoning or 0), 1)
    if message == reply.text:
        return TokenCount(value=visible, source="usage")
    return TokenCount(value=max(round(visible * rough / len(_ROUGH_TOKEN.findall(reply.text))), 1), source="estimate")


class LlmReceiver:
    def __init__(self, stage: Stage, known: Knowledge, caller: Caller) -> None:
        self._caller = caller
        self._stage = stage
        self._turn: Callable[..., str] = partial(stage.prompts.render, "receiver_turn")
        self._constrained = stage.picking and not stage.unlabelled and caller.client.model.constrain_picks
        if stage.unlabelled:
            system = stage.prompts.render("receiver_pictures", instructions=known.briefing)
            shown = stage.prompts.render("picture_examples", examples=known.examples)
            self._fixed = conversation(system, [(shown, "Noted.")] * bool(known.examples))
            return
        system = stage.prompts.render(
            "receiver",
            instructions=known.briefing,
            fields=stage.task.fields,
            picking=stage.picking,
            wrapped=self._constrained,
        )
        # Examples show no candidates: they teach reading just as well, in a quarter of the tokens.
        worked = ((self._turn(message=e.message, candidates=()), self._written(e.item)) for e in known.examples)
        self._fixed = conversation(system, worked)

    def _written(self, item: Item) -> str:
        return minified({"item": render_item(item)}) if self._constrained else render_item(item)

    async def answer(
        self, key: TrialKey, message: str, candidates: Sequence[Item], pictures: Sequence[str]
    ) -> Answered:
        turns = [
            *self._fixed,
            Turn(role="user", content=self._turn(message=message, candidates=pictures or candidates)),
        ]
        schema = None
        if self._constrained:
            schema = strict_object({"item": {"type": "string", "enum": list(map(render_item, candidates))}})
        read = read_number if pictures else partial(read_answer, fields=self._stage.task.fields)
        request = Request(turns, self._stage.reply_tokens, schema)
        asked = await ask(self._caller, CallKey(*key, "receiver"), request, partial(read, candidates=candidates))
        failure = "invalid_answer" if asked.failure == "unreadable" else asked.failure
        return Answered(asked.value, asked.repairs, failure, asked.problem)
