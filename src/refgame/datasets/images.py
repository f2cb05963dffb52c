"""A user's folder of pictures: a subfolder for each label, or a table of fields with a column of file names."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from refgame.core.errors import InputError
from refgame.formats.tables.table import Table, read_table

MAX_PICTURES = 200_000
MAX_PIXELS = 80_000_000

_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP")
_SUFFIXES = {".bmp", ".gif", ".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp"}
_SPLITS = ("train", "training", "test", "testing", "val", "valid", "validation", "dev")
_TABLES = (".csv", ".tsv", ".jsonl")


def read_image_folder(folder: Path) -> tuple[Table, list[Path]]:
    """The fields, and for each row its picture."""
    tables = [path for path in _visible(folder) if path.suffix.lower() in _TABLES]
    if len(tables) > 1:
        raise InputError(f"{folder} has {len(tables)} tables; keep only the one that describes the pictures.")
    table, paths = _described(folder, read_table(tables[0])) if tables else _labelled(folder)
    if len(paths) > MAX_PICTURES:
        raise InputError(f"{folder} has over {MAX_PICTURES:,} pictures; use a sample of them.")
    return table, paths


def _visible(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    except OSError as error:
        raise InputError(f"Cannot read {folder} ({error.strerror}); name a readable folder.") from None


def _files(folder: Path) -> Iterator[Path]:
    for path in _visible(folder):
        yield from _files(path) if path.is_dir() and not path.is_symlink() else [path]


def _labelled(folder: Path) -> tuple[Table, list[Path]]:
    labels = [sub for sub in _visible(folder) if sub.is_dir()]
    if all(sub.name.lower() in _SPLITS for sub in labels):  # we make our own split
        labels = [sub for part in labels for sub in _visible(part) if sub.is_dir()]
    found = [(sub.name, path) for sub in labels for path in _files(sub)]
    pictures = [(label, path) for label, path in found if path.suffix.lower() in _SUFFIXES]
    if not pictures:
        raise InputError(
            f"Cannot read {folder} as a task: it has no pictures in subfolders; give each label a subfolder, "
            "or add a CSV with a column of file names."
        )
    skipped = len(found) - len(pictures) + sum(path.is_file() for path in _visible(folder))
    note = f"{folder.name}: passed over {skipped} files that are not pictures in a label's subfolder."
    notes = [note] if skipped else []
    rows = [{"label": label} for label, _ in pictures]
    return Table(folder, ["label"], rows, list(range(1, len(rows) + 1)), True, notes), [path for _, path in pictures]


def _described(folder: Path, table: Table) -> tuple[Table, list[Path]]:
    named = [c for c in table.columns if any(Path(str(row.get(c))).suffix.lower() in _SUFFIXES for row in table.rows)]
    if len(named) != 1 or len(table.columns) < 2:
        raise InputError(f"{table.path} needs one column of file names such as cat.png, and at least one of fields.")
    paths = []
    for line, row in zip(table.lines, table.rows, strict=True):
        name = Path(str(row.get(named[0], "")).replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts or not (folder / name).is_file():
            raise InputError(f"{table.path}, line {line}: there is no picture {str(name)!r} in {folder}; correct it.")
        paths.append(folder / name)
    return replace(table, columns=[column for column in table.columns if column != named[0]]), paths


def read_picture(path: Path, side: int) -> NDArray[np.uint8]:
    """RGB pixels: upright, whole, and padded to a square on white."""
    try:
        with Image.open(path, formats=_FORMATS) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise InputError(f"{path} has over {MAX_PIXELS:,} pixels; scale it down.")
            opened.draft("RGB", (2 * side, 2 * side))
            upright = ImageOps.exif_transpose(opened)
            if upright.mode.startswith("I"):  # 16 bits a pixel, which a plain conversion would clip to white
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            fitted = ImageOps.pad(upright.convert("RGBA"), (side, side))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read {path} as a picture ({error}); replace or remove it.") from None
    return np.asarray(Image.alpha_composite(Image.new("RGBA", fitted.size, "white"), fitted).convert("RGB"))
