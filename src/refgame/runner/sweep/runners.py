"""Where a cell is played: in this process, or in others on this machine."""

from collections.abc import Mapping
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Protocol

from refgame.runner.sweep.worker import STOPPED, Ending, Worker, finish


class Runner(Protocol):
    slots: int
    remote: bool

    def run(self, path: Path, options: Mapping[str, Any]) -> Ending: ...

    def stop(self) -> None:
        """Makes each `run`, in whatever thread, return soon."""

    def close(self) -> None: ...


class InProcess:
    slots = 1
    remote = False

    def __init__(self, progress: bool) -> None:
        self._progress = progress

    def run(self, path: Path, options: Mapping[str, Any]) -> Ending:
        ending = finish(path, {**options, "progress": self._progress})
        if ending == STOPPED:
            raise KeyboardInterrupt
        return ending

    def stop(self) -> None:
        """A signal reaches its cell directly."""

    def close(self) -> None:
        """It holds nothing."""


class LocalRunner:
    """A process for each slot, so that one that dies takes one cell with it."""

    remote = False

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._workers = [Worker() for _ in range(slots)]
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def run(self, path: Path, options: Mapping[str, Any]) -> Ending:
        worker = self._idle.get()
        try:
            return worker.run(path, options)
        finally:
            self._idle.put(worker)

    def stop(self) -> None:
        for worker in self._workers:
            worker.stop()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
