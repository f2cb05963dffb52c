"""Reading and replacing files, and finding the ready-made definitions, the cache and the number of cores."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias

from platformdirs import user_cache_path

from refgame.core.errors import InputError

Shelf: TypeAlias = Literal["agents", "protocols", "tasks"]

_PACKAGE = Path(__file__).parent.parent


def cache_folder() -> Path:
    return Path(os.environ.get("REFGAME_CACHE") or user_cache_path("refgame"))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ready_root() -> Path:
    """A wheel holds the definitions inside the package, and a checkout at its root."""
    return _PACKAGE / "ready" if (_PACKAGE / "ready").is_dir() else _PACKAGE.parent.parent


def ready_made(shelf: Shelf) -> dict[str, Path]:
    return {path.stem: path for path in sorted((ready_root() / shelf).glob("*.toml"))}


def find_definition(shelf: Shelf, name: str) -> Path | None:
    """`name` is a TOML file or a bare name: of one in `./<shelf>/`, or else of a ready-made one."""
    path = Path(name).expanduser()
    if path.suffix.lower() != ".toml":
        own = Path(shelf, f"{name}.toml")
        return own if re.fullmatch(r"[\w-]+", name) and own.is_file() else ready_made(shelf).get(name)
    if not path.exists() and path.parent == Path(shelf):
        return ready_made(shelf).get(path.stem, path)
    return path


def read_text(path: Path, limit_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit_bytes + 1)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}; check the path.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}); name a readable file.") from None
    if len(data) > limit_bytes:
        raise InputError(f"{path} is over the limit of {limit_bytes // 2**20} MB; use a sample of it.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} is not UTF-8 text (see line {line}); save it again as UTF-8.") from None


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is written in full. After a failure, `path` is as it was."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, 2**20))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML; correct this: {error}.") from None
