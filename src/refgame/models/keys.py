"""A key goes only to the endpoint that it was named for.

A profile, a sweep or a run folder may come from anyone, and names both a variable and a host. So a key is sent only
to its own provider, or where the user has paired the two on this machine by typing `--base-url`.
"""

import hashlib
import ipaddress
import os
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from refgame.core.errors import InputError
from refgame.core.models import EndpointModel
from refgame.formats.files import cache_folder, read_toml, ready_made

OPENAI_KEY = "OPENAI_API_KEY"
OPENAI_URL = "https://api.openai.com/v1"
AZURE_KEY = "AZURE_OPENAI_API_KEY"
AZURE_ENDPOINT = "AZURE_OPENAI_ENDPOINT"

_SHORTEST_SECRET = 8  # a shorter key is a placeholder, and hiding it would mangle ordinary words


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower()


def is_sdk_endpoint(url: str) -> bool:
    """Whether this is where the SDK itself would send OPENAI_API_KEY."""
    return _origin(url) in (_origin(OPENAI_URL), _origin(os.environ.get("OPENAI_BASE_URL") or OPENAI_URL))


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@cache
def _providers() -> dict[str, str]:
    """The address that each ready-made profile gives its key to."""
    profiles = map(read_toml, ready_made("agents").values())
    return {one["api_key_env"]: one["base_url"] for one in profiles if "api_key_env" in one}


def _belongs_to(variable: str, url: str) -> bool:
    if variable == OPENAI_KEY:
        return is_sdk_endpoint(url)
    if variable == AZURE_KEY:
        return _origin(url) == _origin(os.environ.get(AZURE_ENDPOINT, ""))
    home = _providers().get(variable, "http://localhost")
    return is_loopback(url) if is_loopback(home) else _origin(url) == _origin(home)


def _pairing(model: EndpointModel) -> Path:
    """The file whose existence says that the user has allowed this key to go to this host."""
    name = hashlib.sha256(f"{model.api_key_env} {_origin(model.base_url)}".encode()).hexdigest()
    return cache_folder() / "paired-endpoints" / name


def _needs_pairing(model: EndpointModel) -> bool:
    if not model.api_key_env or not os.environ.get(model.api_key_env):
        return False
    return not _belongs_to(model.api_key_env, model.base_url)


def pair_key_with_endpoint(model: EndpointModel) -> None:
    if _needs_pairing(model):
        marker = _pairing(model)
        try:
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
        except OSError as error:
            raise InputError(
                f"Cannot write to {cache_folder()} ({error.strerror}); set REFGAME_CACHE to a writable folder."
            ) from None


def echo_pattern(key: str | None) -> re.Pattern[str] | None:
    """Matches the key with any of its characters escaped, as they are in JSON that is quoted inside a string."""
    if not key or len(key) < _SHORTEST_SECRET:
        return None
    return re.compile("".join(rf"(?:{re.escape(c)}|\\{{1,8}}(?:{re.escape(c)}|(?i:u{ord(c):04x})))" for c in key))


def without_key(value: Any, echo: re.Pattern[str] | None) -> Any:
    """Decoded JSON, with the key hidden in each of its strings."""
    if echo is None:
        return value
    if isinstance(value, dict):
        return {without_key(name, echo): without_key(inner, echo) for name, inner in value.items()}
    if isinstance(value, list):
        return [without_key(inner, echo) for inner in value]
    return echo.sub("[key]", value) if isinstance(value, str) else value


def key_for(model: EndpointModel) -> str | None:
    key = os.environ.get(model.api_key_env or "", "").strip()
    if not key:
        if _origin(model.base_url) == _origin(OPENAI_URL):
            raise InputError(
                f"The model {model.name!r} would go to {OPENAI_URL}, which needs a key; "
                f"set {model.api_key_env or OPENAI_KEY}, name another server with --base-url, or use --model local."
            )
        if model.api_key_env not in (None, OPENAI_KEY) and not is_loopback(model.base_url):
            raise InputError(f"{model.base_url} needs a key; set {model.api_key_env}.")
        return None
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{model.api_key_env} holds characters that no key has; set it again.")
    if _needs_pairing(model) and not _pairing(model).exists():
        raise InputError(
            f"This would send your {model.api_key_env} to {model.base_url}; "
            f"if you trust that endpoint, confirm it with --base-url {model.base_url}."
        )
    return key
