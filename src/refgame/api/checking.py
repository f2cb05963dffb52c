"""Holds the arguments of the public functions to their annotations, so that a wrong one raises `InputError`."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache, wraps
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, Unpack, get_args, get_origin

from pydantic import BaseModel, TypeAdapter

from refgame.core.errors import InputError
from refgame.runner.arguments import refuse_unknown

_P = ParamSpec("_P")
_R = TypeVar("_R")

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


def checked(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """The function gets what it declares: a numpy integer as an `int`, any collection of names as a list."""
    signature = inspect.signature(function)
    parameters = signature.parameters.values()
    kinds = {one.name: one.annotation for one in parameters if one.kind is not one.VAR_KEYWORD}
    for one in parameters:
        if get_origin(one.annotation) is Unpack:
            kinds |= get_args(one.annotation)[0].__annotations__
    keywords = kinds.keys() - {one.name for one in parameters if one.kind is one.VAR_POSITIONAL}
    options = {one.name for one in parameters if one.kind is one.KEYWORD_ONLY and one.default is not one.empty}

    @wraps(function)
    def wrapper(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        refuse_unknown(kwargs, keywords)
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            name = function.__qualname__.removesuffix(".__init__")
            raise InputError(f"Cannot call {name}: {error}; see help(refgame.{name}).") from None
        for name, value in list(bound.arguments.items()):
            parameter = signature.parameters[name]
            if parameter.kind is parameter.VAR_KEYWORD:
                bound.arguments[name] = {
                    key: _argument(key, one, kinds[key]) for key, one in value.items() if one is not None
                }
            elif parameter.kind is parameter.VAR_POSITIONAL:
                bound.arguments[name] = tuple(_argument(name, one, kinds[name]) for one in value)
            elif value is None and name in options:
                # An unset list or flag is its default. For the other options, the function's settings rule on None.
                bound.arguments[name] = parameter.default if isinstance(parameter.default, tuple | bool) else None
            else:
                bound.arguments[name] = _argument(name, value, kinds[name])
        return function(*bound.args, **bound.kwargs)

    return wrapper


def _argument(name: str, value: Any, annotation: Any) -> Any:
    try:
        return _converted(value, annotation)
    except ValueError:
        wanted = " or ".join(dict.fromkeys(_described(kind) for kind in _choices(annotation) if kind is not NoneType))
        shown = " ".join(f"{value!r:.60}".split())
        raise InputError(f"`{name}` cannot be {shown}; choose {wanted}.") from None


def _choices(annotation: Any) -> tuple[Any, ...]:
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
    choices = _choices(annotation)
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
