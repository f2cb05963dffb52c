"""Replies as chat models write them: habits of presentation cost nothing, and never decide an answer."""

import json
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import lines, mock_run, trials_of, write

import refgame
from refgame.core.errors import UnreadableError
from refgame.core.payloads import FieldSpec, Task
from refgame.datasets.load import load_task
from refgame.formats.prompts import current_templates
from refgame.formats.rendering import parse_item
from refgame.games.answers import AnswerReader

DESIGNED = "json,compact,english"


def line(item, separator="; "):
    return separator.join(f"{name}: {value}" for name, value in item.items())


def bullets(item, form):
    return "\n".join(form.format(name, value) for name, value in item.items())


STYLES = {
    "plain": line,
    "bold": lambda item: f"**{line(item)}**",
    "backticks": lambda item: f"`{line(item)}`",
    "fence": lambda item: f"```text\n{line(item)}\n```",
    "label": lambda item: f"Item: {line(item)}",
    "bold label": lambda item: f"**Answer:** {line(item)}",
    "sentence": lambda item: f"The item is {line(item)}.",
    "reason first": lambda item: f"That most likely stands for {', '.join(item.values())}.\n\n**{line(item)}**",
    "reasons first": lambda item: bullets(item, "- {}: the code gives {}") + f"\n\n{line(item)}",
    "reasons after": lambda item: f"{line(item)}\n\n" + bullets(item, '- {}: matches "{}" in the message'),
    "remark after": lambda item: f"{line(item)}\n\nLet me know if you need more.",
    "bracket": lambda item: f"{line(item)} (the only match)",
    "bold names": lambda item: bullets(item, "- **{}:** {}"),
    "bold names alone": lambda item: bullets(item, "**{}**: {}"),
    "bold values": lambda item: bullets(item, "{}: **{}**"),
    "numbered": lambda item: "\n".join(f"{n}. {k.title()}: {v}" for n, (k, v) in enumerate(item.items(), 1)),
    "commas": lambda item: line(item, ", "),
    "json": json.dumps,
    "fenced json": lambda item: f"Here it is:\n```json\n{json.dumps(item, indent=2)}\n```",
    "wrapped": lambda item: json.dumps({"item": line(item)}),
    "wrapped in a fence": lambda item: f"```json\n{json.dumps({'item': line(item)})}\n```",
    "wrapped object": lambda item: json.dumps({"item": item}),
    "twice": lambda item: f"{line(item)}\n\nFinal answer: {line(item)}",
}
OPEN = Task(
    name="open",
    fields=(FieldSpec(name="sku"), FieldSpec(name="ship_to"), FieldSpec(name="gift", optional=True)),
    practice=({"sku": "A-1", "ship_to": "Oslo, Norway"}, {"sku": "B-2", "ship_to": "Lima", "gift": "card"}),
    heldout=(),
    default_answer="rebuild",
)
SHAPES = load_task("shapes")
HEART = {"size": "large", "colour": "blue", "shape": "heart", "pattern": "striped"}
STAR = HEART | {"shape": "star"}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("task", [load_task("tickets"), SHAPES, OPEN], ids=lambda task: task.name)
def test_an_ordinary_style_gives_the_item(task, style):
    reader, (item, other) = AnswerReader(task), task.practice[:2]
    assert reader.read(STYLES[style](item), "m", ()) == item
    assert reader.read(STYLES[style](item), "m", (other, item)) == item


@pytest.mark.parametrize(
    "reply", ["2", "2.", "**2**", "The answer is 2.", "Candidate 2", "#2", "Answer: 2\nIt is blue.", '{"item":"2"}']
)
def test_a_pick_may_be_counted(reply):
    assert AnswerReader(SHAPES).read(reply, "m", (STAR, HEART)) == HEART


@pytest.mark.parametrize("candidates", [(), (STAR, HEART)])
@pytest.mark.parametrize(
    "reply",
    [
        f"{line(HEART)}\n{line(STAR)}",
        f"Either {line(HEART)}\n\nor else\n\n{json.dumps(STAR)}",
        f"{line(HEART)}\n\nOr perhaps shape: star",
        line(HEART | {"shape": "heart or star"}),
        json.dumps({"item": line(HEART)}) + json.dumps({"item": line(STAR)}),
        "size: large; colour: blue; shape: heart",
        "1 or 2",
        "1\n2",
        "I can't tell.",
    ],
)
def test_two_answers_or_half_of_one_are_unreadable(reply, candidates):
    with pytest.raises(UnreadableError):
        AnswerReader(SHAPES).read(reply, "m", candidates)


@pytest.mark.parametrize(
    "echo", [str, "```json\n{}\n```".format, lambda m: json.dumps({"item": m}), '{{"item": {}}}'.format]
)
def test_an_echo_is_no_answer_in_any_arm(echo):
    for message in (json.dumps(HEART, separators=(",", ":")), json.dumps(HEART, indent=1)):
        with pytest.raises(UnreadableError):
            AnswerReader(SHAPES).read(echo(message), message, ())
    with pytest.raises(UnreadableError):
        AnswerReader(SHAPES).read(line(HEART, "\n"), line(HEART, "\n"), ())


def test_a_mark_that_real_values_have_is_left_on():
    items = ({"sku": "a.", "ship_to": "Paris (Texas)"}, {"sku": "a", "ship_to": "Paris", "gift": "none"})
    reader = AnswerReader(OPEN.model_copy(update={"practice": items}))
    assert [reader.read(line(item), "m", ()) for item in items] == list(items)
    assert AnswerReader(OPEN).read("sku: a; ship_to: Paris (I think); gift: none", "m", ()) == {
        "sku": "a",
        "ship_to": "Paris",
    }


def test_the_answer_is_asked_for_under_one_schema_in_every_arm(endpoint):
    endpoint.compare(answer="rebuild", probes="outsider")
    (schema,) = {json.dumps(call.body["response_format"]) for call in endpoint.calls if call.is_receiver}
    assert json.loads(schema)["json_schema"]["schema"]["properties"] == {"item": {"type": "string"}}


def test_a_repair_is_the_same_whether_or_not_the_content_was_right(endpoint):
    def first_field_missing(call):
        item = parse_item(json.loads(call.mock_reply)["item"])
        return line({name: "tiny" if len(call.last) % 2 else item[name] for name in list(item)[1:]})

    endpoint.script = lambda call: first_field_missing(call) if call.is_receiver and not call.is_repair else None
    result = endpoint.compare(protocols=DESIGNED, answer="rebuild")
    assert {(trial["outcome"], trial["repairs"]) for trial in trials_of(result)} == {("correct", 1)}
    assert len({call.last for call in endpoint.calls if call.is_repair}) == 1
    problems = " ".join(text for name, text in current_templates().items() if name.startswith("problem."))
    assert not re.search("wrong|incorrect|not one of the candidates", problems)


@pytest.mark.parametrize(
    "style",
    [
        "`{}`",
        "**{}**",
        "Message: `{}`",
        "**Message:** {}",
        "Here is the message:\n\n{}",
        "Here's the message: `{}`",
        "I put the fields in order.\n\n```\n{}\n```\n\nThat is all of them.",
        "`{}`\n\n(The fields are in the agreed order, and none is left out.)",
    ],
)
def test_a_senders_markup_is_no_part_of_its_message(endpoint, style):
    options = {"protocols": f"{DESIGNED},shorthand", "trials": 3}
    clean = [(trial["message"], 0) for trial in trials_of(endpoint.compare(**options))]
    endpoint.script = lambda call: style.format(call.mock_reply) if call.is_sender else None
    assert [(trial["message"], trial["repairs"]) for trial in trials_of(endpoint.compare(**options))] == clean


def test_a_remark_after_a_message_is_dropped_where_it_is_no_message(endpoint):
    remark = "{}\n\nThis gives each of the four fields in the agreed order."
    endpoint.script = lambda call: remark.format(call.mock_reply) if call.is_sender else None
    assert all("\n" not in trial["message"] for trial in trials_of(endpoint.compare()))


@pytest.mark.parametrize(("answer", "chance"), [("pick", 1 / 4), ("rebuild", 1 / 320)])
@pytest.mark.parametrize("reply", ["The message is empty, so I can't tell which item it is.", "size: ?; colour: ?"])
def test_an_honest_abstention_in_a_probe_is_worth_chance(endpoint, answer, chance, reply):
    endpoint.script = lambda call: reply if call.last.endswith("Message: ") else None
    arm = endpoint.compare(protocols="json", answer=answer, probes="muted", trials=20).summary.arms["json"]
    muted = arm.probes["muted"]
    assert (muted.accuracy.value, muted.relative.value) == pytest.approx((chance, 0))
    assert muted.outcomes["abstained"] == arm.probe_usage.calls == 20


class TestCodebooks:
    def versions(self, endpoint, proposal=None, revision=None):
        def author(call):
            reply = revision if call.is_revision else proposal
            return reply and reply.replace("BOOK", call.mock_reply) if call.writes_codebook else None

        endpoint.script = author
        return lines(endpoint.compare("tickets", protocols="shorthand").folder, "codebooks.jsonl")

    def test_a_preamble_with_braces(self, endpoint):
        chatty = 'A message is `{digits}{team}`, as in {"team": "B"}.\n\n```json\nBOOK\n```\nShall we {begin}?'
        assert self.versions(endpoint, chatty, chatty) == self.versions(endpoint)

    @pytest.mark.parametrize("revision", ['{"codes":[],"rules":null}', '{"codes":[]}', '{"rules":[]}'])
    def test_a_part_left_out_stays(self, endpoint, revision):
        assert self.versions(endpoint, revision=revision)[1]["status"] == "unchanged"

    def test_rules_alone(self, endpoint):
        first, second = (v["codebook"] for v in self.versions(endpoint, revision='{"rules":["Digits first."]}'))
        assert (second["codes"], second["rules"]) == (first["codes"], ["Digits first."])

    def test_an_empty_code_is_a_default_and_a_null_one_is_withdrawn(self, endpoint):
        codes = [{"meaning": "priority: normal", "code": ""}, {"meaning": "channel: email", "code": None}]
        revised = self.versions(endpoint, revision=json.dumps({"codes": codes}))[1]["codebook"]["codes"]
        assert {c["meaning"]: c["code"] for c in revised if c["meaning"] in ("normal", "email")} == {"normal": ""}
        assert any('""=normal' in call.system for call in endpoint.calls)


PIECES = [
    *'aB1 ;:,|="\\\n\r\t-*.{}()`_é\u2028\xa0',
    "Message: ",
    "<think>",
    "</think>",
    "```",
    "**",
    "none",
    " is ",
    "\n\n",
]
AWKWARD = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
NAMES = st.lists(
    AWKWARD.filter(lambda name: re.search(r"\w", name) and "." not in name),
    min_size=7,
    max_size=7,
    unique_by=lambda name: re.sub(r"[\s_-]", "", name).casefold(),
)
PLAIN = list("pqrstuv")


@settings(max_examples=25)
@given(NAMES, st.lists(AWKWARD, min_size=2, max_size=6, unique=True), st.booleans())
@example(PLAIN, ["call back", "call back "], False)
@example(PLAIN, ["Message: hi", "hi"], False)
@example(PLAIN, ["<think>", "</think>", "<think>a</think>"], False)
@example(PLAIN, ["`a`", "**a**", "```a```"], False)
@example([*PLAIN[:5], "x", "x=y"], ["y=1", "1"], True)
def test_a_faithful_pair_is_perfect_in_every_designed_arm_on_any_table(names, values, ragged):
    first, last, *rare = names
    rows = [
        {first: values[n % len(values)], "id": f"i{n}", last: values[n // 2 % len(values)]}
        | ({rare[n % 5]: values[n // 3 % len(values)]} if ragged else {})
        for n in range(20)
    ]
    result = mock_run(write("t.jsonl", "\n".join(map(json.dumps, rows))), protocols=DESIGNED, trials=10, examples=1)
    assert [t for t in trials_of(result) if t["outcome"] != "correct" or t["repairs"]] == []


def test_each_trial_names_who_played_it(endpoint):
    options = {"protocols": "shorthand", "model": None, "population_models": "a,b", "side_trials": 2, "rounds": 1}
    result = endpoint.compare(
        "attributes:2x4", reader_model="c", probes="outsider,shuffled", baselines="tabular", **options
    )
    asked = {
        (*(call["key"][part] for part in ("arm", "phase", "round", "trial")), call["key"]["role"]): call["request"][
            "model"
        ]
        for call in lines(result.folder, "calls.jsonl")
    }
    for t in result.trials.itertuples():
        own = "tabular" if t.arm == "tabular" else None
        source = {"probe:outsider": t.trial, "probe:shuffled": t.trial - 1 if t.trial else 1}.get(t.phase)
        written = ("exam", 0, source) if source is not None else (t.phase, t.round, t.trial)
        assert t.receiver == asked.get((t.arm, t.phase, t.round, t.trial, "receiver"), own)
        assert t.sender == asked.get((t.arm, *written, "sender"), own) or t.phase == "cross-play"
    exported = refgame.report(result.folder, out="page").path.with_name("trials.csv").read_text()
    assert "a and b" not in exported
