"""Turns `--model` and `--base-url` into a model's settings. A profile is a TOML file of an endpoint's settings."""

import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import urlsplit

from refgame.core.config import RunConfig
from refgame.core.errors import InputError
from refgame.core.models import EndpointModel, LocalModel, MockModel, ModelConfig
from refgame.formats.files import find_definition, read_toml
from refgame.models.functions import Agent
from refgame.models.keys import AZURE_ENDPOINT, OPENAI_KEY, OPENAI_URL, is_loopback, pair_key_with_endpoint
from refgame.models.prices import is_hosted_only, listed_price

DEFAULT_LOCAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


ModelSource: TypeAlias = str | PathLike[str] | Agent


def _profile(source: ModelSource) -> tuple[Path | None, dict[str, Any]] | None:
    """The file and the settings of a model at an endpoint, and None for any other."""
    name, _, model = str(source).partition(":")
    if callable(source) or isinstance(source, Agent) or name in ("mock", "local"):
        return None
    if model and (path := find_definition("agents", name)):
        return path, read_toml(path) | {"name": model}
    path = find_definition("agents", str(source))
    return path, read_toml(path) if path else {"name": str(source)}


def share_an_address(sources: Iterable[ModelSource]) -> bool:
    """Only then may one `--base-url` move them all. Otherwise it would take each one's key to the other's host."""
    return len({found[1].get("base_url") for found in map(_profile, sources) if found}) < 2


def resolve_model(
    source: ModelSource, base_url: str | None = None, *, trusted: bool = True, overriding: bool = True
) -> ModelConfig:
    """`source` is `local[:SOURCE]`, `mock[:ERROR_RATE]`, `PROFILE[:NAME]`, or a model's name at `base_url`.

    A `base_url` that the user typed is `trusted` with the key. Unless it is `overriding`, a profile keeps its own.
    """
    if isinstance(source, Agent):
        return source.config
    if callable(source):
        raise InputError("A function needs a name to be a model; wrap it as refgame.Agent(function, name).")
    kind, _, argument = str(source).partition(":")
    if (found := _profile(source)) is None:
        return MockModel.checked({"error_rate": argument or 0}, source) if kind == "mock" else _local(argument)
    profile, settings = found
    if "base_url" not in settings:
        settings.setdefault("api_key_env", OPENAI_KEY)
    own_address = str(settings.get("base_url", ""))
    addresses = (base_url, settings.get("base_url")) if overriding else (settings.get("base_url"), base_url)
    settings["base_url"] = next(filter(None, (*addresses, os.environ.get("OPENAI_BASE_URL"), OPENAI_URL)))
    if str(settings["base_url"]).startswith(f"${AZURE_ENDPOINT}"):
        if not (resource := os.environ.get(AZURE_ENDPOINT, "").rstrip("/")):
            raise InputError(f"Set {AZURE_ENDPOINT} to your resource, such as https://NAME.openai.azure.com.")
        settings["base_url"] = settings["base_url"].replace(f"${AZURE_ENDPOINT}", resource)
    if settings.get("kind", "endpoint") != "endpoint":
        raise InputError(f"{profile}: a profile is for an endpoint, so leave out `kind`.")
    model = EndpointModel.checked(settings, profile or "--model")
    check_base_url(model.base_url)
    if trusted and is_at(model, base_url):
        pair_key_with_endpoint(model)
    # A profile for a server on this machine, such as Ollama, is for a server of one's own wherever it is moved.
    self_served = any(map(is_loopback, (own_address, model.base_url))) and not is_hosted_only(model)
    return model if model.price or self_served else model.model_copy(update={"price": listed_price(model)})


def is_at(model: ModelConfig, base_url: str | None) -> bool:
    return model.kind == "endpoint" and model.base_url.rstrip("/") == (base_url or "").rstrip("/")


def moved(config: RunConfig, base_url: str | None, *, only_confirm: bool = False) -> RunConfig:
    """A stored run at the address that the user has just typed. Models at several addresses are never moved."""
    if not base_url:
        return config
    check_base_url(base_url)
    addresses = {model.base_url for model in config.models if model.kind == "endpoint"}
    if len(addresses) == 1 and not only_confirm:
        new = {"base_url": base_url}
        config = config.with_models(lambda model: model.model_copy(update=new) if model.kind == "endpoint" else model)
    there = [model for model in config.models if model.kind == "endpoint" and is_at(model, base_url)]
    if addresses and not (there or only_confirm):
        raise InputError("The run's models are at several addresses, so --base-url can only confirm one of them.")
    for model in there:
        pair_key_with_endpoint(model)
    return config


def _local(source: str) -> LocalModel:
    path = Path(source).expanduser()
    return LocalModel(name=str(path.resolve()) if path.is_file() else source or DEFAULT_LOCAL_MODEL)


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
