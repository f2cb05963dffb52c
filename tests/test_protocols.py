"""Protocols, the neutral rendering, and answers."""

import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import lines, mock_run, trials_of, write

from refgame.core.errors import UnreadableError
from refgame.core.payloads import FieldSpec, Task
from refgame.core.settings import GameSettings
from refgame.formats.matching import same_value, wrong_fields
from refgame.formats.rendering import parse_item, render_item
from refgame.games.answers import AnswerReader
from refgame.protocols.definitions import resolve_protocol
from refgame.protocols.registry import KINDS

AWKWARD = st.text(st.sampled_from('aB1 ;:,|="\\\n\r-*.{é\u2028'), min_size=1, max_size=8)
FIELDS = (
    FieldSpec(name="cabin", values=("economy", "business")),
    FieldSpec(name="price", kind="number"),
    FieldSpec(name="code", optional=True),
)
TASK = Task(name="t", fields=FIELDS, practice=(), heldout=(), default_answer="rebuild")
SETTINGS = GameSettings(answer="rebuild", rounds=0, round_trials=1, trials=1, pairs=1, budget=5, scaffold="none")


def protocol(name):
    return KINDS[name](resolve_protocol(name), TASK, SETTINGS)


@given(st.dictionaries(AWKWARD, AWKWARD, max_size=4))
def test_any_item_survives_the_neutral_rendering_on_one_line(item):
    text = render_item(item)
    assert (parse_item(text), "\n" in text) == (item, False)


@given(st.sampled_from(["json", "compact", "english"]), st.none() | AWKWARD)
def test_a_designed_protocol_decodes_what_it_encodes(name, code):
    item = {"cabin": "economy", "price": "1.10"} | ({"code": code} if code else {})
    assert protocol(name).decode(protocol(name).validate(protocol(name).encode(item))) == item


def test_what_the_designed_protocols_write():
    item = {"cabin": "economy", "price": "1.10", "code": "0|7"}
    assert protocol("json").encode(item) == '{"cabin":"economy","price":1.10,"code":"0|7"}'
    assert protocol("compact").encode(item) == r"economy|1.10|0\|7"
    assert protocol("compact").encode({"cabin": "economy", "price": "2"}) == "economy|2|"
    assert protocol("english").encode(item) == "The cabin is economy, price is 1.10, code is 0|7."


def test_the_enforced_schema_is_valid_and_strict():
    schema = protocol("json").sent_schema
    jsonschema.Draft202012Validator.check_schema(schema)
    assert (schema["required"], schema["additionalProperties"]) == (["cabin", "price", "code"], False)
    jsonschema.validate({"cabin": "economy", "price": 1, "code": None}, schema)


@pytest.mark.parametrize(
    "text", ['{"price": 1.10, "code": null,\n"cabin": "economy"}', '{"cabin":"economy","price":1.10}']
)
def test_json_is_made_canonical(text):
    assert protocol("json").validate(text) == '{"cabin":"economy","price":1.10}'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("json", '{"cabin":"first","price":1}'),
        ("json", '{"cabin":"economy","price":"1"}'),
        ("json", '{"cabin":"economy","price":NaN}'),
        ("json", '{"cabin":"economy"}'),
        ("json", '{"cabin":"economy","price":1,"hint":2}'),
        ("json", '{"cabin":"business","cabin":"economy","price":1}'),
        ("json", 'Sure: {"cabin":"economy","price":1}'),
        ("json", "[]"),
        ("compact", "economy|1"),
        ("compact", r"economy|1\|x"),
        ("shorthand", "sixsix"),
    ],
)
def test_invalid_messages(name, text):
    with pytest.raises(UnreadableError):
        protocol(name).validate(text)


@pytest.mark.parametrize(
    ("reply", "wrong"),
    [
        ("cabin: economy; price: 1.10; code: Ab", ()),
        ("- Code: Ab\n- Price: 1.1\n- Cabin: Economy", ()),
        ('price: 1.10; code: "Ab"; cabin: economy.', ()),
        ('{"item": "cabin: economy; price: 1.10; code: Ab"}', ()),
        ("The item is: Cabin: economy; price: 1.10; code: Ab", ()),
        ("cabin: economy; price: 1.10; code: ab", ("code",)),
        ("cabin: business; price: 1.11", ("cabin", "price", "code")),
        ("cabin: economy; price: one; code: Ab", ("price",)),
    ],
)
def test_a_rebuilt_item_is_scored_field_by_field(reply, wrong):
    target = {"cabin": "economy", "price": "1.10", "code": "Ab"}
    assert wrong_fields(FIELDS, target, AnswerReader(TASK).read(reply, "", ())) == wrong


def test_letter_case_counts_where_it_tells_values_apart():
    field = FieldSpec(name="unit", values=("mB", "MB"))
    assert not same_value(field, "mB", "MB")
    assert not same_value(field, "mB", "mb")


@settings(max_examples=10)
@given(st.lists(st.tuples(AWKWARD, AWKWARD), min_size=8, max_size=8, unique=True))
def test_awkward_values_get_through_every_designed_protocol(rows):
    text = "\n".join(json.dumps({"id": n, "a: b": a, "c": b, "end": "."}) for n, (a, b) in enumerate(rows))
    result = mock_run(write("t.jsonl", text), protocols="json,compact,english", trials=4, examples=1)
    assert {trial["outcome"] for trial in trials_of(result)} == {"correct"}


def test_the_default_budget_is_a_third_of_the_minified_json():
    # Every item is {"a1":"v?","a2":"v?","a3":"v?"}, which has 31 characters.
    assert mock_run("attributes:3x8", protocols="json").summary.game.budget == 10


@pytest.mark.parametrize("scaffold", ["none", "table"])
@pytest.mark.parametrize(("task", "budget"), [("shapes", None), ("shapes", 4), ("attributes:3x8", None)])
def test_the_mock_works_out_a_shorthand_that_carries_every_field(task, budget, scaffold):
    result = mock_run(task, protocols="shorthand", answer="rebuild", budget=budget, scaffold=scaffold, round_trials=12)
    assert result.summary.arms["shorthand"].accuracy.value == 1


def test_feedback_and_the_receivers_note_reach_the_revision(endpoint):
    endpoint.script = lambda call: "Which b?" if call.is_author and not call.schema else None
    result = endpoint.compare(protocols="shorthand", answer="rebuild", round_trials=10)
    first, second = lines(result.folder, "codebooks.jsonl")
    miss = next(trial for trial in trials_of(result, phase="practice") if trial["outcome"] == "wrong")
    revision = next(call.last for call in endpoint.calls if call.is_revision)
    assert f"Sent: {miss['message']}\n  Misread as: {render_item(miss['answer'])}" in revision
    assert "Your partner says: Which b?" in revision
    assert (first["status"], second["status"], second["receiver_note"]) == ("proposed", "revised", "Which b?")
    assert [played.accuracy == 1 for played in result.summary.arms["shorthand"].learning.rounds] == [False, True]


@pytest.mark.parametrize("reply", ["I would keep it.", '{"codes": 3}', '{"codes": [{"code": "x"}]}'])
def test_an_unreadable_revision_leaves_the_last_codebook_in_force(endpoint, reply):
    endpoint.script = lambda call: reply if call.is_revision else None
    result = endpoint.compare(protocols="shorthand")
    first, second = lines(result.folder, "codebooks.jsonl")
    assert (second["status"], second["codebook"]) == ("unreadable", first["codebook"])
    assert second["problem"]
    assert result.summary.arms["shorthand"].learning.unreadable_revisions == 1


@pytest.mark.parametrize("scaffold", ["none", "table"])
def test_a_pair_that_never_writes_a_codebook_still_sits_the_exam(endpoint, scaffold):
    endpoint.script = lambda call: "hm"
    arm = endpoint.compare(protocols="shorthand", scaffold=scaffold).summary.arms["shorthand"]
    assert (arm.outcomes["invalid_answer"], arm.learning.unreadable_revisions) == (8, 2)


def test_the_mocks_error_rate():
    arm = mock_run(model="mock:0.3", protocols="compact", trials=300).summary.arms["compact"]
    assert arm.accuracy.low < 0.7 < arm.accuracy.high
