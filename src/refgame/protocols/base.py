"""What every protocol provides."""

from copy import copy
from typing import Any, ClassVar, Self

from refgame.core.codebook import Codebook
from refgame.core.payloads import Payload, Task
from refgame.core.protocols import ProtocolConfig
from refgame.core.settings import GameSettings
from refgame.formats.prompts import Prompts, render_template
from refgame.formats.rendering import render_sentence
from refgame.protocols.codebook_text import render_codebook
from refgame.protocols.layout import LayoutCodec


class Protocol:
    """Instructions for writing a message, a check of one and, where it is regular, an encoder and a decoder.

    To add a protocol, subclass this and list the class in `registry.KINDS`.
    """

    learned: ClassVar[bool] = False
    """Whether each pair works out a codebook of its own."""
    default_instructions: ClassVar[str | None] = None
    """With these, `--protocols` takes the kind's name with no TOML file."""

    schema: dict[str, Any] | None = None
    """What a message is validated against, if it is JSON."""
    sent_schema: dict[str, Any] | None = None
    """What the server should hold the sender to, where it can."""
    codebook = Codebook()
    codec: LayoutCodec | None = None
    """That of the codebook's layout."""

    def __init__(self, config: ProtocolConfig, task: Task, settings: GameSettings) -> None:
        self.config, self.task, self.settings = config, task, settings

    def with_codebook(self, codebook: Codebook) -> Self:
        changed = copy(self)
        changed.codebook, changed.codec = codebook, LayoutCodec(codebook) if codebook.layout else None
        return changed

    def instructions(self, prompts: Prompts, **values: Any) -> str:
        """A subclass adds the `values` that its template may use beside `fields` and `codebook`."""
        values |= {"fields": self.task.fields, "codebook": render_codebook(self.codebook, prompts)}
        return render_template(self.config.instructions, f"the instructions of {self.config.name!r}", values)

    def validate(self, text: str) -> str:
        """The form of the sender's text that the receiver gets. Raises `UnreadableError` if it is no valid message."""
        return text

    def encode(self, payload: Payload) -> str | None:
        """None where only a model can write the message."""
        return self.codec.encode(payload) if self.codec else None

    def decode(self, message: str) -> Payload:
        """None where only a model can read it. Raises `UnreadableError` unless the message has exactly one reading."""
        return self.codec.decode(message) if self.codec else None

    def approximate(self, payload: Payload) -> str:
        """What the mock sends where there is no encoder."""
        return self.config.examples[0].message if self.config.examples else render_sentence(payload)
