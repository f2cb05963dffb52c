"""Named arrays in an `.npz` file, with no pickle either way."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from refgame.core.errors import InputError


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Replaces the file whole or not at all."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    draft.replace(path)


def load_arrays(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return dict(archive)
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile):
        raise InputError(f"{path} is missing or damaged; restore it from a copy.") from None
