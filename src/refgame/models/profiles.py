"""From what `--model` says to a model's settings."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from refgame.models.keys import OPENAI_KEY, OPENAI_URL, pair_key_with_endpoint
from refgame.models.prices import listed_price
from refgame.records.config import ModelConfig
from refgame.records.errors import InputError
from refgame.records.places import find_definition, read_toml

DEFAULT_LOCAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def resolve_model(text: str, base_url: str | None = None) -> ModelConfig:
    """`text` is `local[:SOURCE]`, `mock[:ERROR_RATE]`, a profile, or a model's name at `base_url`."""
    kind, _, argument = text.partition(":")
    if kind == "mock":
        return ModelConfig.checked({"kind": kind, "name": kind, "error_rate": argument or 0}, text)
    if kind == "local":
        return _local(argument or DEFAULT_LOCAL_MODEL)
    profile = find_definition("agents", text)
    settings = read_toml(profile) if profile else {"name": text, "api_key_env": OPENAI_KEY}
    if not profile or "base_url" not in settings:
        settings.setdefault("api_key_env", OPENAI_KEY)
    settings["base_url"] = base_url or settings.get("base_url") or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
    model = ModelConfig.checked(settings, profile or "--model")
    check_base_url(model.base_url or "")
    # A profile may have been downloaded, so its word alone does not send the usual key elsewhere.
    if base_url or model.api_key_env != OPENAI_KEY:
        pair_key_with_endpoint(model)
    return model if model.price else model.model_copy(update={"price": listed_price(model)})


def _local(source: str) -> ModelConfig:
    path = Path(source).expanduser()
    name = str(path.resolve()) if path.is_file() else source
    return ModelConfig(kind="local", name=name, reasoning_allowance=0, constrain_picks=True, timeout=1800)


def check_base_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        usable = False
    if not usable:
        raise InputError("The base URL cannot be read; write it in full, such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query:
        raise InputError(
            f"The base URL is stored with the run, so it may hold no password or query; put the key in {OPENAI_KEY}."
        )
