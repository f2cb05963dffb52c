"""Runs a coroutine to its end, whether or not the caller is inside an event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from refgame.core.bulk import rare_collection


def run_blocking(job: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """The job gets a thread and a loop of its own. An interrupt cancels it, and waits for it to wind down."""
    interrupted: Future[None] = Future()

    async def main() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task

        def cancel(_: object) -> None:
            with suppress(RuntimeError):  # the loop has just closed
                loop.call_soon_threadsafe(task.cancel)

        interrupted.add_done_callback(cancel)
        await job()

    with rare_collection(), ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(lambda: asyncio.run(main())).result()
        except BaseException:  # a program's own signal handler may raise anything
            interrupted.set_result(None)
            raise
