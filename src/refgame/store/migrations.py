"""Brings the `config.json` of an earlier format version up to date, in memory. No other file has changed its form."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from refgame.formats.prompts import read_phrases


def _from_1(config: dict[str, Any]) -> dict[str, Any]:
    config = config | {"refgame_version": "0.1.0"}
    if config.get("command") == "train" or not isinstance(config.get("templates"), dict):
        return config
    templates = read_phrases(Path(__file__).with_name("phrases_1.toml")) | config["templates"]
    return config | {"templates": templates, "answer_schema": False}


_STEPS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {1: _from_1}


def migrated(config: dict[str, Any]) -> dict[str, Any]:
    while isinstance(version := config.get("format_version"), int) and version in _STEPS:
        config = _STEPS[version](config) | {"format_version": version + 1}
    return config
