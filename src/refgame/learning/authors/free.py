"""The sender writes whatever codes and rules it likes."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from refgame.agents.llm import conversation
from refgame.core.calls import Turn
from refgame.core.codebook import FIELD_NAMES, Code, Codebook
from refgame.core.payloads import FieldSpec
from refgame.core.trials import Trial
from refgame.formats.prompts import FormError
from refgame.formats.rendering import parse_item
from refgame.learning.authors.author import Author


class _WrittenCode(BaseModel):
    meaning: str
    code: str | None


class _Written(BaseModel):
    codes: list[_WrittenCode] | None = None
    rules: list[str] | str | None = None


class FreeAuthor(Author):
    async def propose(self, version: int) -> Codebook:
        return await self._write(
            version, Codebook(), self.stage.prompts.render("codebook_proposal", lesson=self.lesson)
        )

    async def revise(self, version: int, codebook: Codebook, trials: Sequence[Trial], note: str) -> Codebook:
        collisions = [
            self.stage.prompts.render("codebook.collision", code=group[0].code, meanings=[c.described for c in group])
            for group in codebook.collisions()
        ]
        question = self.stage.prompts.render(
            "codebook_revision",
            codebook=codebook.render(self.stage.prompts),
            results=self.results(trials),
            collisions=collisions,
            note=note,
        )
        return await self._write(version, codebook, question)

    async def _write(self, version: int, codebook: Codebook, question: str) -> Codebook:
        task, game = self.stage.task, self.stage.game
        system = self.stage.prompts.render(
            "codebook",
            budget=game.budget,
            picking=game.answer == "pick",
            fields=self.stage.described_fields,
            samples=[self.stage.prompts.render("turn.pictured_sample")]
            if self.stage.unlabelled
            else [draw.target for draw in self.samples],
            open_fields=[field.name for field in task.fields if not field.values],
        )
        if self.stage.unlabelled:  # a system turn can hold no picture
            question = "\n".join([*(draw.cue or "" for draw in self.samples), question])
        turns = [*conversation(system), Turn(role="user", content=question)]
        tokens = 500 + sum(
            25 + len(f.name) + len(value) for f in task.fields for value in (*f.values, *[f.name] * f.rare)
        )
        schema = json.loads(self.stage.prompts.render("codebook.schema"))
        written = await self.ask_sender(version, turns, tokens, schema, _read)
        listed = [written.rules] if isinstance(written.rules, str) else written.rules or ()
        rules = tuple(rule.strip() for rule in listed if rule.strip()) or codebook.rules
        codes = [(self._code(one), one.code is None) for one in written.codes or ()]
        withdrawn = [code for code, is_null in codes if is_null or not (code.code or code.field)]
        return codebook.with_codes((code for code, _ in codes), withdrawn).model_copy(update={"rules": rules})

    def _code(self, written: _WrittenCode) -> Code:
        """Files a code under a field where its meaning is plainly one value, so that a revision can replace it."""
        code, meaning = (written.code or "").strip(), written.meaning.strip()
        rare = tuple(field.name for field in self.stage.task.fields if field.rare)
        fields = [*self.stage.task.fields, FieldSpec(name=FIELD_NAMES, values=rare)]
        named = parse_item(meaning, [field.name for field in fields])
        if len(named) > 1 or len(parse_item(meaning)) > 1:
            return Code(code=code, meaning=meaning)
        matches = [
            Code(code=code, meaning=value, field=field.name)
            for field in fields
            for value in field.values
            if field.same(value, named.get(field.name) if named else meaning)
        ]
        return matches[0] if len(matches) == 1 else Code(code=code, meaning=meaning)


def _read(value: dict[str, Any]) -> _Written:
    """A part that is left out stays as it is."""
    with suppress(ValidationError):
        if (written := _Written.model_validate(value)).model_fields_set:
            return written
    raise FormError("codebook_form")
