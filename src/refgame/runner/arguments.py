"""Checks and converts what users pass, so that a wrong value raises `InputError`."""

import inspect
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, TypeAdapter

from refgame.core.errors import InputError

_WORDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    os.PathLike: "a path",
    Sequence: "a list",
    Iterable: "a list of dicts",
    Mapping: "a dict",
    dict: "a dict",
    type: "a pydantic model",
}


def names(listed: object) -> list[Any]:
    """From a list, a single thing, or names with commas between them."""
    parts = listed.split(",") if isinstance(listed, str) else listed
    parts = parts if isinstance(parts, Iterable) else [parts]
    return [part for part in (part.strip() if isinstance(part, str) else part for part in parts) if part]


def names_or_none(listed: object) -> list[str]:
    return [] if names(listed) == ["none"] else list(map(str, names(listed)))


def path_of(file: str | os.PathLike[str] | None) -> Path | None:
    return None if file is None else Path(file).expanduser()


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def chosen(options: Mapping[str, Any], wanted: Iterable[str]) -> dict[str, Any]:
    return {name: options[name] for name in wanted if name in options}


def only_set(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value is not False}


def refuse_unknown(options: Iterable[str], known: Iterable[str], problem: str = "`{}` is not an option") -> None:
    for name in sorted({*options} - {*known}):
        meant = get_close_matches(name, list(known), 1, 0)[0]
        raise InputError(f"{problem.replace('{}', name)}; did you mean `{meant}`?")


def converted(name: str, value: Any, annotation: Any) -> Any:
    """The value as its annotation declares it: a numpy integer as an `int`, any collection of names as a list."""
    try:
        return _converted(value, annotation)
    except ValueError:
        wanted = " or ".join(dict.fromkeys(_described(kind) for kind in choices_of(annotation) if kind is not NoneType))
        shown = " ".join(f"{value!r:.60}".split())
        raise InputError(f"`{name}` cannot be {shown}; choose {wanted}.") from None


def choices_of(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _described(kind: Any) -> str:
    origin = get_origin(kind) or kind
    if origin is Literal:
        return " or ".join(map(str, get_args(kind)))
    if origin is Sequence and get_args(kind) == (str,):
        return "a list of texts"
    return _WORDS.get(origin) or f"a refgame.{origin.__name__}"


def _converted(value: Any, annotation: Any) -> Any:
    """Raises `ValueError` if the value fits none of the annotation's choices."""
    choices = choices_of(annotation)
    if type(value) in choices or annotation is inspect.Parameter.empty:
        return value
    if isinstance(value, bytes):
        raise ValueError
    for kind in choices:
        if _is_a(value, kind):
            return value
    for kind in choices:
        origin = get_origin(kind) or kind
        if origin is Sequence and value is not None and not isinstance(value, str):
            entries = value if isinstance(value, Iterable) and not isinstance(value, BaseModel) else [value]
            return [_converted(entry, get_args(kind)[0]) for entry in entries]
        if kind is str and isinstance(value, os.PathLike):
            return os.fspath(value)
        if kind is bool or (kind in (int, float) and not isinstance(value, bool)):
            return _adapter(kind).validate_python(value.item() if getattr(value, "shape", None) == () else value)
    raise ValueError


def _is_a(value: Any, kind: Any) -> bool:
    origin = get_origin(kind) or kind
    if origin is Literal:
        return isinstance(value, str | int) and value in get_args(kind)
    if origin is type:
        return isinstance(value, type) and issubclass(value, get_args(kind))
    if origin in (dict, Mapping):
        return isinstance(value, Mapping | BaseModel) or is_dataclass(value)
    if origin in (int, float, Sequence):
        return False  # these are converted
    return origin is Any or not isinstance(origin, type) or isinstance(value, origin)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
