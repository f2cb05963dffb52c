"""Each kind of model has its own settings, and those of format version 1 still open."""

import gzip
import hashlib
import json
from pathlib import Path

import pytest

from refgame import Agent, InputError
from refgame.core.calls import CHECK, Request, Turn
from refgame.core.config import RunConfig
from refgame.core.models import EndpointModel, MockModel
from refgame.models.profiles import resolve_model
from refgame.models.requests import request_body
from refgame.store.folder import RunFolder
from refgame.store.migrations import migrated

FINISHED = Path(__file__).parent / "released" / "version-1" / "finished"
STORED = json.loads((FINISHED / "config.json").read_bytes())
UNSET = {
    "base_url": None, "api_key_env": None, "temperature": 0.0, "structured_output": True, "constrain_picks": False,
    "reasoning_allowance": 4096, "token_limit_parameter": "max_completion_tokens", "timeout": 300.0,
    "reasoning_effort": None, "omit": [], "context_tokens": None, "system": {}, "extra_body": {}, "price": None,
    "error_rate": 0.0,
}  # fmt: skip


def test_a_released_run_finds_the_checks_that_it_paid_for():
    calls = map(json.loads, gzip.decompress((FINISHED / "calls.jsonl.gz").read_bytes()).splitlines())
    paid = {call["key"]["role"] for call in calls if call["key"]["phase"] == CHECK}
    assert paid == {hashlib.sha256(m.identity.encode()).hexdigest()[:8] for m in RunFolder(FINISHED).config().models}


@pytest.mark.parametrize(
    ("source", "stored"),
    [
        ("mock:0.2", {"kind": "mock", "name": "mock", "error_rate": 0.2, "reasoning_allowance": 0}),
        (
            "local:a/b",
            {"kind": "local", "name": "a/b", "reasoning_allowance": 0, "constrain_picks": True, "timeout": 1800},
        ),
        (Agent(str, "mine"), {"kind": "function", "name": "mine", "structured_output": False}),
    ],
)
def test_each_kind_of_version_1_opens_as_the_same_model_and_asks_the_same(source, stored):
    old = UNSET | stored
    probe = {"arm": "json", "kind": "outsider", "label": "outsider", "reader": old}
    config = RunConfig.checked(
        migrated(STORED | {"sender": old, "receiver": old, "members": [old], "probes": [probe]}), ""
    )
    assert config.models == [resolve_model(source)] * 4
    body = request_body(config.sender, Request([Turn(role="user", content="Hi")], 20, None))
    assert json.dumps(body) == (
        f'{{"model": "{old["name"]}", "messages": [{{"role": "user", "content": "Hi"}}], "temperature": 0.0, '
        f'"max_completion_tokens": {20 + old["reasoning_allowance"]}}}'
    )


def test_a_setting_of_another_kind_is_refused():
    with pytest.raises(InputError, match="`error_rate` is not a setting"):
        EndpointModel.checked({"name": "m", "base_url": "http://127.0.0.1:9/v1", "error_rate": 0.1}, "m.toml")
    with pytest.raises(InputError, match="`base_url` is not a setting"):
        MockModel.checked({"base_url": "http://127.0.0.1:9/v1"}, "mock")
