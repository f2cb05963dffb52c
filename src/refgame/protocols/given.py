"""A protocol that the user wrote down: instructions, and perhaps a codebook, a template or a pattern."""

import re
from typing import Any

from refgame.core.codebook import Codebook
from refgame.core.errors import InputError
from refgame.core.payloads import Item, Task
from refgame.core.protocols import ProtocolConfig
from refgame.formats.prompts import FormError
from refgame.formats.rendering import SLOT, filled
from refgame.protocols.base import Protocol


class GivenForm:
    def __init__(self, config: ProtocolConfig) -> None:
        self._budget = config.budget
        try:
            self._pattern = re.compile(config.pattern) if config.pattern else None
        except re.error as error:
            raise InputError(f"The pattern of {config.name} is no regular expression ({error}); correct it.") from None

    def check(self, text: str) -> None:
        if self._budget:
            check_length(text, self._budget)
        if self._pattern and not self._pattern.fullmatch(text):
            raise FormError("pattern", pattern=self._pattern.pattern)


class GivenProtocol(Protocol):
    def __init__(self, config: ProtocolConfig, task: Task, budget: int) -> None:
        super().__init__(config, task, budget)
        layout = config.codebook and config.codebook.layout
        named = [*SLOT.findall(config.template or ""), *(layout.order if layout else ())]
        if unknown := [name for name in named if name not in task.field_names]:
            raise InputError(
                f"The protocol {config.name} names the field {unknown[0]!r}, which {task.name} lacks; "
                "give the --task that it was written for."
            )
        self._form = GivenForm(config)

    def template_values(self, codebook: Codebook) -> dict[str, Any]:
        return {"budget": self.config.budget}

    def write(self, item: Item) -> str | None:
        if self.config.template:
            return filled(self.config.template, item)
        return self.config.codebook.assemble(item) if self.config.codebook else None

    def accept(self, text: str) -> str:
        self._form.check(text)
        return text


def check_length(text: str, budget: int) -> None:
    if len(text) > budget:
        raise FormError("too_long", length=len(text), budget=budget)
