"""The models that the ready-made profiles and `init` name."""

import inspect
import re
import tomllib
from pathlib import Path
from typing import get_args

import pytest
from openai.types.shared import chat_model

from refgame.models.profiles import resolve_model

ROOT = Path(__file__).parents[1]
STARTER = ROOT / "src/refgame/api/starter/agents/mine.toml.txt"


@pytest.mark.parametrize("file", [STARTER, *(ROOT / f"agents/{n}.toml" for n in ("openai", "azure", "openrouter"))])
def test_the_sdk_lists_our_model_for_chat_and_not_as_retiring(file):
    name = tomllib.loads(file.read_text())["name"].removeprefix("openai/")
    notices = " ".join(re.findall(r'"""(.*?)"""', inspect.getsource(chat_model), re.DOTALL))
    retiring = set(re.findall(r"\w[\w.-]*\w", notices)) & set(get_args(chat_model.ChatModel))
    assert retiring & {"gpt-4.1-mini", "gpt-5.1"}, "the SDK's notices have moved; find them again"
    assert name in set(get_args(chat_model.ChatModel)) - retiring


@pytest.mark.parametrize("profile", ["openai", "azure", "openrouter", "anthropic", "gemini"])
def test_each_hosted_profile_has_a_price(profile, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://some.openai.azure.com")
    price = resolve_model(profile).price
    assert 0 < price.input < price.output
