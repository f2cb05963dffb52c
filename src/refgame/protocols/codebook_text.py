"""A codebook in words, as agents and reports show it."""

from refgame.core.codebook import TAG_MARK, Clip, Code, Codebook, Layout
from refgame.formats.prompts import Prompts
from refgame.formats.rendering import quote, render_item, render_name


def render_codebook(codebook: Codebook, prompts: Prompts | None = None) -> str:
    prompts, layout = prompts or Prompts(), codebook.layout
    lines = [
        f"{render_name(field)}: " + ", ".join(_entry(code, value) for value, code in codes.items())
        for field, codes in codebook.table().items()
    ]
    lines += [_entry(code.code, code.meaning) for code in codebook.codes if code.field is None]
    rules = layout_rules(layout, prompts) if layout and not layout.inferred else []
    rules += [" ".join(rule.split()) for rule in codebook.rules]
    return "\n".join([*lines, *(prompts.render("codebook.rule", rule=rule) for rule in rules)])


def layout_rules(layout: Layout, prompts: Prompts) -> list[str]:
    rules = [prompts.render("codebook.order", order=layout.order, separator=layout.separator)]
    if layout.tagged:
        rules.append(prompts.render("codebook.tagged", mark=TAG_MARK))
    return rules + [prompts.render("codebook.clip", field=c.field, manner=clip_rule(c, prompts)) for c in layout.clips]


def clip_rule(clip: Clip, prompts: Prompts) -> str:
    how = clip.how if clip.how in ("start", "end") else "unprefixed" if clip.prefix else "whole"
    return prompts.render(f"codebook.{how}", size=clip.size, prefix=clip.prefix)


def meaning_of(code: Code) -> str:
    return code.meaning if code.field is None else render_item({code.field: code.meaning})


def _entry(code: str, meaning: str) -> str:
    return f"{quote(code, ',=:')}={quote(meaning, ',=')}"
