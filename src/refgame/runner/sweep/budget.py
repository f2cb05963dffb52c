"""One cap for many cells: each running cell holds a share, and hands back what it did not spend."""

import json
import threading
from contextlib import suppress
from functools import reduce
from pathlib import Path

from refgame.core.calls import Charge
from refgame.core.settings import Limits
from refgame.runner.limits import spent_in
from refgame.store.folder import CONFIG, RunFolder

LEDGER = "unaccounted.json"

_ROOM_OVER_ESTIMATE = 3
_ROOM_FOR_CALLS_IN_FLIGHT = 200_000


def _stamp(cell: Path) -> object:
    with suppress(FileNotFoundError):  # a stopped sweep's worker may still be writing
        return {file.name: (file.stat().st_size, file.stat().st_mtime_ns) for file in cell.glob("[!.]*")}
    return object()


class SharedBudget:
    """A share that went to a cluster is on record until its cell comes back. If it never does, it counts as spent."""

    def __init__(self, root: Path, limits: Limits) -> None:
        self._root, self._limits = RunFolder(root), limits
        self._lock = threading.Lock()
        self._by_cell: dict[str, Charge] = {}
        self._held: dict[str, Charge] = {}
        self._stamps: dict[str, object] = {}
        self.read()

    def read(self) -> None:
        """Takes in what has changed on disk. No cell may be running."""
        root = self._root.path
        for cell in (path.parent for path in root.glob(f"*/{CONFIG}")):
            if (stamp := _stamp(cell)) != self._stamps.get(cell.name):
                self._stamps[cell.name], self._by_cell[cell.name] = stamp, spent_in(RunFolder(cell))
        self.unaccounted = Charge(*json.loads((root / LEDGER).read_bytes())) if (root / LEDGER).exists() else Charge()

    @property
    def spent(self) -> Charge:
        return reduce(Charge.plus, self._by_cell.values(), Charge())

    def left_of(self, cell: str, estimate: Charge) -> Charge:
        return estimate.plus(self._by_cell.get(cell, Charge()), -1).at_least(Charge())

    @property
    def used(self) -> Charge:
        return self.spent.plus(self.unaccounted)

    def grant(self, cell: str, estimate: Charge | None, slots: int, *, remote: bool) -> Limits:
        """The limits for a cell to run under. With no `estimate` it runs alone, and gets all that is left."""
        limits = self._limits
        with self._lock:
            gone, own = reduce(Charge.plus, self._held.values(), self.used), self._by_cell.get(cell, Charge())
            free = slots - len(self._held)
            tokens = max((limits.max_total_tokens or 0) - gone.tokens, 0) // free
            dollars = max((limits.max_cost or 0) - gone.dollars, 0) / free
            if estimate and estimate.tokens:
                ample = _ROOM_OVER_ESTIMATE + _ROOM_FOR_CALLS_IN_FLIGHT / estimate.tokens
                tokens, dollars = (
                    min(tokens, round(ample * estimate.tokens)),
                    min(dollars, ample * estimate.dollars or dollars),
                )
            self._held[cell] = Charge(tokens, dollars)
            self._record(remote)
        return Limits(
            max_total_tokens=limits.max_total_tokens and max(own.tokens + tokens, 1),
            max_cost=limits.max_cost and max(own.dollars + dollars, 1e-12),
            requests_per_minute=limits.requests_per_minute and limits.requests_per_minute / slots,
            tokens_per_minute=limits.tokens_per_minute and limits.tokens_per_minute / slots,
        )

    def settle(self, cell: str, *, remote: bool, lost: bool) -> None:
        spent = spent_in(RunFolder(self._root.path / cell))
        with self._lock:
            self._by_cell[cell], share = spent, self._held.pop(cell)
            self.unaccounted = self.unaccounted.plus(share) if lost and remote else self.unaccounted
            self._record(remote)

    def _record(self, remote: bool) -> None:
        if remote and self._limits.capped:
            self._root.write(LEDGER, json.dumps(reduce(Charge.plus, self._held.values(), self.unaccounted)))
