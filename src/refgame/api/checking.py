"""Gives a public function its options as keywords, and holds every argument to its annotation."""

from collections.abc import Callable, Mapping
from functools import wraps
from inspect import Parameter, cleandoc, signature
from typing import Any, ParamSpec, TypeVar

from refgame.core.errors import InputError
from refgame.core.options import Option
from refgame.runner.arguments import converted, only_set, refuse_unknown

_P = ParamSpec("_P")
_R = TypeVar("_R")


def checked(function: Callable[_P, _R], options: Mapping[str, Option] | None = None) -> Callable[_P, _R]:
    """The `options` take the place of the function's `**options`, which gets only those that are set."""
    own = signature(function)
    parameters = {name: one for name, one in own.parameters.items() if one.kind is not one.VAR_KEYWORD}
    for name, option in (options or {}).items():
        default = Parameter.empty if option.default is ... else option.default
        parameters.setdefault(name, Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=option.type))
    whole = own.replace(parameters=list(parameters.values()))

    @wraps(function)
    def wrapper(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        refuse_unknown(kwargs, parameters)
        try:
            bound = whole.bind(*args, **kwargs)
        except TypeError as error:
            name = function.__qualname__.removesuffix(".__init__")
            raise InputError(f"Cannot call {name}: {error}; see help(refgame.{name}).") from None
        bound.arguments.update({name: _argument(parameters[name], value) for name, value in bound.arguments.items()})
        return function(*bound.args, **only_set(bound.kwargs))

    vars(wrapper)["__signature__"] = whole
    if options:
        listed = "\n".join(f"{name}: {option.described}" for name, option in options.items())
        wrapper.__doc__ = f"{cleandoc(function.__doc__ or '')}\n\n{listed}"
    return wrapper


def _argument(parameter: Parameter, value: Any) -> Any:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return tuple(converted(parameter.name, one, parameter.annotation) for one in value)
    return converted(parameter.name, value, parameter.annotation)
