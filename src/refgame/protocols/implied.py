"""What a layout needs to know of its task, so that a message can be decoded without the task."""

from collections import defaultdict

from refgame.core.codebook import FIELD_NAMES, Clip, Code, Codebook, Layout
from refgame.core.payloads import Task
from refgame.protocols.codebook_text import group_and_value


def shared_codes(codebook: Codebook, task: Task) -> list[Code]:
    """The codes that are filed under no field, each for every field that it fits and that has none of its own.

    `ATL` fits any field with that value. `airport: ATL` fits where the airports are most of the field's values.
    """
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for code in (code for code in codebook.codes if code.field is None):
        group, value = group_and_value(code.meaning)
        groups[group][value] = code.code
    table, found = codebook.table(), []
    listed = {field.name: field.values for field in task.fields} | {FIELD_NAMES: tuple(task.field_names)}
    for group, codes in sorted(groups.items()):
        for name, values in listed.items():
            fitting = list(codes) if group == name else [value for value in values if value in codes]
            if group in (name, "") or (group not in listed and 2 * len(fitting) > min(len(values), len(codes))):
                found += [Code(field=name, meaning=v, code=codes[v]) for v in fitting if v not in table.get(name, ())]
    return found


def declared_table(codebook: Codebook) -> dict[str, dict[str, str]]:
    """Field to value to code, for the codes that the author wrote down, shared ones included."""
    written = {(group_and_value(c.meaning)[1] if c.field is None else c.meaning, c.code) for c in codebook.codes}
    tables = ((name, dict(e for e in codes.items() if e in written)) for name, codes in codebook.full_table().items())
    return {name: codes for name, codes in tables if codes}


def completed(layout: Layout, codebook: Codebook, task: Task, learned: tuple[Code, ...] = ()) -> Layout:
    """With the shared codes, and with each value that has no code standing for itself."""
    implied = [*shared_codes(codebook, task), *learned]
    table = Codebook(codes=(*implied, *codebook.codes)).table()
    clips = {clip.field: clip for clip in layout.clips if clip != Clip(field=clip.field)}
    others = [name for name in task.field_names if layout.tagged and name not in layout.order]
    for field in (field for field in task.fields if field.name in (*layout.order, *others)):
        codes, clip = table.get(field.name, {}), clips.get(field.name, Clip(field=field.name))
        uncoded = [value for value in field.values if value not in codes]
        # With no separator to end a value, the listed ones show where it ends.
        delimited = field.name in others or (layout.separator and layout.gaps)
        if uncoded and not clip.width and (codes or not delimited):
            implied += [Code(field=field.name, meaning=value, code=clip.applied(value)) for value in uncoded]
        elif codes and not field.values:
            clips[field.name] = clip
    names = table.get(FIELD_NAMES, {})
    if names or not layout.tag_mark:
        implied += [Code(field=FIELD_NAMES, meaning=name, code=name) for name in others if name not in names]
    optional = tuple(field.name for field in task.fields if field.optional and field.name in layout.order)
    return layout.model_copy(update={"implied": tuple(implied), "clips": tuple(clips.values()), "optional": optional})
