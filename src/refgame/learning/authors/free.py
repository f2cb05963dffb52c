"""The sender writes whatever codes and rules it likes."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any

from pydantic import BaseModel, ValidationError

from refgame.agents.mock import inventing
from refgame.core.calls import Turn, conversation
from refgame.core.codebook import FIELD_NAMES, Code, Codebook
from refgame.core.payloads import FieldSpec
from refgame.core.trials import Trial
from refgame.formats.matching import same_value
from refgame.formats.prompts import FormError
from refgame.formats.rendering import parse_item
from refgame.learning.authors.author import Author, lesson_text
from refgame.protocols.codebook_text import meaning_of, render_codebook

_SAMPLES = 5


class _WrittenCode(BaseModel):
    meaning: str
    code: str | None


class _Written(BaseModel):
    codes: list[_WrittenCode] | None = None
    rules: list[str] | str | None = None


class FreeAuthor(Author):
    async def propose(self, version: int) -> Codebook:
        question = self.render("codebook_proposal", lesson=lesson_text(self.game, self.lesson))
        return await self._write(version, Codebook(), question, partial(inventing.proposal, self.game, self.lesson))

    async def revise(self, version: int, codebook: Codebook, trials: Sequence[Trial], note: str) -> Codebook:
        collisions = [
            self.render("codebook.collision", code=group[0].code, meanings=list(map(meaning_of, group)))
            for group in codebook.collisions()
        ]
        shown, results = render_codebook(codebook, self.game.prompts), self.results(trials)
        question = self.render("codebook_revision", codebook=shown, results=results, collisions=collisions, note=note)
        return await self._write(version, codebook, question, partial(inventing.revision, self.game, codebook))

    async def _write(self, version: int, codebook: Codebook, question: str, mock: Callable[[Random], str]) -> Codebook:
        game, fields, samples = self.game, self.task.fields, self.game.schedule.samples(self.pair, _SAMPLES)
        system = self.render(
            "codebook",
            budget=game.settings.budget,
            fields=game.field_list,
            samples=[self.render("turn.pictured_sample")] if game.hides_fields else [draw.target for draw in samples],
            open_fields=[field.name for field in fields if not field.values],
        )
        if game.hides_fields:  # a system turn can hold no picture
            question = "\n".join([*(draw.cue or "" for draw in samples), question])
        turns = [*conversation(system), Turn(role="user", content=question)]
        coded = [(f.name, value) for f in fields for value in (*f.values, *([f.name] if f.rare else ()))]
        tokens = 500 + sum(25 + len(name) + len(value) for name, value in coded)
        schema = json.loads(self.render("codebook.schema"))
        written = await self.ask_sender(version, turns, tokens, schema, _read, mock)
        listed = [written.rules] if isinstance(written.rules, str) else written.rules or ()
        rules = tuple(rule.strip() for rule in listed if rule.strip()) or codebook.rules
        codes = [(self._code(one), one.code is None) for one in written.codes or ()]
        withdrawn = [code for code, is_null in codes if is_null or not (code.code or code.field)]
        return codebook.with_codes((code for code, _ in codes), withdrawn).model_copy(update={"rules": rules})

    def _code(self, written: _WrittenCode) -> Code:
        """Files a code under a field where its meaning is plainly one value, so that a revision can replace it."""
        code, meaning = (written.code or "").strip(), written.meaning.strip()
        rare = tuple(field.name for field in self.task.fields if field.rare)
        fields = [*self.task.fields, FieldSpec(name=FIELD_NAMES, values=rare)]
        named = parse_item(meaning, [field.name for field in fields])
        if len(named) > 1 or len(parse_item(meaning)) > 1:
            return Code(code=code, meaning=meaning)
        matches = [
            Code(code=code, meaning=value, field=field.name)
            for field in fields
            for value in field.values
            if same_value(field, value, named.get(field.name) if named else meaning)
        ]
        return matches[0] if len(matches) == 1 else Code(code=code, meaning=meaning)


def _read(value: dict[str, Any]) -> _Written:
    """A part that is left out stays as it is."""
    with suppress(ValidationError):
        if (written := _Written.model_validate(value)).model_fields_set:
            return written
    raise FormError("codebook_form")
