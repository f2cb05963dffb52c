"""Conditions on a summary, such as `arms.shorthand.accuracy.low>=0.9`, for gating CI."""

import json
import operator
import re
from collections.abc import Callable, Sequence
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from refgame.records.base import Record
from refgame.records.config import RunConfig
from refgame.records.errors import InputError
from refgame.records.items import Task
from refgame.records.summary import Summary

_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}


class Checked(Record):
    requirement: str
    value: float | bool | str | None
    passed: bool


class Requirement:
    def __init__(self, text: str, config: RunConfig, task: Task) -> None:
        """Raises `InputError` unless the run's summary will have this path, and it can be compared in this way."""
        parsed = re.fullmatch(rf"\s*([^<>=!]+?)\s*({'|'.join(_TESTS)})\s*([^<>=\s].*?)\s*", text)
        if not parsed:
            raise InputError(f"Cannot read --require {text!r}; write it as 'arms.json.accuracy.low>=0.9'.")
        self._text, self._path, self._test = text, parsed[1].split("."), _TESTS[parsed[2]]
        if self._path[2:3] == ["field_accuracy"] and self._path[3:]:  # a field's name may hold dots
            self._path[3:] = [".".join(self._path[3:])]
        kind = self._kind_at(config, task)
        try:
            self._wanted = parsed[3].strip("\"'") if kind is str else json.loads(parsed[3])
        except ValueError:
            self._wanted = None
        ordered = parsed[2] not in ("==", "!=")
        if not (
            type(self._wanted) in (int, float) if kind in (int, float) else type(self._wanted) is kind and not ordered
        ):
            example = {str: "==json", bool: "==false"}.get(kind, ">=0.9")
            raise InputError(f"Cannot compare in --require {text!r}; write it as {parsed[1]}{example}.")

    def _kind_at(self, config: RunConfig, task: Task) -> type:
        node: Any = Summary
        for depth, step in enumerate(self._path):
            children = _children(node, self._path[:depth], step, config, task)
            if step not in children:
                choices = f"choose from {', '.join(children)}" if children else "the path ends before it"
                raise InputError(f"The summary has no {'.'.join(self._path[: depth + 1])} to --require; {choices}.")
            node = _required(children[step])
        if get_origin(node) is Literal:
            return str
        if node not in (int, float, str, bool):
            parts = ", ".join(_children(node, self._path, "0", config, task))
            raise InputError(f"{'.'.join(self._path)} is no single value to --require; add one of {parts}.")
        return type(node())

    def check(self, summary: dict[str, Any]) -> Checked:
        """A null fails, whatever the comparison."""
        value: Any = summary
        for step in self._path:
            value = (
                dict(zip(map(str, range(len(value))), value, strict=True)) if isinstance(value, list) else value or {}
            ).get(step)
        return Checked(
            requirement=self._text, value=value, passed=value is not None and self._test(value, self._wanted)
        )


def _required(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType):
        return next(option for option in get_args(annotation) if option is not NoneType)
    return annotation


def _children(node: Any, path: Sequence[str], step: str, config: RunConfig, task: Task) -> dict[str, Any]:
    if get_origin(node) in (list, tuple):
        return {step if step.isdecimal() else "0": get_args(node)[0]}
    if get_origin(node) is dict:
        key, value = get_args(node)
        judged = [protocol.name for protocol in config.protocols if protocol.name != config.decision.reference]
        names: dict[str, Sequence[str]] = {
            "arms": config.arms if len(path) == 1 else judged,
            "probes": [probe.label for probe in config.probes if probe.arm in path[1:2]],
            "field_accuracy": task.field_names,
            "inapplicable": [baseline.name for baseline in config.baselines if baseline.obstacle],
        }
        return dict.fromkeys(names.get(path[-1], get_args(key)), value)
    if isinstance(node, type) and issubclass(node, BaseModel):
        return {name: field.annotation for name, field in node.model_fields.items()}
    return {}
