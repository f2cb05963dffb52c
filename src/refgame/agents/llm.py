"""A model as a sender or a receiver.

Each request is a fixed part (instructions, then worked examples) and one last turn, so that prompt caches hit.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from refgame.agents.answers import read_answer
from refgame.agents.caller import Caller
from refgame.agents.roles import Answered, Sent
from refgame.protocols.base import Protocol
from refgame.protocols.json_protocol import strict_object
from refgame.protocols.templates import Prompts, instructions
from refgame.records.calls import CallKey, Reply, Request, Turn
from refgame.records.codebook import Codebook, Example
from refgame.records.config import GameSettings
from refgame.records.exact_json import minified
from refgame.records.items import Item, Task
from refgame.records.rendering import render_item
from refgame.records.trials import TokenCount, TrialKey

_ROUGH_TOKEN = re.compile(r"\w+|[^\w\s]+|\s*\n\s*")


@dataclass(frozen=True)
class Stage:
    """What all agents of a run have in common."""

    task: Task
    game: GameSettings
    prompts: Prompts
    sender: Callable[[], Caller]
    receiver: Callable[[], Caller]
    """Made on first use, since probes by a fresh reader need neither model."""

    @cached_property
    def described_fields(self) -> str:
        return self.prompts.render("fields", fields=self.task.fields)

    @cached_property
    def reply_tokens(self) -> int:
        """Room for the longest item even at a token a byte, in any protocol, so that only rambling is cut short."""
        longest = max(len(render_item(item).encode()) for item in (*self.task.practice, *self.task.heldout))
        return max(longest + 8 * len(self.task.fields), self.game.budget) + 32


def conversation(system: str, examples: Iterable[tuple[str, str]] = ()) -> list[Turn]:
    turns = [Turn(role="system", content=system)]
    for question, reply in examples:
        turns += [Turn(role="user", content=question), Turn(role="assistant", content=reply)]
    return turns


class LlmSender:
    def __init__(self, stage: Stage, protocol: Protocol, codebook: Codebook, examples: Sequence[Example]) -> None:
        self._stage = stage
        self._protocol = protocol
        self._turn: Callable[..., str] = partial(stage.prompts.render, "sender_turn")
        system = stage.prompts.render(
            "sender", instructions=instructions(protocol, codebook), picking=stage.game.answer == "pick"
        )
        self._fixed = conversation(system, ((self._turn(target=e.item, distractors=()), e.message) for e in examples))

    async def send(self, key: TrialKey, target: Item, distractors: Sequence[Item]) -> Sent:
        turns = [*self._fixed, Turn(role="user", content=self._turn(target=target, distractors=distractors))]
        request = Request(turns, self._stage.reply_tokens, self._protocol.schema)
        asked = await self._stage.sender().ask(CallKey(*key, "sender"), request, self._protocol.accept)
        if asked.value is None:
            failure = "invalid_message" if asked.failure == "unreadable" else asked.failure
            return Sent(None, asked.reply.text, None, asked.repairs, failure, asked.problem)
        tokenize = self._stage.sender().client.tokenize
        tokens = (
            TokenCount(value=await tokenize(asked.value), source="tokenizer")
            if tokenize
            else tokens_from_usage(asked.value, asked.reply)
        )
        return Sent(asked.value, asked.reply.text, tokens, asked.repairs)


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
    def __init__(self, stage: Stage, briefing: str, examples: Sequence[Example], caller: Caller | None = None) -> None:
        """`briefing` is all that it is told of the protocol. `caller` is for a reader other than the receiver."""
        self._caller = caller or stage.receiver()
        self._stage = stage
        self._turn: Callable[..., str] = partial(stage.prompts.render, "receiver_turn")
        picking = stage.game.answer == "pick"
        self._constrained = picking and self._caller.client.model.constrain_picks
        system = stage.prompts.render(
            "receiver",
            instructions=briefing,
            fields=stage.task.fields,
            picking=picking,
            wrapped=self._constrained,
        )
        # Examples show no candidates: they teach reading just as well, in a quarter of the tokens.
        worked = ((self._turn(message=e.message, candidates=()), self._written(e.item)) for e in examples)
        self._fixed = conversation(system, worked)

    def _written(self, item: Item) -> str:
        return minified({"item": render_item(item)}) if self._constrained else render_item(item)

    async def answer(self, key: TrialKey, message: str, candidates: Sequence[Item]) -> Answered:
        turns = [*self._fixed, Turn(role="user", content=self._turn(message=message, candidates=candidates))]
        schema = None
        if self._constrained:
            schema = strict_object({"item": {"type": "string", "enum": list(map(render_item, candidates))}})
        read = partial(read_answer, fields=self._stage.task.fields, candidates=candidates)
        request = Request(turns, self._stage.reply_tokens, schema)
        asked = await self._caller.ask(CallKey(*key, "receiver"), request, read)
        failure = "invalid_answer" if asked.failure == "unreadable" else asked.failure
        return Answered(asked.value, asked.repairs, failure, asked.problem)
