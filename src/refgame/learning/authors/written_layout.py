"""Reads the layout that a model declared. Its form may vary, but nothing in it is guessed or mended."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from refgame.core.codebook import TAG_MARK, Clip, Layout
from refgame.core.payloads import Task
from refgame.formats.prompts import FormError
from refgame.formats.rendering import folded

_NAMED_MARKS = {"none": "", "space": " ", "comma": ","}


class LayoutError(FormError):
    """The rest of the codebook can be read."""


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")  # an unknown setting may change what a message looks like


class _Uncoded(_Part):
    field: str
    prefix: str | None = None
    width: int | None = Field(None, ge=0)


class _Tags(_Part):
    before: str | None = None
    mark: str | None = TAG_MARK


class _Layout(_Part):
    order: list[str] | str
    separator: str | None = None
    gaps: bool | None = None
    uncoded: list[_Uncoded | str] | None = None
    tags: _Tags | bool | None = None


def written_layout(task: Task, value: Any) -> Layout:
    try:
        written = _Layout.model_validate(value)
    except ValidationError as error:
        raise LayoutError("layout_unread", part=next(iter(error.errors()[0]["loc"]), "")) from None
    listed = written.order.split(",") if isinstance(written.order, str) else written.order
    order = [_field(task, name) for name in listed]
    if twice := [name for place, name in enumerate(order) if name in order[:place]]:
        raise LayoutError("layout_field", field=twice[0], twice=True)
    separator, tags = _mark(written.separator), _Tags() if written.tags is True else written.tags or None
    if not (order or tags):
        raise LayoutError("layout_unread", part="order")
    if tags and not (_mark(tags.before) or separator):
        raise LayoutError("layout_unread", part="tags.before")
    uncoded = [_Uncoded(field=one) if isinstance(one, str) else one for one in written.uncoded or ()]
    return Layout(
        order=tuple(order),
        separator=separator,
        gaps=written.gaps is not False,
        clips=tuple(
            Clip(field=_field(task, one.field), prefix=one.prefix or "", width=one.width or None) for one in uncoded
        ),
        tagged=bool(tags),
        tag_separator=(_mark(tags.before) or None) if tags else None,
        tag_mark=_mark(tags.mark) if tags else TAG_MARK,
        brief=True,
    )


def _mark(text: str | None) -> str:
    return _NAMED_MARKS.get((text or "").lower(), text or "")


def _field(task: Task, name: str) -> str:
    alike = [name] if name in task.field_names else [one for one in task.field_names if folded(one) == folded(name)]
    if len(alike) != 1:
        raise LayoutError("layout_field", field=name, twice=False)
    return alike[0]
