"""Checks what must hold of a run on the embedded engine, however badly a tiny model plays."""

import sys

import refgame

result = refgame.resume(sys.argv[1])
arms = result.summary.arms
assert not result.summary.mock
assert all(arms[name].trials == 4 for name in ("json", "compact", "shorthand"))
assert arms["json"].outcomes["invalid_message"] == 0, "the engine did not enforce the schema"
assert arms["json"].message.tokens_from == "tokenizer"
assert result.summary.usage.cached_tokens, "the prompt cache was never hit"

# Garbled weights would still give valid JSON, but not the target's values.
sent = result.trials.query("arm == 'json'")
copied = [f'"{value}"' in trial.message for trial in sent.itertuples() for value in trial.target.values()]
assert sum(copied) >= 0.6 * len(copied), "the converted model does not copy its target"
print("The embedded engine works.")
