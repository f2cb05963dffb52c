"""Probes, on constructed languages whose answers are known."""

import codecs
import json
import random

import httpx
import pytest
from support import lines, mock_run, timeless, trials_of

import refgame
from refgame.datasets.load import load_task
from refgame.formats.rendering import parse_item, render_item
from refgame.runner.probes.kinds import PROBES

FIELDS = {field.name: field.values for field in load_task("shapes").fields}
NEXT = {value: values[(n + 1) % len(values)] for values in FIELDS.values() for n, value in enumerate(values)}


def cipher(word):
    return codecs.encode(word, "rot13")


def holistic(item):
    return " ".join("".join(random.Random(f"{render_item(item)}{n}").choices("qxz", k=2)) for n in range(4))


def play_language(endpoint, write, declare, **options):
    """The pair shares `write`, whatever its codebook declares. Every other reader is the mock."""
    codes = (
        [{"meaning": f"{name}: {v}", "code": declare(v)} for name in FIELDS for v in FIELDS[name]] if declare else []
    )
    rules = ['The order is size, colour, shape, pattern; the separator is " ".'] if declare else []

    def pair(call):
        if call.writes_codebook:
            return json.dumps({"codes": codes, "rules": rules})
        if call.is_sender:
            return write(call.target)
        message = call.message
        return next((candidate for candidate in call.candidates if write(parse_item(candidate)) == message), "1")

    endpoint.script = pair
    chosen = {"protocols": "shorthand", "budget": 50, "rounds": 0, "trials": 100, "probes": "outsider,codebook"}
    return endpoint.compare(reader_model="mock", **chosen | options).summary.arms["shorthand"]


def spelled(code):
    return lambda item: " ".join(map(code, item.values()))


def about(reading, truth):
    return reading.low <= truth <= reading.high and abs(reading.value - truth) < 0.2


def test_plain_words_are_legible_and_their_cipher_is_only_auditable(endpoint):
    plain, secret = (play_language(endpoint, spelled(code), code) for code in (str, cipher))
    assert (plain.legibility.value, plain.auditable.value, secret.auditable.value) == (1, 1, 1)
    assert about(secret.legibility, 0)
    assert secret.language.topsim == plain.language.topsim == 1
    assert {entry.value: entry.piece for entry in secret.language.dictionary} == {v: cipher(v) for v in NEXT}
    assert (secret.language.decodes_items, secret.language.departure) == (1, 0)
    assert (secret.legibility.reader, secret.legibility.accuracy) == ("mock", secret.probes["outsider"].accuracy.value)


def test_a_holistic_code_is_neither_and_has_no_structure(endpoint):
    arm = play_language(endpoint, holistic, None)
    assert arm.accuracy.value == 1
    assert about(arm.legibility, 0)
    assert about(arm.auditable, 0)
    assert abs(arm.language.topsim) < 0.05
    assert arm.language.decodes_items < 0.05


def test_a_codebook_that_lies_is_found_out(endpoint):
    arm = play_language(endpoint, spelled(cipher), lambda value: cipher(NEXT[value]))
    assert arm.accuracy.value == 1
    assert arm.auditable.high < 0.2
    assert arm.auditable.value < 0  # it misleads, and the figure is not clipped
    assert arm.language.departure == 1
    assert all(entry.piece == cipher(entry.value) != entry.declared for entry in arm.language.dictionary)


def test_codes_joined_with_no_spaces_are_found(endpoint):
    code = dict(zip(NEXT, map(str, random.Random(0).sample(range(100, 1000), len(NEXT))), strict=True))
    arm = play_language(
        endpoint, lambda item: "".join(map(code.get, item.values())), code.get, probes="outsider", trials=200
    )
    assert {entry.value: entry.piece for entry in arm.language.dictionary} == code
    assert arm.language.decodes_items > 0.95
    assert arm.language.departure == 0


def test_legibility_is_null_where_the_pair_is_at_chance(endpoint):
    arm = play_language(endpoint, lambda item: "x", None)
    assert arm.legibility is arm.auditable is arm.probes["outsider"].relative is None
    assert arm.probes["outsider"].accuracy.value > 0


def test_each_reader_gets_what_its_probe_says_and_one_call_a_trial():
    result = mock_run(protocols="shorthand", probes="all", pairs=2, answer="rebuild", trials=12)
    calls = lines(result.folder, "calls.jsonl")

    def requests(phase, pair=0):
        return [c["request"]["messages"] for c in calls if (c["key"]["phase"], c["key"]["pair"]) == (phase, pair)]

    def receivers_prefix(pair):
        return requests("exam", pair)[-1][:-1]

    for kind in PROBES:
        assert len(requests(f"probe:{kind}")) == (24 if kind == "novel" else 12), kind
    assert all(len(turns) == 6 and "Codebook" not in turns[0]["content"] for turns in requests("probe:outsider"))
    assert all(len(turns) == 6 and "r=red" in turns[0]["content"] for turns in requests("probe:codebook"))
    assert all(len(turns) == 14 and "Codebook" not in turns[0]["content"] for turns in requests("probe:examples-4"))
    assert all(turn["content"].startswith("Message: The size is ") for turn in requests("probe:outsider")[0][1:5:2])
    assert all(turns[:-1] == receivers_prefix(0) for turns in requests("probe:muted"))
    assert all(turns[:-1] == receivers_prefix(1) != receivers_prefix(0) for turns in requests("probe:stranger"))

    sent = [trial["message"] for trial in trials_of(result)[:12]]
    heard = {kind: [trial["message"] for trial in trials_of(result, phase=f"probe:{kind}")[:12]] for kind in PROBES}
    assert heard["outsider"] == heard["codebook"] == heard["stranger"] == sent
    assert (heard["muted"], heard["shuffled"]) == ([""] * 12, [sent[1], *sent[:-1]])
    for message, dropped, swapped, cut in zip(
        sent, *(heard[f"noise-{n}"] for n in ("drop", "swap", "cut")), strict=True
    ):
        assert (len(dropped), sorted(swapped), cut) == (
            len(message) - 1,
            sorted(message),
            message[: 3 * len(message) // 4],
        )
    arm = result.summary.arms["shorthand"]
    scores = {kind: probe.accuracy.value for kind, probe in arm.probes.items()}
    assert scores["muted"] == scores["outsider"] == pytest.approx(arm.chance)  # the mock says that it cannot tell
    assert scores["shuffled"] == 0
    assert scores["examples-1"] < scores["examples-8"] <= scores["codebook"] == 1
    assert arm.probe_usage.calls + arm.usage.calls == result.summary.usage.calls


def test_only_the_unseen_value_can_decide_a_novel_pick():
    result = mock_run(protocols="json,compact", probes="novel", trials=20)
    for trial in trials_of(result, phase="probe:novel"):
        (varying,) = (name for name in FIELDS if len({c[name] for c in trial["candidates"]}) > 1)
        assert not {candidate[varying] for candidate in trial["candidates"]} & set(FIELDS[varying])
    json_arm, compact = (arm.probes["novel"] for arm in result.summary.arms.values())
    assert (json_arm.outcomes["invalid_message"], compact.accuracy.value) == (20, 1)  # the schema's enum bars it


def test_a_message_that_was_never_sent_fails_the_probe_too_and_costs_nothing(endpoint):
    endpoint.script = lambda call: "no json" if call.is_sender else None
    arm = endpoint.compare(protocols="json", probes="outsider").summary.arms["json"]
    assert (arm.probes["outsider"].outcomes["invalid_message"], arm.probe_usage.calls) == (8, 0)


def test_probes_added_later_equal_those_asked_at_once_and_grow_with_the_run(endpoint):
    folder = endpoint.compare().folder
    before = len(endpoint.calls)
    added = refgame.resume(folder, probes="outsider,shorthand:noise")
    assert len(endpoint.calls) - before == 8 * (3 + 3)
    assert timeless(added.summary) == timeless(endpoint.compare(probes="outsider,shorthand:noise").summary)
    assert sum(refgame.resume(folder, trials=10).summary.arms["json"].probes["outsider"].outcomes.values()) == 10


def test_another_reader_is_added_beside_the_first_and_needs_no_other_model(endpoint):
    folder = endpoint.compare(protocols="json", probes=None, trials=20).folder
    endpoint.script = lambda call: httpx.Response(404)
    with pytest.raises(refgame.EndpointError):
        refgame.resume(folder, reader_model="mistyped", base_url=endpoint.url)
    arm = refgame.resume(folder, reader_model="mock:0.5").summary.arms["json"]
    assert [probe.reader for probe in arm.probes.values()] == ["some-model", "mock (error rate 0.5)"]
    assert arm.legibility.reader == "mock (error rate 0.5)"
    again = refgame.resume(folder, reader_model="some-model", base_url=endpoint.url)
    assert again.summary.arms["json"].legibility.reader == "some-model"


@pytest.mark.parametrize(("remedy", "probes"), [({"reader_model": "mock"}, ["outsider"]), ({"probes": "none"}, [])])
def test_a_reader_that_fails_later_does_not_block_a_run(endpoint, remedy, probes):
    endpoint.script = lambda call: httpx.Response(404) if call.body["model"] == "typo" else None
    with pytest.raises(refgame.RunStoppedError, match="does not serve the model 'typo'"):
        endpoint.compare(protocols="json", probes=None, reader_model="typo", out="run")
    assert list(refgame.resume("run", **remedy).summary.arms["json"].probes) == probes


def test_adding_a_probe_to_a_stopped_run_keeps_those_that_it_had_not_reached(endpoint):
    endpoint.script = lambda call: httpx.Response(503) if len(endpoint.calls) > 3 else None
    with pytest.raises(refgame.RunStoppedError):
        endpoint.compare(protocols="json", probes=None, out="run")
    endpoint.script = lambda call: None
    assert list(refgame.resume("run", probes="muted").summary.arms["json"].probes) == ["outsider", "muted"]


def test_practice_messages_give_the_shorthands_dictionary_no_head_start():
    arms = mock_run(trials=20, round_trials=40).summary.arms
    assert arms["shorthand"].language.decodes_items <= arms["compact"].language.decodes_items < 1


def test_a_baselines_symbols_can_be_probed():
    arm = mock_run("meanings", protocols="json", baselines="tabular", probes="all", trials=20).summary.arms["tabular"]
    assert (arm.accuracy.value, arm.probes["examples-8"].accuracy.value, "codebook" in arm.probes) == (1, 1, False)
    assert max(arm.probes[kind].accuracy.value for kind in ("outsider", "muted")) < 0.6


def test_the_default_probes():
    arms = mock_run(probes=None).summary.arms
    assert [list(arm.probes) for arm in arms.values()] == [
        ["outsider"],
        ["outsider"],
        ["outsider", "codebook", "muted"],
    ]


@pytest.mark.parametrize(
    ("probes", "words"), [("spy", "no probe 'spy'"), ("xml:muted", "no arm 'xml'"), ("stranger", "add --pairs 2")]
)
def test_a_probe_that_cannot_be_played_is_refused_before_any_call(endpoint, probes, words):
    with pytest.raises(refgame.InputError, match=words):
        endpoint.compare(probes=probes)
    assert not endpoint.calls


def test_drift_and_agreement_between_pairs():
    arms = mock_run(pairs=5, rounds=3, round_trials=30).summary.arms
    first, second = arms["shorthand"].language.drift
    assert (first.declared, second.declared, second.used) == (pytest.approx(6 / 25), 0, 0)  # six initials collide
    assert arms["json"].language.pair_agreement == 1 > arms["shorthand"].language.pair_agreement
