"""The client against endpoints that fail, stall and object."""

import random
import socket
import time
from email.utils import formatdate
from pathlib import Path

import httpx
import pytest
from support import completion, lines, sorted_lines, timeless, write

import refgame
from refgame.core.models import EndpointModel
from refgame.models.failures import TransientError, failure
from refgame.models.replies import read_reply

ONE = {"protocols": "json", "trials": 1}
KEY = "sk-test-0123456789abcdef"


def error(status, message="no", headers=None, **details):
    return httpx.Response(status, json={"error": {"message": message, **details}}, headers=headers)


def test_a_third_of_calls_failing_changes_nothing(server):
    clean = server.compare()
    rng = random.Random(0)
    faults = [
        error(429, headers={"retry-after-ms": "1"}),
        error(500),
        error(200),
        httpx.Response(200, text="<html>Bad gateway</html>"),
        httpx.Response(200, text='{"choices": [{"mess'),
        httpx.Response(200, json={"choices": []}),
        httpx.Response(200, json={"choices": [{"message": {"content": "par"}, "finish_reason": "error"}]}),
        None,
    ]

    def flaky(call):
        if rng.random() > 0.3:
            return None
        if (fault := rng.choice(faults)) is None:
            raise ConnectionResetError
        return fault

    server.script = flaky
    faulty = server.compare()
    assert len(server.calls) > 2.2 * clean.summary.usage.calls
    assert sorted_lines(faulty.folder, "trials.jsonl") == sorted_lines(clean.folder, "trials.jsonl")
    assert timeless(faulty.summary) == timeless(clean.summary)


def test_a_stalled_call_is_retried_and_shown(server, capsys):
    profile = write("slow.toml", 'name = "m"\ntimeout = 0.3')
    server.script = lambda call: time.sleep(1) if len(server.calls) == 1 else None
    assert server.compare(model=profile, progress=True, **ONE).summary.arms["json"].accuracy.value == 1
    assert "no reply in 0.3 s" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("response", "sends", "words"),
    [
        (error(500), 10, "failed 10 times"),
        (error(500, headers={"x-should-retry": "false"}), 1, "try later"),
        (error(429, headers={"retry-after": "3600"}), 1, "try later"),
        (error(429, code="insufficient_quota"), 1, "out of credit"),
        (error(402), 1, "out of credit"),
        (error(200, code=402), 1, "out of credit"),
        (error(401), 1, "set OPENAI_API_KEY"),
        (httpx.Response(400, json=[{"error": {"message": "API key not valid."}}]), 1, "set OPENAI_API_KEY"),
        (error(404), 1, "check the model's name"),
        (error(400, "The prompt is too long"), 2, "The prompt is too long"),
    ],
)
def test_an_endpoint_that_cannot_serve_says_why_and_leaves_no_folder(endpoint, response, sends, words):
    endpoint.script = lambda call: response
    with pytest.raises(refgame.EndpointError, match=words):
        endpoint.compare(out="run", **ONE)
    assert len(endpoint.calls) == sends
    assert not Path("run").exists()


def test_a_dead_endpoint_is_bad_input():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(refgame.EndpointError, match=r"Cannot reach .* start the server"):
            refgame.compare(model="m", base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "9"}, 1.5),
        ({"retry-after": "7"}, 7),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "-3"}, 0),
        ({}, None),
    ],
)
def test_the_wait_that_the_server_asks_for(headers, seconds):
    transient = failure(429, {}, headers, EndpointModel(name="m", base_url="http://127.0.0.1:9/v1"))
    assert isinstance(transient, TransientError)
    assert transient.wait == seconds


def test_a_wait_given_as_a_date():
    headers = {"retry-after": formatdate(time.time() + 60, usegmt=True)}
    assert 50 < failure(503, {}, headers, EndpointModel(name="m", base_url="http://127.0.0.1:9/v1")).wait <= 60


def test_what_a_server_rejects_is_left_out_and_reported(endpoint):
    def picky(call):
        for name in ("temperature", "seed", "max_completion_tokens"):
            if name in call.body:
                return error(400, f"Unsupported parameter: '{name}'")
        return error(400, "Bad request") if "response_format" in call.body else None

    endpoint.script = endpoint.check_script = picky
    result = endpoint.compare(concurrency=1)
    assert result.summary.arms["json"].accuracy.value == 1
    assert len(endpoint.checks) == 1 + 4  # each is found out once, and before the run
    assert len(endpoint.calls) == result.summary.usage.calls - 1
    assert set(endpoint.calls[-1].body) == {"model", "messages", "max_tokens"}
    assert sum("would not take" in note for note in result.summary.notes) == 4


def test_the_schema_is_both_shown_and_enforced(endpoint):
    endpoint.compare(**ONE)
    sender, receiver = endpoint.calls
    enforced = sender.body["response_format"]["json_schema"]
    assert enforced["strict"]
    assert enforced["schema"]["properties"]["size"]["enum"] == ["tiny", "small", "medium", "large"]
    assert all('"enum":["tiny","small","medium","large"]' in call.system for call in (sender, receiver))
    assert list(receiver.body["response_format"]["json_schema"]["schema"]["properties"]) == ["item"]


def test_sender_and_receiver_may_be_different_models(endpoint):
    endpoint.compare(model="big", receiver_model="small", protocols="shorthand")
    models = {
        (call.system.startswith(("You are the receiver", "You were")), call.body["model"]) for call in endpoint.calls
    }
    assert models == {(False, "big"), (True, "small")}


def test_calls_overlap_up_to_the_concurrency_and_no_further(server):
    active, peaks = [], []

    def slow(call):
        active.append(call)
        peaks.append(len(active))
        time.sleep(0.05)
        active.pop()

    server.script = slow
    server.compare(protocols="json,compact", concurrency=12)
    assert 8 < max(peaks) <= 12  # one arm has only 8 trials


def test_half_a_character_in_a_reply_is_survived(endpoint):
    endpoint.script = lambda call: "a\ud83d" if call.is_sender else None
    assert lines(endpoint.compare(protocols="english").folder, "trials.jsonl")[0]["message"] == "a?"


def test_reasoning_that_only_the_total_counts():
    usage = read_reply(completion("x", usage={"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 112})).usage
    assert (usage.output_tokens, usage.reasoning_tokens) == (102, 100)


class TestKeys:
    @pytest.fixture(autouse=True)
    def key(self, monkeypatch):
        monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def test_no_key_reaches_a_file_or_the_terminal(self, endpoint, tmp_path, capsys):
        def echoing(call):
            sent = call.headers["authorization"]
            if len(endpoint.calls) > 9:
                return error(401, f"Incorrect key {sent}")
            return error(500, sent) if len(endpoint.calls) == 1 else completion(call.mock_reply) | {"debug": sent}

        endpoint.script = echoing
        with pytest.raises(refgame.RunStoppedError) as stopped:
            endpoint.compare(progress=True)
        assert endpoint.calls[0].headers["authorization"] == f"Bearer {KEY}"
        assert KEY not in str(stopped.value) + str(capsys.readouterr())
        assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    def test_the_usual_variables_name_the_endpoint(self, endpoint, monkeypatch):
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
        monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
        endpoint.compare(base_url=None, **ONE)
        headers = endpoint.calls[0].headers
        assert (headers["authorization"], headers["openai-organization"]) == (f"Bearer {KEY}", "org-1")

    def test_a_profile_gets_no_key_or_header_that_it_did_not_name(self, endpoint, monkeypatch):
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway-Key: {KEY}\nAuthorization: Bearer {KEY}")
        monkeypatch.setenv("OPENAI_ORG_ID", KEY)
        endpoint.compare(model=write("p.toml", f'name = "m"\nbase_url = "{endpoint.url}"'), base_url=None, **ONE)
        assert KEY not in str(list(endpoint.calls[0].headers.values()))

    def test_a_profile_cannot_send_the_openai_key_elsewhere_unasked(self, endpoint):
        profile = write("p.toml", f'name = "m"\nbase_url = "{endpoint.url}"\napi_key_env = "OPENAI_API_KEY"')
        with pytest.raises(refgame.InputError, match="confirm it with --base-url"):
            endpoint.compare(model=profile, base_url=None)
        assert not endpoint.calls

    def test_nor_can_a_run_folder_from_elsewhere(self, endpoint, monkeypatch, tmp_path):
        folder = endpoint.compare(**ONE).folder
        refgame.resume(folder, trials=2)
        monkeypatch.setenv("REFGAME_CACHE", str(tmp_path / "another machine"))
        with pytest.raises(refgame.InputError, match="confirm it with --base-url"):
            refgame.resume(folder, trials=3)
        assert len(endpoint.calls) == 4
        assert refgame.resume(folder, trials=3, base_url=endpoint.url).summary.usage.calls == 6 + 1

    @pytest.mark.parametrize("url", [f"http://me:{KEY}@127.0.0.1:9/v1", f"http://127.0.0.1:9/v1?key={KEY}"])
    def test_a_key_in_the_url_is_refused(self, url):
        with pytest.raises(refgame.InputError, match="no password or query") as refused:
            refgame.compare(model="m", base_url=url)
        assert KEY not in str(refused.value)
