"""The progress bar, on standard error."""

import time
from collections.abc import Iterable, Sequence

from rich import progress as bars
from rich.console import RenderableType

from refgame.core.progress import Progress
from refgame.reporting.terminal import console
from refgame.reporting.text import inert

_SECONDS_BETWEEN_LINES = 20
_SECONDS_BETWEEN_RETRY_LINES = 2


class _BarWithLines(bars.Progress):
    lines: Sequence[str] = ()

    def get_renderables(self) -> Iterable[RenderableType]:
        return [*super().get_renderables(), *self.lines]


class ProgressBar(Progress):
    """Where standard error is no terminal, it prints a line now and then instead."""

    def __init__(self) -> None:
        self._console = console(stderr=True)
        self._bar = _BarWithLines(
            bars.SpinnerColumn(),
            bars.TextColumn("{task.description:<19}", markup=False),
            bars.BarColumn(bar_width=20),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("{task.fields[left]}{task.fields[retries]}", markup=False),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
            speed_estimate_period=90,
            disable=not self._console.is_terminal,
        )
        self._retries = 0
        self._last_line = time.monotonic()
        self._last_retry_line = -float("inf")

    def start(self, steps: int | None) -> None:
        self._bar.lines = ()
        for earlier in self._bar.task_ids:
            self._bar.remove_task(earlier)
        self._task = self._bar.add_task("starting", total=steps, left="left " if steps else "", retries="")
        self._bar.advance(self._task, 0)
        self._bar.start()

    def advance(self, activity: str, steps: int = 1) -> None:
        self._bar.update(self._task, advance=steps, description=activity)
        if self._bar.disable and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            task = self._bar.tasks[-1]
            left = f", about {task.time_remaining:.0f} s left" if task.time_remaining else ""
            done = f"{task.percentage:.0f}%" if task.total else f"{task.completed:.0f} trials"
            for line in (f"{done}, {activity}{left}", *self._bar.lines):
                self.note(line)

    def bounds(self, lines: list[str]) -> None:
        self._bar.lines = [f"  {inert(line)}" for line in lines]

    def retry(self, reason: str, seconds: float) -> None:
        self._retries += 1
        for task in self._bar.task_ids:  # there is none during the first check
            self._bar.update(task, retries=f"({self._retries} retries)")
        if time.monotonic() - self._last_retry_line > _SECONDS_BETWEEN_RETRY_LINES:
            self._last_retry_line = time.monotonic()
            self.note(f"Retry {self._retries}, in {seconds:.1f} s: {reason}")

    def note(self, text: str) -> None:
        self._console.print(inert(text), soft_wrap=True)

    def stop(self) -> None:
        if not self._bar.disable:
            self._bar.stop()
