"""Cost, the verdict, and requirements."""

import json
import runpy
from pathlib import Path

import pytest
from support import completion, mock_run, write
from typer.testing import CliRunner

import refgame
from refgame.cli import app
from refgame.scoring.judgement import corrected_alpha

calibration = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "calibration.py"))


def arm_of(call):
    return "json" if "JSON object" in call.system else "compact" if "joined by" in call.system else "shorthand"


def billing(tokens, wrong=lambda call: False):
    """`tokens` has each arm's input, cached and output tokens for any one call."""

    def script(call):
        prompt, cached, output = tokens[arm_of(call)]
        usage = {
            "prompt_tokens": prompt,
            "completion_tokens": output,
            "prompt_tokens_details": {"cached_tokens": cached},
        }
        text = call.mock_reply
        if call.is_receiver and wrong(call):
            text = next(candidate for candidate in call.candidates if candidate != text)
        return completion(text, usage=usage)

    return script


class TestCost:
    def test_probes_do_not_change_the_cost_of_use(self):
        assert mock_run(probes="all").summary.arms["shorthand"].cost == mock_run().summary.arms["shorthand"].cost

    def test_a_price_comes_from_the_list_or_a_profile_or_is_unknown(self, endpoint):
        profile = write("p.toml", 'name = "gpt-4o-mini"\n[price]\ninput = 1\noutput = 2')
        listed, own, unknown = (
            endpoint.compare(model=model, protocols="json").summary.arms["json"].cost
            for model in ("gpt-4o-mini", profile, "m")
        )
        assert listed.production.instructions == pytest.approx(listed.instruction_tokens * 0.15 / 1e6)
        assert (listed.price_source[:12], own.price_source, unknown.unit) == ("genai-prices", "your prices", "tokens")


class TestVerdict:
    def decide(self, endpoint, wrong=lambda call: False, compact=(50, 0, 5), **options):
        endpoint.script = billing({"json": (100, 0, 10), "compact": compact, "shorthand": (40, 0, 1)}, wrong)
        return endpoint.compare(**{"protocols": "json,compact", "trials": 80} | options)

    def test_the_cheaper_of_two_equal_arms_is_recommended(self, endpoint):
        verdict = self.decide(endpoint).summary.verdict
        assert (verdict.recommended, verdict.text[:11]) == ("compact", "Use compact")
        assert "only --answer rebuild" in verdict.text
        assert self.decide(endpoint, compact=(200, 0, 5)).summary.verdict.recommended == "json"

    def test_the_volume_decides_whether_learning_pays(self, endpoint):
        folder = self.decide(endpoint, protocols="json,shorthand", round_trials=20).folder
        assert [refgame.resume(folder, volume=n).summary.verdict.recommended for n in (5, 5000)] == [
            "json",
            "shorthand",
        ]

    def test_a_cheap_arm_that_is_worse_is_not(self, endpoint):
        verdict = self.decide(endpoint, lambda call: "Message: tiny" in call.last).summary.verdict
        assert (verdict.recommended, verdict.arms["compact"].status) == ("json", "worse")

    def test_a_short_exam_is_inconclusive_and_the_trials_that_it_asks_for_settle_it(self, endpoint):
        result = self.decide(endpoint, trials=20)
        judged = result.summary.verdict.arms["compact"]
        assert (result.summary.verdict.recommended, judged.status) == ("json", "inconclusive")
        assert f"resume --trials {judged.needed.trials}" in result.summary.verdict.text
        second = refgame.resume(result.folder, trials=judged.needed.trials).summary.verdict
        assert (second.recommended, second.look) == ("compact", 2)
        at_once = self.decide(endpoint, trials=judged.needed.trials).summary.verdict
        assert second.arms["compact"].difference.low < at_once.arms["compact"].difference.low

    def test_repeating_a_few_items_settles_nothing(self):
        verdict = mock_run("attributes:2x5", trials=200, protocols="json,compact").summary.verdict
        assert verdict.arms["compact"].needed.items > 70
        assert "held-out items" in verdict.text

    def test_nothing_below_the_minimum_and_no_baseline_is_recommended(self, endpoint):
        assert self.decide(endpoint, lambda call: True).summary.verdict.recommended is None
        summary = mock_run("meanings", model="mock:0.9", baselines="tabular").summary
        assert (summary.arms["tabular"].accuracy.value, summary.verdict.recommended) == (1, None)

    def test_a_better_arm_is_called_so(self, endpoint):
        result = self.decide(endpoint, lambda call: "Message: tiny" in call.last, reference="compact")
        assert "json is more accurate than compact" in result.summary.verdict.text

    def test_unknown_usage_is_not_cheap(self, endpoint):
        endpoint.script = lambda call: (
            completion(call.mock_reply) | {"usage": None} if arm_of(call) == "compact" else None
        )
        verdict = endpoint.compare(protocols="json,compact", trials=80).summary.verdict
        assert (verdict.recommended, "costs cannot be compared" in verdict.text) == ("json", True)

    def test_legibility_is_the_outsiders_accuracy_beside_the_references(self):
        summary = mock_run(protocols="json,shorthand", probes="outsider", trials=80, round_trials=16).summary
        own, gap = summary.arms["shorthand"].outsider.value, summary.verdict.arms["shorthand"].outsider
        assert summary.verdict.recommended == "shorthand"
        assert gap.value == pytest.approx(own - summary.arms["json"].outsider.value)
        assert f"An outsider read {own:.0%} of shorthand's messages right, against 100%" in summary.verdict.lines[2]

    def test_more_arms_and_more_looks_make_it_stricter(self):
        assert [corrected_alpha(*case) for case in ((1, 1), (2, 1), (4, 1), (2, 2))] == [0.05, 0.05, 0.025, 0.0125]


@pytest.mark.parametrize(("pairs", "spread"), [(1, 0), (3, 0.2), (10, 0.2)])
def test_the_intervals_cover_and_equal_arms_are_seldom_called_different(pairs, spread):
    for true in (0.8, 0.99):
        assert min(calibration["coverage"](500, pairs, 100, true, spread)) >= 0.93
    assert calibration["legibility_coverage"](60, pairs, 100, spread) >= 0.9
    assert calibration["called_worse"](300, pairs, 100, 0.8, 0.8, spread)[1] <= 0.06


def test_the_default_sizes_detect_ten_points():
    assert calibration["called_worse"](300, 3, 300, 0.95, 0.85, 0)[0] >= 0.8


@pytest.mark.parametrize(
    ("requirement", "exit_code"),
    [
        ("arms.json.accuracy.low>=0.5", 0),
        ("arms.json.accuracy.low >= 0.9", 1),
        ("arms.json.outcomes.refused==0", 0),
        ("arms.shorthand.learning.rounds.0.trials==48", 0),
        ("verdict.recommended==json", 0),
        ("verdict.arms.compact.status!=worse", 0),
        ("mock==false", 1),
        ("arms.json.auditable.value!=5", 1),
        ("arms.jsn.accuracy.low>=0.5", 2),
        ("arms.json.accuracy.lo>=0.5", 2),
        ("arms.json.accuracy>=0.5", 2),
        ("arms.json.probes.muted.accuracy.high<0.5", 2),
        ("arms.json.accuracy.low>=high", 2),
        ("arms.json.accuracy.low=0.5", 2),
        ("verdict.recommended!=null", 0),
        ("verdict.recommended==null", 2),
        ("verdict.recommended!=None", 2),
        ("verdict.recommended!=jsno", 2),
        ("verdict.arms.compact.status!=Worse", 2),
        ("arms.json.cost.unit!=usd", 2),
        ("arms.json.best_single_field.field!=color", 2),
        ("sender!=mok", 2),
        ("mock!=True", 2),
        ("arms.json.accuracy.low<=90", 2),
        ("arms.json.accuracy.low>=90%", 2),
        ("arms.json.legibility.high<50", 2),
        ("usage.calls!=NaN", 2),
    ],
)
def test_requirements(requirement, exit_code):
    arguments = ["compare", "--model=mock", "--trials=8", "--rounds=1", "--probes=none", "--json", "--out=run"]
    result = CliRunner().invoke(app, [*arguments, "--require", "usage.calls>0", "--require", requirement])
    assert (result.exit_code, Path("run").exists()) == (exit_code, exit_code != 2)
    if exit_code != 2:
        assert [one["passed"] for one in json.loads(result.stdout)["requirements"]] == [True, not exit_code]


def test_a_requirement_reaches_a_field_with_a_dot():
    task = write("t.csv", "a.b,c\n" + "".join(f"{n},{n % 2}\n" for n in range(9)))
    assert mock_run(task, answer="rebuild", require="arms.json.field_accuracy.a.b==1").passed
