"""The pytest fixtures. Every pytest run imports this, so it imports nothing heavy until one is used."""

from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import pytest

import refgame
from refgame.testing.endpoint import ScriptedEndpoint


@pytest.fixture
def refgame_endpoint(tmp_path: Path) -> Iterator[ScriptedEndpoint]:
    """An endpoint with scripted replies and faults. While it lasts, the OpenAI SDK reaches no other."""
    import respx

    # Plain respx knows only httpx, and the SDK uses httpx2. pytest-httpx2 registers this name.
    with respx.mock(using="httpcore2", assert_all_called=False) as router:
        yield ScriptedEndpoint(router, tmp_path)


@pytest.fixture
def refgame_replay(tmp_path: Path) -> Callable[..., "refgame.Comparison"]:
    """`refgame_replay(DIR, **options)` plays a recorded run again. A changed prompt fails the test with a diff."""
    numbers = count(1)

    def replay(recorded: Any, task: Any = None, **options: Any) -> "refgame.Comparison":
        __tracebackhide__ = True
        try:
            return refgame.compare(
                task, replay=recorded, dry_run=False, out=tmp_path / f"replay-{next(numbers)}", **options
            )
        except refgame.ReplayError as error:
            problem = str(error)
        pytest.fail(problem, pytrace=False)

    return replay
