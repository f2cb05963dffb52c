"""The Jinja templates of pages, charts and JUnit files."""

import base64
import hashlib
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from refgame.reporting.blocks import Block
from refgame.reporting.text import inert, unwrapped

_FOLDER = Path(__file__).parent / "templates"
_TEMPLATES = Environment(
    loader=FileSystemLoader(_FOLDER),
    autoescape=True,
    finalize=lambda value: value if hasattr(value, "__html__") or not isinstance(value, str) else inert(value),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"inert": inert, "unwrapped": unwrapped}
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(template: str, **values: Any) -> str:
    """Every value is escaped and has its invisible characters spelled out, unless the template marks it `safe`."""
    return _TEMPLATES.get_template(template).render(values)


def page(title: str, blocks: Iterable[Block], browser: dict[str, Any] | None = None) -> str:
    """One HTML file that needs nothing else. `browser` is the data for its transcript browser."""
    style, script = ((_FOLDER / name).read_text(encoding="utf-8") for name in ("page.css", "browser.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    sections = groupby(blocks, key=lambda block: type(block).__name__)
    return render(
        "page.html", title=title, sections=sections, browser=browser, style=style, script=script, script_digest=digest
    )
