"""Tells reasoning that a server leaves in a reply from the reply itself."""

import re

_BLOCK = re.compile(r"\s*<(think|thinking|reasoning)>.*?</\1>", re.DOTALL | re.IGNORECASE)
_UNCLOSED = re.compile(r"\s*<(think|thinking|reasoning)>", re.IGNORECASE)
_LONE_CLOSING_TAG = re.compile(r".*</think>", re.DOTALL | re.IGNORECASE)  # the chat template wrote the opening one


def without_reasoning(content: str, *, cut_off: bool) -> str:
    while block := _BLOCK.match(content):
        content = content[block.end() :]
    if cut_off and _UNCLOSED.match(content):
        return ""
    return content[tag.end() :] if (tag := _LONE_CLOSING_TAG.match(content)) else content
