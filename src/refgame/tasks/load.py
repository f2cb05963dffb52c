"""From what `--task` says to a task."""

from collections.abc import Callable, Sequence
from pathlib import Path

from refgame.readers.table import read_table
from refgame.records.errors import InputError
from refgame.records.items import Task
from refgame.records.places import find_definition, read_toml, ready_made
from refgame.tasks.from_table import near_duplicates, table_items
from refgame.tasks.grid import Grid, attributes_grid
from refgame.tasks.split import split

FILE_HELDOUT_SHARE = 0.5
"""Users' files are often small, and it is held-out items that narrow an interval."""


def load_task(
    name: str,
    *,
    fields: Sequence[str] | None = None,
    answer: str | None = None,
    candidates: int = 4,
    seed: int = 0,
    note: Callable[[str], None] = lambda text: None,
) -> Task:
    grid = _grid(name)
    if grid is None:
        table = read_table(Path(name).expanduser())
        specs, items = table_items(table, fields)
        for text in (*table.notes, *near_duplicates(specs)):
            note(text)
    else:
        grid = _with_fields(grid, fields, name) if fields else grid
        specs, items = grid.specs(), grid.items()

    picking = answer == "pick" if answer else grid is not None
    needed = candidates if picking else 2
    if len(items) < needed:
        remedy = "lower --candidates, or add items or fields" if picking else "add items or fields"
        raise InputError(f"{name} has too few distinct items ({len(items)}, and {needed} are needed); {remedy}.")
    practice, heldout = split(items, specs, grid.heldout_share if grid else FILE_HELDOUT_SHARE, seed, needed)
    return Task(
        name=Path(name).name,
        fields=tuple(specs),
        practice=practice,
        heldout=heldout,
        default_answer="pick" if grid else "rebuild",
        sentence=grid.sentence if grid else None,
    )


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
