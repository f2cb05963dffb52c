"""A key goes only to the endpoint that it was named for.

A run folder may come from anyone, and names both a variable and a host. So a key is sent only where the user
has paired the two on this machine, by starting a run with them or by typing `--base-url`.
"""

import hashlib
import os
from pathlib import Path
from urllib.parse import urlsplit

from refgame.records.config import ModelConfig
from refgame.records.errors import InputError
from refgame.records.places import cache_folder

OPENAI_KEY = "OPENAI_API_KEY"
OPENAI_URL = "https://api.openai.com/v1"


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower()


def is_sdk_endpoint(url: str) -> bool:
    """Whether this is where the SDK itself would send OPENAI_API_KEY."""
    return _origin(url) in (_origin(OPENAI_URL), _origin(os.environ.get("OPENAI_BASE_URL") or OPENAI_URL))


def _pairing(model: ModelConfig) -> Path:
    name = hashlib.sha256(f"{model.api_key_env} {_origin(model.base_url or '')}".encode()).hexdigest()
    return cache_folder() / "paired-endpoints" / name


def _needs_pairing(model: ModelConfig) -> bool:
    if not model.api_key_env or not os.environ.get(model.api_key_env):
        return False
    return not (model.api_key_env == OPENAI_KEY and is_sdk_endpoint(model.base_url or ""))


def pair_key_with_endpoint(model: ModelConfig) -> None:
    if _needs_pairing(model):
        marker = _pairing(model)
        try:
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
        except OSError as error:
            raise InputError(
                f"Cannot write to {cache_folder()} ({error.strerror}); set REFGAME_CACHE to a writable folder."
            ) from None


def key_for(model: ModelConfig) -> str | None:
    key = os.environ.get(model.api_key_env or "", "").strip()
    if not key:
        if _origin(model.base_url or "") == _origin(OPENAI_URL):
            raise InputError(
                f"The model {model.name!r} would go to {OPENAI_URL}, which needs a key; "
                f"set {model.api_key_env or OPENAI_KEY}, name another server with --base-url, or use --model local."
            )
        return None
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{model.api_key_env} holds characters that no key has; set it again.")
    if _needs_pairing(model) and not _pairing(model).exists():
        raise InputError(
            f"This would send your {model.api_key_env} to {model.base_url}; "
            f"if you trust that endpoint, confirm it with --base-url {model.base_url}."
        )
    return key
