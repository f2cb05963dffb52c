"""The values alone, in a fixed order, with a backslash before whatever would break them apart."""

import re
from itertools import pairwise
from os.path import commonprefix
from typing import Any

from refgame.core.payloads import Item, Task
from refgame.core.protocols import CompactConfig
from refgame.core.settings import GameSettings
from refgame.formats.prompts import FormError, Prompts
from refgame.protocols.base import Protocol

_LETTERS = {"n": "\n", "r": "\r"}


class CompactProtocol(Protocol):
    def __init__(self, config: CompactConfig, task: Task, settings: GameSettings) -> None:
        super().__init__(config, task, settings)
        self._delimiter = config.delimiter
        self._escapes = str.maketrans(
            {"\\": "\\\\", config.delimiter: "\\" + config.delimiter, "\n": "\\n", "\r": "\\r"}
        )
        self._placed = [field.name for field in task.fields if not field.rare]
        self._rare = [field.name for field in task.fields if field.rare]
        self._prefix = "".join(commonprefix(self._rare).rpartition(".")[:2])

    def instructions(self, prompts: Prompts, **values: Any) -> str:
        listed = "".join(value for field in self.task.fields for value in field.values)
        open_text = any(field.kind in ("text", "list") and not field.values for field in self.task.fields)
        text = super().instructions(
            prompts,
            delimiter=self._delimiter,
            order=self._delimiter.join(name.translate(self._escapes) for name in self._placed),
            needs_escapes=open_text or listed.translate(self._escapes) != listed,
            rare_prefix=self._prefix,
        )
        return f"{text}\n{prompts.render('compact.equals')}" if "=" in "".join(self._rare) else text

    def validate(self, text: str) -> str:
        parts, expected = _split(text, self._delimiter), len(self._placed)
        if len(parts) < expected or (len(parts) > expected and not self._rare):
            raise FormError("value_count", expected=expected, found=len(parts))
        if not all("=" in part for part in parts[expected:]):
            raise FormError("unnamed_value", expected=expected)
        return text

    def encode(self, payload: Item) -> str:
        parts = [payload.get(name, "").translate(self._escapes) for name in self._placed]
        for name in (name for name in self._rare if name in payload):
            short = re.sub(
                r"(\\.)|=", lambda m: m[1] or "\\=", name.removeprefix(self._prefix).translate(self._escapes)
            )
            parts.append(f"{short}={payload[name].translate(self._escapes)}")
        return self._delimiter.join(parts)

    def decode(self, message: str) -> Item:
        parts = _split(self.validate(message), self._delimiter)
        item = dict(zip(self._placed, parts, strict=False))
        for name, *rest in (_split(part, "=") for part in parts[len(self._placed) :]):
            item[self._prefix + _unescaped(name)] = "=".join(rest)
        return {name: _unescaped(value) for name, value in item.items() if value}


def _split(text: str, delimiter: str) -> list[str]:
    """The parts between delimiters, with their escapes still in them."""
    cuts = [
        found.start() for found in re.finditer(rf"\\.|{re.escape(delimiter)}", text, re.DOTALL) if len(found[0]) == 1
    ]
    return [text[start + 1 : end] for start, end in pairwise([-1, *cuts, len(text)])]


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _LETTERS.get(found[1], found[1]), text, flags=re.DOTALL)
