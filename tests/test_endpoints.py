"""Each ready-made profile, against a loopback server with that provider's habits."""

import json

import httpx
import pytest
from support import completion, lines, serve, write

import refgame
from refgame import InputError
from refgame.formats.files import ready_made
from refgame.models.keys import key_for
from refgame.models.profiles import resolve_model

KEY = "key-0123456789"


def rejected(message, status=400, **details):
    return httpx.Response(status, json={"error": {"message": message, **details}})


def reasoning_model(call):
    if "max_tokens" in call.body or "n" in call.body:
        return rejected("Unsupported parameter: 'max_tokens'", param="max_tokens")
    if call.body.get("temperature", 1) != 1:
        return rejected("Unsupported value: 'temperature' does not support 0 with this model.", param="temperature")
    return completion(call.mock_reply, reasoning_content="Hm.")


def azure(call):
    return (
        rejected("The prompt was filtered.", code="content_filter") if "black" in call.last and call.is_sender else None
    )


def openrouter(call, seen=set()):  # noqa: B006
    if call.text not in seen:
        seen.add(call.text)
        return rejected("Provider returned error", 200, code=502)
    return "Yes." if call.is_check else None


def ollama(call):
    assert "max_completion_tokens" not in call.body
    return f"<think>Let me see.</think>{call.mock_reply}"


def anthropic(call):
    return "Yes." if call.is_check else f"```json\n{call.mock_reply}\n```"


def gemini(call):
    if unknown := call.body.keys() - {
        "model",
        "messages",
        "temperature",
        "max_completion_tokens",
        "response_format",
        "reasoning_effort",
    }:
        return httpx.Response(400, json=[{"error": {"code": 400, "message": f'Unknown name "{min(unknown)}"'}}])
    return None


def llamacpp(call):
    return "{broken" if call.is_sender and not call.is_repair and "response_format" in call.body else None


@pytest.mark.parametrize(
    ("profile", "habit", "noted"),
    [
        ("openai", reasoning_model, "would not take `temperature`"),
        ("azure", azure, None),
        ("openrouter", openrouter, "takes `response_format` and does not follow it"),
        ("ollama", ollama, None),
        ("vllm", lambda call: None, None),
        ("llamacpp", llamacpp, None),
        ("anthropic", anthropic, "takes `response_format` and does not follow it"),
        ("gemini", gemini, None),
    ],
)
def test_a_profile_plays_through_its_providers_habits(server, profile, habit, noted):
    server.script = server.check_script = habit
    result = server.compare(model=profile, rounds=3, trials=12)
    for trial in lines(result.folder, "trials.jsonl"):
        if trial["phase"] == "exam" and trial["arm"] != "shorthand":
            assert trial["outcome"] == (
                "refused" if profile == "azure" and "black" in trial["target"].values() else "correct"
            )
    notes = [note for note in result.summary.notes if note.startswith("The server") and "token counts" not in note]
    assert [noted in note for note in notes] == [True] * bool(noted)
    if habit is not openrouter:  # only the first check was ever rejected
        assert len(server.calls) == result.summary.usage.calls - 1


def test_every_profile_is_tested_and_a_paid_one_has_a_price(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://mine.openai.azure.com")
    models = {name: resolve_model(name) for name in ready_made("agents")}
    assert {name for name, model in models.items() if model.base_url.startswith("https://") and model.price} == {
        *("openai", "azure", "openrouter", "anthropic", "gemini")
    }
    assert models["azure"].base_url == "https://mine.openai.azure.com/openai/v1"
    assert resolve_model("ollama:qwen3:8b").name == "qwen3:8b"


def test_reasoning_effort_and_extra_fields_are_sent_and_an_unknown_effort_is_dropped(endpoint):
    profile = write("m.toml", 'name = "m"\nreasoning_effort = "low"\n[extra_body.provider]\nsort = "price"')
    endpoint.compare(model=profile, protocols="compact")
    assert all(
        (call.body["reasoning_effort"], call.body["provider"]) == ("low", {"sort": "price"}) for call in endpoint.calls
    )
    endpoint.script = endpoint.check_script = lambda call: (
        rejected('"m" does not support thinking') if "reasoning_effort" in call.body else None
    )
    assert "would not take `reasoning_effort`" in endpoint.compare(model=profile, protocols="compact").summary.notes[-1]


def test_a_schema_that_the_server_refuses_is_not_offered_again(endpoint):
    endpoint.script = lambda call: rejected("Invalid schema") if "response_format" in call.body else None
    assert endpoint.compare(protocols="json", concurrency=1).summary.arms["json"].accuracy.value == 1
    assert len(endpoint.calls) == 16 + 2  # the message's schema and the answer's


def test_a_prompt_that_the_server_would_cut_is_never_sent(endpoint):
    with pytest.raises(InputError, match="would cut it to 4,096"):
        endpoint.compare(model="ollama", protocols="json", examples=100, fields="size,colour,shape,pattern", budget=900)
    assert not endpoint.calls


def test_a_mistyped_reader_is_found_before_the_exam(endpoint):
    endpoint.check_script = lambda call: httpx.Response(404) if call.body["model"] == "typo" else None
    with pytest.raises(InputError, match="does not serve the model 'typo'"):
        endpoint.compare(probes=None, reader_model="typo")
    assert not endpoint.calls


@pytest.mark.parametrize(
    ("variable", "url", "sent"),
    [
        ("ANTHROPIC_API_KEY", "https://api.anthropic.com/v1", True),
        ("ANTHROPIC_API_KEY", "https://api.anthropic.com.example/v1", False),
        ("ANTHROPIC_API_KEY", "http://api.anthropic.com/v1", False),
        ("ANTHROPIC_API_KEY", "http://127.0.0.1:9/v1", False),
        ("AZURE_OPENAI_API_KEY", "https://theirs.openai.azure.com/openai/v1", False),
        ("AZURE_OPENAI_API_KEY", "https://mine.openai.azure.com/openai/v1", True),
        ("DEPLOY_TOKEN", "https://models.example/v1", False),
        ("MY_KEY", "http://127.0.0.1:9/v1", True),
    ],
)
def test_a_downloaded_profile_gets_a_key_only_for_the_keys_own_endpoint(monkeypatch, variable, url, sent):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://mine.openai.azure.com")
    monkeypatch.setenv(variable, KEY)
    profile = write("p.toml", f'name = "m"\nbase_url = {json.dumps(url)}\napi_key_env = "{variable}"')
    if not sent:
        with pytest.raises(InputError, match="confirm it with --base-url"):
            key_for(resolve_model(profile))
        resolve_model(profile, base_url=url)
    assert key_for(resolve_model(profile)) == KEY


def test_a_missing_key_is_named():
    with pytest.raises(InputError, match="set GEMINI_API_KEY"):
        refgame.compare(model="gemini", trials=2, pairs=1, protocols="json", baselines="none")


def test_a_first_call_that_fails_is_retried_and_shown(endpoint, capsys):
    endpoint.check_script = lambda call: httpx.Response(429) if len(endpoint.checks) == 1 else None
    assert endpoint.compare(protocols="json", progress=True).summary.arms["json"].accuracy.value == 1
    assert "Retry 1" in capsys.readouterr().err


def test_a_base_url_for_one_model_does_not_take_anothers_key(server, monkeypatch):
    monkeypatch.setenv("KEY_A", KEY)
    with serve() as other:
        profile = write("a.toml", f'name = "a"\nbase_url = "{other.url}"\napi_key_env = "KEY_A"')
        server.compare(model=profile, receiver_model="b", protocols="json", out="both")
        refgame.resume("both", trials=9, base_url=server.url)
        server.compare(model=profile, base_url=None, protocols="json", out="one")
        refgame.resume("one", trials=9, reader_model="b", base_url=server.url)
    assert {(call.body["model"], call.headers["authorization"]) for call in server.calls + server.checks} == {
        ("b", "Bearer none")
    }
    assert {call.body["model"] for call in other.calls} == {"a"}
