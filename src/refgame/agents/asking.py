"""Asks for a reply that can be read, with the repair attempts and the leniency that all arms share."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from refgame.agents.caller import Caller
from refgame.records.calls import CallKey, Reply, Request, Turn
from refgame.records.errors import UnreadableError

T = TypeVar("T")

_FENCED = re.compile(r"```(?:\w*\n)?(.*?)```", re.DOTALL)
_PROBLEMS = {"refused": "The model refused.", "truncated": "The reply ran into the token limit."}


def unwrapped(text: str) -> str:
    """Without the white space, code fence or label that models put around a reply."""
    text = text.strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1].strip()
    return text.removeprefix("Message: ")


@dataclass(frozen=True)
class Asked(Generic[T]):
    value: T | None
    """None on failure."""
    reply: Reply
    repairs: int
    failure: Literal["unreadable", "refused", "truncated"] | None = None
    problem: str | None = None


async def ask(caller: Caller, key: CallKey, request: Request, read: Callable[[str], T]) -> Asked[T]:
    """`read` raises `UnreadableError` to say what is wrong, and the model gets another try."""
    for attempt in range(caller.desk.repairs + 1):
        reply = await caller.call(key._replace(attempt=attempt), request)
        if reply.status != "complete":
            return Asked(None, reply, attempt, reply.status, _PROBLEMS[reply.status])
        try:
            if not (text := unwrapped(reply.text)):
                raise UnreadableError("The reply is empty.")
            return Asked(read(text), reply, attempt)
        except UnreadableError as error:
            problem = str(error)
        said = Turn(role="assistant", content=reply.text if text else "(nothing)")  # servers reject an empty turn
        repair = Turn(role="user", content=caller.desk.prompts.render("repair", problem=problem))
        request = request._replace(turns=[*request.turns, said, repair])
    return Asked(None, reply, attempt, "unreadable", problem)
