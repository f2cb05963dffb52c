"""One seed's neural agents on disk, with how far their training has come."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from refgame.core.errors import InputError
from refgame.core.training import CurvePoint, Generation
from refgame.store.arrays import load_arrays, save_arrays


class Position(BaseModel):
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
