import os
import runpy
from pathlib import Path

import pytest
import respx
import tenacity
from hypothesis import HealthCheck, settings
from support import Endpoint, serve

GUARD = Path(__file__).parent / "loopback_only"
os.environ["JAX_ENABLE_COMPILATION_CACHE"] = "false"  # it would outlive the folder of the test that opened it
runpy.run_path(str(GUARD / "sitecustomize.py"))

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's keys, proxies, cache or working folder."""
    for name in list(os.environ):
        if name.startswith("OPENAI_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("REFGAME_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("PYTHONPATH", str(GUARD))
    monkeypatch.setattr("refgame.models.client.BACKOFF", tenacity.wait_none())
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def endpoint():
    """A scriptable endpoint behind respx. The SDK's transport is known to respx through pytest-httpx2."""
    made = Endpoint("http://127.0.0.1:9/v1")
    with respx.mock(using="httpcore2", assert_all_called=False) as router:
        router.post(f"{made.url}/chat/completions").mock(side_effect=made.respond)
        yield made


@pytest.fixture
def server():
    """The same on a real loopback socket."""
    with serve() as made:
        yield made


@pytest.fixture
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside data sets are not here")
    return folder
