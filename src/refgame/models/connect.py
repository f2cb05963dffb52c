"""Opens the endpoint behind a model's settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from urllib.parse import urlsplit

import httpx2

from refgame.core.models import ModelConfig
from refgame.models.client import Connection
from refgame.models.keys import is_loopback, is_sdk_endpoint, key_for
from refgame.models.mock import HEADER, mock_header

_ANY_NUMBER = httpx2.Limits(max_connections=None, max_keepalive_connections=None)  # the client limits concurrency
_tls = cache(httpx2.create_ssl_context)  # loading the certificates takes as long as thirty calls


@contextmanager
def connect(model: ModelConfig) -> Iterator[Connection]:
    """Blocks while a local model is fetched and loaded."""
    if model.kind == "local":
        from refgame.models.local.engine import embedded_engine

        with embedded_engine(model.name) as connection:
            yield connection
    else:
        assert model.kind == "endpoint"  # a function needs no connection
        url = model.base_url
        key = key_for(model)
        remote = not is_loopback(url)  # loopback has no proxy
        http = partial(httpx2.AsyncClient, limits=_ANY_NUMBER, trust_env=remote, verify=_tls(trust_env=remote))
        if is_loopback(url) and urlsplit(url).path.startswith("/mock/"):
            http = partial(http, event_hooks={"request": [_add_mock_header]})
        yield Connection(url, key, http, sdk_headers=is_sdk_endpoint(url))


async def _add_mock_header(request: httpx2.Request) -> None:
    request.headers[HEADER] = mock_header()
