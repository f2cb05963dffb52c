"""A model as a sender or a receiver.

Each request is a fixed part (instructions, then worked examples) and one last turn, so that prompt caches hit.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from refgame.agents.answers import AnswerReader, read_number, wrapped_text
from refgame.agents.asking import ask
from refgame.agents.caller import Caller
from refgame.agents.markup import Markup
from refgame.agents.roles import Answered, Sent
from refgame.core.calls import CallKey, Reply, Request, Turn
from refgame.core.codebook import Codebook, Example
from refgame.core.errors import UnreadableError
from refgame.core.payloads import Item, Task
from refgame.core.settings import GameSettings
from refgame.core.trials import Draw, TokenCount, TrialKey, is_measurement
from refgame.formats.exact_json import minified
from refgame.formats.prompts import FormError, Prompts
from refgame.formats.rendering import render_item
from refgame.formats.strict import is_strict, strict_object
from refgame.protocols.base import Protocol

_ROUGH_TOKEN = re.compile(r"\w+|[^\w\s]+|\s*\n\s*")


@dataclass(frozen=True)
class Stage:
    """What all agents of a run have in common."""

    task: Task
    game: GameSettings
    prompts: Prompts
    caller: Callable[[str, int], Caller]
    """For a role and an agent's number. Made on first use, since probes by a fresh reader need neither model."""
    answer_schema: bool = True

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
        return self.prompts.render("turn.pictured_fields") if self.unlabelled else self.listed_fields

    @cached_property
    def markup(self) -> Markup:
        values = {value for item in self.task.all_items for value in item.values()}
        return Markup([*values, *self.task.field_names, *(self.game.alphabet or "")])

    @cached_property
    def answers(self) -> AnswerReader:
        return AnswerReader(self.task)

    @cached_property
    def reply_tokens(self) -> int:
        """Room for the longest item even at a token a byte, in any protocol, so that only rambling is cut short."""
        longest = max(len(render_item(item).encode()) for item in self.task.all_items)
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
    codebook: Codebook | None = None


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
        codes = [code.code for code in known.codebook.codes] if known.codebook else []
        self._markup = stage.markup.beside([*codes, *filter(None, [protocol.config.template])])

    def _accept(self, text: str) -> str:
        if self._wrapped:
            if (message := wrapped_text(text, "message")) is None:
                raise FormError("unwrapped_message")
            return self._checked(message.strip())
        readings = self._markup.readings(text)
        if len(readings) == 1 and len(paragraphs := self._markup.paragraphs(readings[0])) > 1:
            valid = list(self._valid(paragraphs))
            if len(valid) == 1:  # the others are remarks
                return valid[0]
        return next(self._valid(readings), None) or self._checked(readings[0])

    def _valid(self, texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            with suppress(UnreadableError):
                yield self._checked(text)

    def _checked(self, text: str) -> str:
        if not text:
            raise FormError("empty_message")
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
        asked = await ask(self._caller, CallKey(*key, "sender"), self._request(draw), self._markup, self._accept)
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
        model = caller.client.model
        self._constrained = stage.picking and not stage.unlabelled and model.constrain_picks
        self._wrapped = self._constrained or (stage.answer_schema and model.structured_output)
        if stage.unlabelled:
            system = stage.prompts.render("receiver_pictures", instructions=known.briefing, wrapped=self._wrapped)
            shown = stage.prompts.render("picture_examples", examples=known.examples)
            self._fixed = conversation(system, [(shown, stage.prompts.render("turn.noted"))] if known.examples else [])
            return
        system = stage.prompts.render(
            "receiver",
            instructions=known.briefing,
            fields=stage.task.fields,
            picking=stage.picking,
            wrapped=self._wrapped,
        )
        # Examples show no candidates: they teach reading just as well, in a quarter of the tokens.
        worked = ((self._turn(message=e.message, candidates=()), self._written(e.item)) for e in known.examples)
        self._fixed = conversation(system, worked)

    def _written(self, item: Item) -> str:
        return minified({"item": render_item(item)}) if self._wrapped else render_item(item)

    async def answer(
        self, key: TrialKey, message: str, candidates: Sequence[Item], pictures: Sequence[str]
    ) -> Answered:
        stage = self._stage
        question = Turn(role="user", content=self._turn(message=message, candidates=pictures or candidates))
        # The item stays in the neutral form inside the schema. As JSON of its own, the `json` arm would only copy.
        choices = {"enum": list(map(render_item, candidates))} if self._constrained else {}
        schema = strict_object({"item": {"type": "string", **choices}}) if self._wrapped else None

        def read(text: str) -> Item | None:
            if is_measurement(key.phase) and stage.answers.declines(text):
                return None
            return read_number(text, candidates) if pictures else stage.answers.read(text, message, candidates)

        request = Request([*self._fixed, question], stage.reply_tokens, schema)
        asked = await ask(self._caller, CallKey(*key, "receiver"), request, stage.markup, read)
        if asked.value is None and asked.failure is None:
            return Answered(None, asked.repairs, "abstained")
        failure = "invalid_answer" if asked.failure == "unreadable" else asked.failure
        return Answered(asked.value, asked.repairs, failure, asked.problem)
