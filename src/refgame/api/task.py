"""`refgame task`, and the loading of a task that `compare` shares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from refgame.api.frames import frame
from refgame.core.bulk import no_collection
from refgame.core.errors import InputError
from refgame.core.payloads import Task
from refgame.core.settings import GameSettings
from refgame.core.trials import Draw
from refgame.datasets.load import FILE_HELDOUT_SHARE, TaskSource, is_folder, load_task
from refgame.datasets.schedule import Schedule
from refgame.protocols.shorthand import default_budget
from refgame.reporting.task import task_view
from refgame.reporting.terminal import show
from refgame.runner.arguments import chosen, names, refuse_unknown
from refgame.runner.options import TaskOptions

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Loaded:
    task: Task
    pictures: Mapping[str, bytes] = field(default_factory=dict)

    def settings(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The settings of a game that decide its trials."""
        task, wanted = self.task, chosen(options, ("answer", "candidates", "distractors", "seed"))
        wanted.setdefault("answer", task.default_answer)
        if fixed := task.fixed_candidates:
            if wanted.get("distractors") == "near" or wanted.get("candidates", fixed) != fixed:
                raise InputError(f"{task.name} has its own distractors; leave out --candidates and --distractors.")
            wanted["candidates"] = fixed
        elif task.cues:
            answers = min(len({tuple(item.items()) for item in side}) for side in (task.practice, task.exam_items))
            wanted.setdefault("candidates", min(max(answers, 2), 4))
        return wanted


@no_collection()
def load(source: TaskSource | None, options: Mapping[str, Any], note: Callable[[str], None]) -> Loaded:
    source = "shapes" if source is None else source
    sizes = {"answer": "pick", "rounds": 0, "round_trials": 1, "trials": 1, "pairs": 1, "budget": 1, "scaffold": "none"}
    game = GameSettings.checked(sizes | chosen(options, ("answer", "candidates", "seed")), "the task")
    fields, reading = names(options.get("fields") or ()), chosen(options, ("tool", "sheet", "input", "answer"))
    if is_folder(source):
        from refgame.datasets.for_vision import folder_task  # imports Pillow

        if stray := reading.keys() - {"answer"}:
            raise InputError(f"--{min(stray)} is for a file, and {source} is a folder of pictures; leave it out.")
        return Loaded(*folder_task(Path(str(source)).expanduser(), fields, FILE_HELDOUT_SHARE, game.seed, note))
    loaded = load_task(source, candidates=game.candidates, seed=game.seed, note=note, fields=fields, **reading)
    if options.get("pictures"):
        from refgame.datasets.for_vision import drawn_task

        return Loaded(*drawn_task(loaded, game.seed))
    return Loaded(loaded)


@dataclass(frozen=True)
class TaskReading:
    task: Task
    game: GameSettings
    sample: Draw
    """A practice trial."""
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        task, sample = self.task, self.sample
        return {
            "name": task.name,
            "fields": [spec.model_dump(mode="json") for spec in task.fields],
            "input": task.input,
            "items": len(task.practice) + len(task.heldout),
            "practice_items": len(task.practice),
            "heldout_items": len(task.heldout),
            "answer": self.game.answer,
            "budget": self.game.budget,
            "sample": {"target": sample.target, "cue": sample.cue, "candidates": list(sample.candidates)},
            "notes": self.notes,
        }

    @property
    def items(self) -> "DataFrame":
        """A row an item, indexed by its side of the split."""
        sides = {"practice": self.task.practice, "heldout": self.task.heldout}
        made = frame([item for items in sides.values() for item in items]).reindex(columns=self.task.field_names)
        return made.set_axis([side for side, items in sides.items() for _ in items])

    def show(self) -> None:
        show(task_view(self.task, self.game, self.sample, self.notes))


def task(source: TaskSource, **options: Unpack[TaskOptions]) -> TaskReading:
    """Show what is understood of a task: its fields, their kinds, the split and a sample trial. No model is called."""
    refuse_unknown(options, TaskOptions.__annotations__)
    notes: list[str] = []
    loaded = load(source, options, notes.append)
    settings = loaded.settings(options)
    sizes = {"rounds": 1, "round_trials": 1, "trials": 1, "pairs": 1, "scaffold": "none"}
    game = GameSettings.checked(sizes | settings | {"budget": default_budget(loaded.task, settings["answer"])}, "task")
    (schedule := Schedule(loaded.task, game)).check()
    return TaskReading(loaded.task, game, schedule.practice(0, 1, 0), notes)
