"""Reads the codebook that a model wrote."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from refgame.core.codebook import FIELD_NAMES, Code, Codebook
from refgame.core.payloads import FieldSpec, Task
from refgame.formats.matching import same_value
from refgame.formats.prompts import FormError
from refgame.formats.rendering import parse_item
from refgame.learning.authors.written_layout import LayoutError, written_layout
from refgame.protocols.implied import completed


class _WrittenCode(BaseModel):
    meaning: str
    code: str | None


class _Written(BaseModel):
    codes: list[_WrittenCode] | None = None
    rules: list[str] | str | None = None
    layout: Any = None


def revised_codebook(task: Task, codebook: Codebook, reply: dict[str, Any]) -> Codebook:
    """A part that the reply leaves out stays as it is. A layout that cannot be read is left out."""
    try:
        return checked_codebook(task, codebook, reply)
    except LayoutError:
        return _worded(task, codebook, _read(reply))


def checked_codebook(task: Task, codebook: Codebook, reply: dict[str, Any]) -> Codebook:
    """The same, but it raises `LayoutError` for a layout that cannot be read, so that the author can be told."""
    written = _read(reply)
    revised = _worded(task, codebook, written)
    kept = codebook.layout if revised.rules == codebook.rules else None  # new rules may outdate it
    layout = written_layout(task, written.layout) if written.layout else kept
    return revised.model_copy(update={"layout": layout and completed(layout, revised, task)})


def _worded(task: Task, codebook: Codebook, written: _Written) -> Codebook:
    listed = [written.rules] if isinstance(written.rules, str) else written.rules or ()
    rules = tuple(rule.strip() for rule in listed if rule.strip()) or codebook.rules
    codes = [(_code(task, one), one.code is None) for one in written.codes or ()]
    withdrawn = [code for code, is_null in codes if is_null or not (code.code or code.field)]
    return Codebook(codes=codebook.with_codes((code for code, _ in codes), withdrawn).codes, rules=rules)


def _code(task: Task, written: _WrittenCode) -> Code:
    """Files a code under a field where its meaning is plainly one value, so that a revision can replace it."""
    code, meaning = (written.code or "").strip(), written.meaning.strip()
    rare = tuple(field.name for field in task.fields if field.rare)
    fields = [*task.fields, FieldSpec(name=FIELD_NAMES, values=rare)]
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
    with suppress(ValidationError):
        if (written := _Written.model_validate(value)).model_fields_set:
            return written
    raise FormError("codebook_form")
