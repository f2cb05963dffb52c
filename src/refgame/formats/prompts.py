"""All text that a model is shown comes from templates. A run stores its own copy, and keeps that wording for good."""

import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from refgame.core.errors import InputError, UnreadableError
from refgame.formats.exact_json import minified
from refgame.formats.rendering import quote, render_name, render_payload

_FOLDER = Path(__file__).parent.parent / "prompts"

# Sandboxed, because templates come from run folders and protocol files that others may have written.
_ENVIRONMENT = ImmutableSandboxedEnvironment(
    undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, comment_start_string="{##"
)
_ENVIRONMENT.filters.update(
    item=render_payload,
    name=render_name,
    value=lambda text: quote(text, ","),
    json=minified,
)
_ENVIRONMENT.globals.clear()


def read_phrases(path: Path) -> dict[str, str]:
    groups = tomllib.loads(path.read_text("utf-8"))
    return {f"{group}.{name}": text for group, phrases in groups.items() for name, text in phrases.items()}


@cache
def current_templates() -> dict[str, str]:
    files = {path.stem: path.read_text("utf-8") for path in sorted(_FOLDER.glob("*.j2"))}
    return files | {name: text for path in sorted(_FOLDER.glob("*.toml")) for name, text in read_phrases(path).items()}


@lru_cache(maxsize=256)
def _compiled(source: str) -> Template:
    return _ENVIRONMENT.from_string(source)


def render_template(source: str, what: str, values: Mapping[str, Any]) -> str:
    try:
        return _compiled(source).render(values).removesuffix("\n")
    except TemplateError as error:
        raise InputError(f"Cannot fill in {what} ({error}); correct the template.") from None


class FormError(UnreadableError):
    """A reply has the wrong form. `problem` names the phrase that says how."""

    def __init__(self, problem: str, **values: Any) -> None:
        self.problem, self.values = problem, values

    def __str__(self) -> str:
        return Prompts().explain(self)


class Prompts:
    def __init__(self, stored: Mapping[str, str] | None = None, **shared: Any) -> None:
        """Every template may use the `shared` values."""
        self._shared = shared
        self._templates = {**current_templates(), **(stored or {})}  # an older run lacks those that it never needed

    def render(self, template: str, /, **values: Any) -> str:
        return render_template(self._templates[template], f"the prompt {template!r}", self._shared | values)

    def explain(self, error: UnreadableError) -> str:
        """A user's own check gives its reason in the user's words."""
        return self.render(f"problem.{error.problem}", **error.values) if isinstance(error, FormError) else str(error)
