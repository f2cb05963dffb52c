"""`refgame compare`."""

from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, Unpack, overload

from refgame.api.result import Comparison
from refgame.core.errors import EndpointError, InputError, ReplayError
from refgame.datasets.load import TaskSource
from refgame.runner.decision import conclude, requirements
from refgame.runner.estimate import DryRun, estimate
from refgame.runner.execute import connections, play
from refgame.runner.options import CompareOptions
from refgame.runner.plan import plan
from refgame.runner.signals import watcher
from refgame.store.claim import check_unused, claimed, discard_unplayed
from refgame.store.folder import RunFolder
from refgame.store.loaded import unplayed_phases


@overload
def compare(
    task: TaskSource | None = None,
    *,
    require: str | Sequence[str] | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = False,
    dry_run: Literal[False] = False,
    **options: Unpack[CompareOptions],
) -> Comparison: ...


@overload
def compare(task: TaskSource | None = None, *, dry_run: Literal[True], **options: Unpack[CompareOptions]) -> DryRun: ...


def compare(
    task: TaskSource | None = None,
    *,
    require: str | Sequence[str] | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = False,
    dry_run: bool = False,
    **options: Unpack[CompareOptions],
) -> Comparison | DryRun:
    """Play the same exam under each protocol, and keep all that happened in a new run folder.

    The arguments are the options of `refgame compare`. `task` may also be a list of dicts or a pandas frame.
    Raises `InputError` for what cannot be used, and `RunStoppedError` for a run that `resume` can finish.
    """
    shown = watcher(progress)
    folder_path = None if out is None else Path(out).expanduser()
    if folder_path:
        check_unused(folder_path)
    planned = plan(task, options, shown.note)
    config = planned.config
    required, due = requirements(require, config, planned.task), unplayed_phases(config, Counter())
    if dry_run:
        return DryRun(estimate(planned))
    if config.limits.capped and not planned.replay and (refusal := estimate(planned).refusal):
        raise InputError(refusal)
    label = f"{Path(planned.task.name).stem}-{Path(config.sender.name).name}"
    with connections(planned, due) as opened, claimed(folder_path, label) as path:
        folder = RunFolder(path)
        folder.add_shown_pictures(planned.pictures)
        folder.create(config, planned.task)
        try:
            play(folder, planned, due, opened, shown)
        except (EndpointError, ReplayError):
            discard_unplayed(path)
            raise
        return conclude(folder, required)
