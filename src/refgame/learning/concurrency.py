"""Running many pieces of a game at once."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


async def together(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Results in order. The first failure cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from failures.exceptions[0].__cause__
    return [task.result() for task in tasks]


async def each(count: int, job: Callable[[int], Awaitable[object]], at_once: int) -> None:
    """Does jobs 0 to `count` - 1, with at most `at_once` of them in memory."""
    numbers = iter(range(count))

    async def work() -> None:
        for number in numbers:
            await job(number)

    await together(work() for _ in range(min(at_once, count)))
