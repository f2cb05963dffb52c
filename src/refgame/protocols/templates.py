"""A protocol's instructions, filled in."""

from refgame.core.codebook import Codebook
from refgame.formats.prompts import Prompts, render_template
from refgame.protocols.base import Protocol


def instructions(protocol: Protocol, codebook: Codebook, prompts: Prompts) -> str:
    values = {
        "fields": protocol.task.fields,
        "codebook": codebook.render(prompts),
        **protocol.template_values(codebook),
    }
    text = render_template(protocol.config.instructions, f"the instructions of {protocol.config.name!r}", values)
    return f"{text}\n{prompts.render('compact.equals')}" if values.get("equals_in_names") else text
