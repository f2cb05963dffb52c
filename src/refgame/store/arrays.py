"""Named arrays in an `.npz` file, with no pickle: a task's pictures, and checkpoints of neural agents."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from refgame.core.errors import InputError
from refgame.core.training import CurvePoint, Generation
from refgame.formats.files import atomic_write


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return dict(archive)
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile):
        raise InputError(f"{path} is missing or damaged; restore it from a copy.") from None


class Position(BaseModel):
    """How far one seed's training has come."""

    finished: list[Generation] = []
    step: int = 0
    """Played in the generation after the finished ones."""
    curve: list[CurvePoint] = []
    block_episodes: int = 0
    block_successes: int = 0


def save_checkpoint(path: Path, position: Position, arrays: dict[str, Any]) -> None:
    save_arrays(path, {"position": position.model_dump_json().encode(), **arrays})


def load_checkpoint(path: Path) -> tuple[Position, dict[str, Any]]:
    arrays = load_arrays(path)
    try:
        return Position.model_validate_json(arrays.pop("position").item()), arrays
    except (KeyError, ValueError):
        raise InputError(f"{path} is no checkpoint; restore it, or delete it to train that seed again.") from None
