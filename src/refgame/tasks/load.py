"""From what `--task` says to a task."""

from collections.abc import Callable, Sequence
from pathlib import Path

from refgame.readers.table import Table, read_table
from refgame.records.errors import InputError
from refgame.records.items import FieldSpec, Item, Task
from refgame.records.pictures import Pictures
from refgame.records.places import find_definition, read_toml, ready_made
from refgame.tasks.from_table import near_duplicates, table_items
from refgame.tasks.grid import Grid, attributes_grid
from refgame.tasks.split import distinct, split

FILE_HELDOUT_SHARE = 0.5
"""Users' files are often small, and it is held-out items that narrow an interval."""
PICTURES_HELDOUT_SHARE = 0.25


def load_task(
    name: str,
    *,
    fields: Sequence[str] | None = None,
    answer: str | None = None,
    candidates: int = 4,
    seed: int = 0,
    note: Callable[[str], None] = lambda text: None,
) -> Task:
    if grid := _grid(name):
        grid = _with_fields(grid, fields, name) if fields else grid
        task = _split_task(name, grid.specs(), grid.items(), grid.heldout_share, answer or "pick", candidates, seed)
        return task.model_copy(update={"default_answer": "pick", "sentence": grid.sentence})
    specs, rows = _from_table(read_table(Path(name).expanduser()), fields, note, all_closed=False)
    return _split_task(name, specs, distinct(rows, specs), FILE_HELDOUT_SHARE, answer or "rebuild", candidates, seed)


def load_pictured_task(
    name: str, *, fields: Sequence[str] | None = None, seed: int = 0, note: Callable[[str], None] = lambda text: None
) -> tuple[Task, Pictures]:
    """A folder of images, or a task whose items can be drawn."""
    from refgame.readers.images import read_image_folder  # these two import Pillow
    from refgame.tasks.pictures import drawn_pictures, folder_pictures

    folder = Path(name).expanduser()
    if name in ready_made("tasks") or not folder.is_dir():
        task = load_task(name, fields=fields, answer="rebuild", seed=seed, note=note)
        return task, drawn_pictures(task, seed)
    table, paths = read_image_folder(folder)
    specs, rows = _from_table(table, fields, note, all_closed=True)
    task = _split_task(folder.resolve().name, specs, distinct(rows, specs), PICTURES_HELDOUT_SHARE, "rebuild", 0, seed)
    return task, folder_pictures(task, [(item, path) for item, path in zip(rows, paths, strict=True) if item], seed)


def _from_table(
    table: Table, fields: Sequence[str] | None, note: Callable[[str], None], *, all_closed: bool
) -> tuple[list[FieldSpec], list[Item]]:
    specs, rows = table_items(table, fields, all_closed=all_closed)
    for text in (*table.notes, *near_duplicates(specs)):
        note(text)
    return specs, rows


def _split_task(
    name: str, specs: list[FieldSpec], items: list[Item], share: float, answer: str, candidates: int, seed: int
) -> Task:
    needed = candidates if answer == "pick" else 2
    if len(items) < needed:
        remedy = "lower --candidates, or add items or fields" if answer == "pick" else "add items or fields"
        raise InputError(f"{name} has too few distinct items ({len(items)}, and {needed} are needed); {remedy}.")
    practice, heldout = split(items, specs, share, seed, needed)
    return Task(name=Path(name).name, fields=tuple(specs), practice=practice, heldout=heldout, default_answer="rebuild")


def _grid(name: str) -> Grid | None:
    if name == "attributes" or name.startswith("attributes:"):
        return attributes_grid(name)
    if path := find_definition("tasks", name):
        return Grid.checked(read_toml(path), path)
    if name.isidentifier() and not Path(name).exists():
        names = ", ".join(ready_made("tasks"))
        raise InputError(f"There is no task or file {name!r}; use {names}, attributes:AxV, or a CSV or JSONL file.")
    return None


def _with_fields(grid: Grid, fields: Sequence[str], name: str) -> Grid:
    if unknown := [field for field in fields if field not in grid.fields]:
        raise InputError(f"{name} has no field {unknown[0]!r}; choose from {', '.join(grid.fields)}.")
    return Grid(fields={field: grid.fields[field] for field in fields}, heldout_share=grid.heldout_share)
