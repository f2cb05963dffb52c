"""A protocol's instructions, filled in."""

from refgame.protocols.base import Protocol
from refgame.records.codebook import Codebook
from refgame.records.prompts import Prompts, render_template


def instructions(protocol: Protocol, codebook: Codebook, prompts: Prompts) -> str:
    values = {
        "fields": protocol.task.fields,
        "codebook": codebook.render(prompts),
        **protocol.template_values(codebook),
    }
    text = render_template(protocol.config.instructions, f"the instructions of {protocol.config.name!r}", values)
    return f"{text}\n{prompts.render('compact.equals')}" if values.get("equals_in_names") else text
