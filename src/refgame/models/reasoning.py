"""Tells reasoning that a server leaves in a reply from the reply itself."""

import re

REASONING_TAG = re.compile(r"</?(?:think|thinking|reasoning)>", re.IGNORECASE)

_BLOCK = re.compile(r"<(think|thinking|reasoning)>.*?(</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_LONE_CLOSING_TAG = re.compile(r"\A.*</think>", re.DOTALL | re.IGNORECASE)  # the chat template wrote the opening one
_BEFORE_A_NEW_LINE = re.compile(r"\A.*</(?:think|thinking|reasoning)>\n(?=.*\S)", re.DOTALL | re.IGNORECASE)


def without_reasoning(content: str, *, tags_in_data: bool = False) -> str:
    """Where the user's own values hold such tags, only one that ends its line closes reasoning."""
    if tags_in_data:
        return _BEFORE_A_NEW_LINE.sub("", content)
    return _LONE_CLOSING_TAG.sub("", _BLOCK.sub("", content))
