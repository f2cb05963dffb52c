"""Tasks for vision models. Each picture is encoded afresh, so that no name or metadata goes with it."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from refgame.core.errors import InputError
from refgame.core.payloads import Cue, FieldSpec, Task
from refgame.core.seeds import stream
from refgame.datasets.cued import cued_task
from refgame.datasets.drawing import check_drawable, draw
from refgame.datasets.from_table import Note, silent, table_items
from refgame.datasets.images import read_image_folder, read_picture
from refgame.formats.files import cores
from refgame.formats.marks import mark, picture_name

DRAWN_SIDE = 128
PHOTO_SIDE = 384
MAX_PHOTOS = 20_000

_PICTURE = "(picture)"


def _encoded(pixels: NDArray[np.uint8], kind: str) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, quality=90)
    return file.getvalue()


def drawn_task(task: Task, seed: int) -> tuple[Task, dict[str, bytes]]:
    check_drawable(task)
    items = task.practice + task.heldout
    drawn = [_encoded(draw(item, stream(seed, "picture", *item.values()), DRAWN_SIDE), "PNG") for item in items]
    cues = tuple(Cue(seen=mark(picture_name(content))) for content in drawn)
    return task.model_copy(update={"cues": cues, "pictured": True}), {picture_name(one): one for one in drawn}


def folder_task(
    folder: Path, wanted: Sequence[str] | None, share: float, seed: int, note: Note
) -> tuple[Task, dict[str, bytes]]:
    table, paths = read_image_folder(folder)
    if len(paths) > MAX_PHOTOS:
        raise InputError(f"{folder} has over {MAX_PHOTOS:,} pictures; use a sample of them.")
    for text in table.notes:
        note(text)
    fields, rows = table_items(table, wanted, silent, all_closed=True)
    with ThreadPoolExecutor(cores()) as threads:
        photos = list(threads.map(lambda path: _encoded(read_picture(path, PHOTO_SIDE), "JPEG"), paths))
    rows = [row | {_PICTURE: mark(picture_name(photo))} for row, photo in zip(rows, photos, strict=True)]
    task = cued_task(folder.resolve().name, [*fields, FieldSpec(name=_PICTURE)], rows, _PICTURE, share, seed, note)
    pictured = task.model_copy(update={"input": None, "pictured": True, "default_answer": "pick"})
    return pictured, {picture_name(photo): photo for photo in photos}
