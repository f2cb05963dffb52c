"""Asks for a reply that can be read, with the repair attempts that all arms share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from refgame.agents.caller import Caller
from refgame.agents.markup import Markup
from refgame.core.calls import CallKey, Reply, Request, Turn
from refgame.core.errors import UnreadableError
from refgame.formats.prompts import FormError

T = TypeVar("T")


@dataclass(frozen=True)
class Asked(Generic[T]):
    value: T | None
    """None on failure."""
    reply: Reply
    repairs: int
    failure: Literal["unreadable", "refused", "truncated"] | None = None
    problem: str | None = None


async def ask(caller: Caller, key: CallKey, request: Request, markup: Markup, read: Callable[[str], T]) -> Asked[T]:
    """`read` raises `UnreadableError` to say what is wrong, and the model gets another try."""
    prompts = caller.context.prompts
    for attempt in range(caller.context.config.game.repairs + 1):
        reply = markup.visible(await caller.call(key._replace(attempt=attempt), request))
        if reply.status != "complete":
            return Asked(None, reply, attempt, reply.status, prompts.render(f"problem.{reply.status}"))
        try:
            if not (text := markup.trimmed(reply.text)):
                raise FormError("empty_reply")
            return Asked(read(text), reply, attempt)
        except UnreadableError as error:
            problem = prompts.explain(error)
        if not caller.can_repair(key._replace(attempt=attempt + 1)):
            break
        said = reply.text if text else prompts.render("turn.nothing")  # servers reject an empty turn
        repair = prompts.render("repair", problem=problem)
        turns = [*request.turns, Turn(role="assistant", content=said), Turn(role="user", content=repair)]
        request = request._replace(turns=turns)
    return Asked(None, reply, attempt, "unreadable", problem)
