"""Scripted authors of codebooks."""

import json


def in_words(call):
    """The mock's proposal with a rule in place of its layout, so that the sender writes the worked examples."""
    if call.writes_codebook and not call.is_revision:
        codes = json.loads(call.mock_reply)["codes"]
        return json.dumps({"codes": codes, "rules": ["Write the codes in the order of the fields."]})
    return None
