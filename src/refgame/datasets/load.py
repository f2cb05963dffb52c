"""Loads the task that `--task` names: a ready-made one, a file, a folder of pictures, or Python records."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import Field

from refgame.core.base import Record
from refgame.core.errors import InputError
from refgame.core.payloads import FieldSpec, Item, Task
from refgame.core.pictures import Pictures
from refgame.datasets.cued import cued_task, input_field
from refgame.datasets.fixed import fixed_task, has_fixed_trials
from refgame.datasets.from_table import Note, silent, table_items
from refgame.datasets.grid import Grid, attributes_grid
from refgame.datasets.split import distinct, split
from refgame.datasets.tool_calls import read_tool_calls
from refgame.formats.files import find_definition, read_toml, ready_made
from refgame.formats.logs.chat import is_chat
from refgame.formats.logs.otel import is_otel
from refgame.formats.tables.table import Table, python_table, read_table

FILE_HELDOUT_SHARE = 0.5
"""Users' files are often small, and it is held-out items that narrow an interval."""
PICTURES_HELDOUT_SHARE = 0.25

TaskSource: TypeAlias = str | PathLike[str] | Iterable[Mapping[str, Any]]


class Reading(Record):
    """How a file is read. A `tasks/*.toml` that names a `file` holds these, and options override them."""

    file: str = ""
    fields: list[str] = Field(default_factory=list)
    tool: str | None = None
    sheet: str | None = None
    input: str | None = None
    heldout_share: float = Field(FILE_HELDOUT_SHARE, gt=0, lt=1)
    answer: str | None = None
    grid_answer: str = "pick"
    """The game for combinations of values, where no `answer` is given."""
    sentence: str | None = None


def load_task(source: TaskSource, *, candidates: int = 2, seed: int = 0, note: Note = silent, **chosen: Any) -> Task:
    """Each side of the split gets room for `candidates` items in one trial.

    `chosen` are the settings of a `Reading`; what is None or empty takes its default.
    """
    chosen = {name: value for name, value in chosen.items() if value}
    if not isinstance(source, str | PathLike):
        return _table_task(python_table(source), "items", Reading.checked(chosen, "task"), candidates, seed, note)
    name = str(source)
    definition = find_definition("tasks", name)
    settings = read_toml(definition) if definition else {}
    if definition and "file" in settings:
        reading = Reading.checked(settings | chosen, definition)
        path, name = definition.parent / Path(reading.file).expanduser(), definition.stem
    elif definition or name.partition(":")[0] == "attributes":
        grid = Grid.checked(settings, definition) if definition else attributes_grid(name)
        return _grid_task(grid, name, Reading.checked(chosen, "task"), candidates, seed)
    elif name.isidentifier() and not Path(name).exists():
        names = ", ".join(ready_made("tasks"))
        raise InputError(f"There is no task or file {name!r}; use {names}, attributes:AxV, or a file of your own.")
    else:
        reading, path = Reading.checked(chosen, "task"), Path(name).expanduser()
    return _table_task(_table(path, reading), name, reading, candidates, seed, note)


def is_folder(source: TaskSource) -> bool:
    named = isinstance(source, str | PathLike) and str(source) not in ready_made("tasks")
    return named and Path(str(source)).expanduser().is_dir()


def load_pictured_task(
    name: str, *, fields: Sequence[str] | None = None, seed: int = 0, note: Note = silent
) -> tuple[Task, Pictures]:
    """A folder of images, or a task whose items can be drawn, for neural agents."""
    from refgame.datasets.images import read_image_folder  # these two import Pillow
    from refgame.datasets.pictures import drawn_pictures, folder_pictures

    if not is_folder(name):
        task = load_task(name, fields=fields, seed=seed, note=note)
        return task, drawn_pictures(task, seed)
    folder = Path(name).expanduser()
    table, paths = read_image_folder(folder)
    specs, rows = table_items(table, fields, note, all_closed=True)
    task = _split_task(folder.resolve().name, specs, distinct(rows, specs), PICTURES_HELDOUT_SHARE, 2, seed)
    return task, folder_pictures(task, [(item, path) for item, path in zip(rows, paths, strict=True) if item], seed)


def _table(path: Path, reading: Reading) -> Table:
    if reading.tool:
        return read_tool_calls(path, reading.tool)
    table = read_table(path, reading.sheet)
    first = table.rows[:20]
    if table.typed and not reading.fields and any(is_otel(row) or _is_conversation(row) for row in first):
        return read_tool_calls(path, None)
    return table


def _is_conversation(row: dict[str, Any]) -> bool:
    """A record with a name and a content is no chat, though a log's reader would take it for one."""
    return "tool_calls" in row or any(
        isinstance(part, list) and is_chat(part) and "role" in str(part) for part in row.values()
    )


def _table_task(table: Table, name: str, reading: Reading, candidates: int, seed: int, note: Note) -> Task:
    share, answer = reading.heldout_share, reading.answer
    if has_fixed_trials(table):
        if reading.input:
            raise InputError(f"{name} holds fixed trials, whose sender sees the target; leave out --input.")
        task = fixed_task(table, reading.fields, share, seed, note)
    elif reading.input:
        specs, rows = table_items(table, reading.fields and [*reading.fields, reading.input], note)
        task = cued_task(Path(name).name, specs, rows, input_field(specs, reading.input, name), share, seed, note)
    else:
        specs, rows = table_items(table, reading.fields, note)
        task = _split_task(name, specs, distinct(rows, specs), share, candidates, seed)
    if reading.sentence is not None and any(f"{{{field}}}" not in reading.sentence for field in task.field_names):
        raise InputError(f"{name}: the `sentence` must name every field in braces.")
    return task.model_copy(
        update={"name": Path(name).name, "sentence": reading.sentence, "default_answer": answer or task.default_answer}
    )


def _split_task(name: str, specs: list[FieldSpec], items: list[Item], share: float, needed: int, seed: int) -> Task:
    if len(items) < needed:
        remedy = "lower --candidates, or add items or fields" if needed > 2 else "add items or fields"
        raise InputError(f"{name} has too few distinct items ({len(items)}, and {needed} are needed); {remedy}.")
    practice, heldout = split(items, specs, share, seed, needed)
    return Task(name=Path(name).name, fields=tuple(specs), practice=practice, heldout=heldout, default_answer="rebuild")


def _grid_task(grid: Grid, name: str, reading: Reading, candidates: int, seed: int) -> Task:
    if option := next((option for option in ("tool", "sheet", "input") if getattr(reading, option)), None):
        raise InputError(f"--{option} is for a file of your own, and {name} is a list of values; leave it out.")
    if unknown := [field for field in reading.fields if field not in grid.fields]:
        raise InputError(f"{name} has no field {unknown[0]!r}; choose from {', '.join(grid.fields)}.")
    if reading.fields:
        grid = Grid(fields={field: grid.fields[field] for field in reading.fields}, heldout_share=grid.heldout_share)
    task = _split_task(name, grid.specs(), grid.items(), grid.heldout_share, candidates, seed)
    return task.model_copy(update={"default_answer": reading.answer or reading.grid_answer, "sentence": grid.sentence})
