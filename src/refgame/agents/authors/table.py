"""The scaffold for small models: the sender gives codes one field at a time, then an order and a separator."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from statistics import fmean
from typing import Any

from refgame.agents.authors.author import Author
from refgame.agents.llm import conversation
from refgame.protocols.json_protocol import strict_object
from refgame.records.calls import Turn
from refgame.records.codebook import Code, Codebook, Layout
from refgame.records.errors import UnreadableError
from refgame.records.exact_json import minified
from refgame.records.trials import Trial

_LONGEST_CODE = 3
_COLLISION_TRIES = 3
_MOST_REVISED = 4
_SEPARATORS = [" ", "-", ",", "|", "/"]

# Shows the form of a reply on words from outside the task. Without it a small model answers in initials or junk.
_FORM_VALUES = ["cat", "camel", "dog", "donkey", "wolf"]
_FORM_CODES = {1: "c m d k w", 2: "ct cm dg dn wo", 3: "cat cam dog don wol"}


class TableAuthor(Author):
    @cached_property
    def _room(self) -> int:
        """Characters for each coded field, once separators and uncoded values have theirs."""
        task = self.stage.task
        uncoded = [field.name for field in task.fields if not field.values]
        taken = fmean(sum(len(item.get(name, "")) for name in uncoded) for item in task.practice) + len(task.fields) - 1
        return int((self.stage.game.budget - taken) / max(len(task.fields) - len(uncoded), 1))

    async def propose(self, version: int) -> Codebook:
        codebook = Codebook()
        for field in self.stage.task.fields:
            if field.values:
                codebook = await self._ask_codes(version, codebook, field.name, field.values)
                codebook = await self._tell_collisions(version, codebook, field.name)
        return codebook.model_copy(update={"layout": await self._ask_layout(version)})

    def has_cause_to_revise(self, codebook: Codebook, trials: Sequence[Trial]) -> bool:
        """A small model that is asked to change what works only breaks it."""
        return bool(codebook.collisions()) or any(trial.outcome != "correct" for trial in trials)

    async def revise(self, version: int, codebook: Codebook, trials: Sequence[Trial], note: str) -> Codebook:
        if codebook.layout is None:
            return await self.propose(version)
        table = codebook.table()
        missed = Counter((name, trial.target.get(name, "")) for trial in trials for name in trial.wrong_fields)
        worst = [(name, value) for (name, value), _ in missed.most_common() if value in table.get(name, ())]
        for field in table:
            if values := [value for name, value in worst[:_MOST_REVISED] if name == field]:
                codebook = await self._ask_codes(version, codebook, field, values, "failed in practice", note)
            codebook = await self._tell_collisions(version, codebook, field)
        return codebook

    async def _tell_collisions(self, version: int, codebook: Codebook, field: str) -> Codebook:
        for _ in range(_COLLISION_TRIES):
            values = [code.meaning for group in codebook.collisions() for code in group if code.field == field]
            if not values:
                break
            codebook = await self._ask_codes(version, codebook, field, values, "are also used for other values")
        return codebook

    async def _ask_codes(
        self, version: int, codebook: Codebook, field: str, values: Sequence[str], failure: str = "", note: str = ""
    ) -> Codebook:
        length = min(max(self._room, 1), _LONGEST_CODE)
        current = codebook.table().get(field, {})
        request = partial(self.stage.prompts.render, "table_request", length=length, failure=failure)
        form = dict(zip(_FORM_VALUES, _FORM_CODES[length].split(), strict=True))
        shown = request(field="animal", values=list(form), note="", failed="", taken=()), minified(form)
        question = request(
            field=field,
            values=values,
            note=note,
            failed=", ".join(f"{current[value]}={value}" for value in values if value in current),
            taken=list(dict.fromkeys(current.values())),
        )
        turns = [*conversation(self.stage.prompts.render("table"), [shown]), Turn(role="user", content=question)]
        # Left free, a small model mixes initials with longer codes and pads with punctuation, and then misreads both.
        forms = {value: f"^[A-Za-z0-9]{{{min(len(value), length, 2)},{length}}}$" for value in values}
        schema = strict_object({value: {"type": "string", "pattern": form} for value, form in forms.items()})
        tokens = 30 + sum(20 + len(value.encode()) for value in values)
        codes = await self.ask_sender(version, turns, tokens, schema, partial(_read_codes, values))
        return codebook.with_codes(Code(field=field, meaning=value, code=codes[value]) for value in values)

    async def _ask_layout(self, version: int) -> Layout:
        names = self.stage.task.field_names
        separators = _SEPARATORS if self._room >= 1 or not all(f.values for f in self.stage.task.fields) else [""]
        suggestion = minified({"order": names, "separator": separators[0]})
        question = self.stage.prompts.render(
            "table_layout", fields=names, separators=minified(separators), suggestion=suggestion
        )
        order = {"type": "array", "items": {"enum": names}, "minItems": len(names), "maxItems": len(names)}
        schema = strict_object({"order": order, "separator": {"enum": separators}})
        tokens = 40 + sum(8 + len(name.encode()) for name in names)
        turns = [Turn(role="user", content=question)]
        return await self.ask_sender(version, turns, tokens, schema, partial(_read_layout, names), sampled=False)


def _read_codes(values: Sequence[str], written: dict[str, Any]) -> dict[str, str]:
    if missing := [value for value in values if not (isinstance(written.get(value), str) and written[value].strip())]:
        raise UnreadableError(f"These have no code: {', '.join(missing)}.")
    return {value: written[value].strip() for value in values}


def _read_layout(names: Sequence[str], written: dict[str, Any]) -> Layout:
    order, separator = written.get("order"), written.get("separator")
    if not isinstance(order, list) or sorted(map(str, order)) != sorted(names) or not isinstance(separator, str):
        raise UnreadableError(f"Give a separator, and an order that has each of these once: {', '.join(names)}.")
    return Layout(order=tuple(order), separator=separator)
