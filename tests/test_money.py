"""Estimates, caps and rates."""

import json
import threading
import time
from itertools import pairwise
from pathlib import Path

import httpx
import pytest
import respx
from support import SMALL, Endpoint, completion, lines, mock_run, timeless, write

import refgame
from refgame import InputError, RunStoppedError
from refgame.runner.limits import spent_in
from refgame.store.folder import RunFolder

ONE_ARM = {"protocols": "compact", "trials": 40}


@pytest.mark.parametrize(
    "options",
    [
        {"trials": 70, "pairs": 2, "probes": "outsider,stranger", "rounds": 1},
        {"task": "tickets", "trials": 60, "scaffold": "table", "probes": None},
        {"population": 3, "generations": 2, "pairs": 2, "protocols": "shorthand"},
    ],
)
def test_a_dry_run_comes_close_and_leaves_nothing(options):
    estimated = mock_run(dry_run=True, **options).estimate
    assert not Path("results").exists()
    used = mock_run(**options).summary.usage
    for name in ("calls", "input_tokens", "output_tokens"):
        assert getattr(estimated.usage, name) == pytest.approx(getattr(used, name), rel=0.1)


def test_a_dry_run_shows_the_real_prompts_and_price_and_calls_no_one(endpoint):
    found = endpoint.compare(dry_run=True, price="2,10", **ONE_ARM).estimate
    assert not endpoint.calls + endpoint.checks
    assert found.usage.cost == pytest.approx(
        (2 * found.usage.input_tokens + 10 * found.usage.output_tokens) / 1e6, rel=0.001
    )
    endpoint.compare(**ONE_ARM)
    assert all(prompt.turns in [call.body["messages"] for call in endpoint.calls] for prompt in found.prompts)
    assert found.resolution.at_best == pytest.approx(3.689 / 40, rel=0.001)  # -ln(0.025) / n


def bills_3000(call):
    return completion(call.mock_reply, usage={"prompt_tokens": 2000, "completion_tokens": 1000})


@pytest.mark.parametrize(("cap", "size", "unit"), [("max_total_tokens", 100_000, 3000), ("max_cost", 0.2, 0.006)])
def test_a_cap_counts_calls_in_flight_and_earlier_resumes(server, cap, size, unit):
    server.script = server.check_script = lambda call: time.sleep(0.01) or bills_3000(call)

    def billed():
        return unit * len(server.calls + server.checks)

    with pytest.raises(RunStoppedError, match=f"raise --{cap.replace('_', '-')}"):
        server.compare(out="run", price="1,4", concurrency=16, **{cap: size}, **ONE_ARM)
    assert 0.85 * size < (before := billed()) <= size
    with pytest.raises(RunStoppedError):
        refgame.resume("run")
    assert billed() == before
    with pytest.raises(RunStoppedError):
        refgame.resume("run", **{cap: 2 * size})
    assert 1.85 * size < billed() <= 2 * size
    finished = refgame.resume("run", **{cap: 10 * size}).summary
    assert len(server.calls) == 80
    assert timeless(finished) == timeless(server.compare(price="1,4", **ONE_ARM).summary)


def test_a_server_that_reports_no_usage_is_still_capped(endpoint):
    endpoint.script = lambda call: completion("word " * 800) | {"usage": None}
    with pytest.raises(RunStoppedError, match="cap of 40,000"):
        endpoint.compare(max_total_tokens=40_000, **ONE_ARM)
    assert len(endpoint.calls) < 40


def test_an_estimate_over_the_cap_is_refused_before_the_start_and_before_growth(endpoint):
    with pytest.raises(InputError, match="over the cap of 5,000"):
        endpoint.compare(max_total_tokens=5000, out="run", **ONE_ARM)
    assert not endpoint.checks
    endpoint.compare(max_total_tokens=60_000, out="run", **ONE_ARM)
    with pytest.raises(InputError, match="over the cap of 60,000"):
        refgame.resume("run", trials=400)
    assert (len(endpoint.calls), refgame.resume("run").summary.game.trials) == (80, 40)


@pytest.mark.parametrize(
    ("url", "model", "caps"),
    [
        ("https://models.example/v1", "gpt-4o", (5, None)),
        ("https://models.example/v1", "homemade", (None, 10_000_000)),
        ("http://127.0.0.1:9/v1", "gpt-4o", (None, None)),
    ],
)
def test_the_default_cap(url, model, caps):
    with respx.mock(using="httpcore2", assert_all_called=False) as router:
        made = Endpoint(url)
        router.post(f"{url}/chat/completions").mock(side_effect=made.respond)
        limits = made.compare(model=model, dry_run=True).estimate.limits
        assert (limits.max_cost, limits.max_total_tokens) == caps
        if any(caps):
            with pytest.raises(InputError, match="over the cap"):
                made.compare(model=model, trials=100_000)
        assert not made.checks


def test_a_cap_in_money_needs_a_price(endpoint):
    with pytest.raises(InputError, match="No price is known"):
        endpoint.compare(max_cost=1)


@pytest.mark.parametrize("limit", [{"requests_per_minute": 3000}, {"tokens_per_minute": 3000 * 3000}])
def test_no_span_of_time_holds_more_than_its_share(endpoint, limit):
    times = []
    endpoint.script = lambda call: times.append(time.monotonic()) or bills_3000(call)
    endpoint.compare(concurrency=1, protocols="compact", trials=12, **limit)
    assert len(times) == 24
    assert sum(later - earlier for earlier, later in pairwise(times)) >= 21 * 60 / 3000


def test_concurrency_backs_off_on_429(server):
    lock, state = threading.Lock(), {"busy": 0, "refused": 0}

    def takes_three(call):
        with lock:
            if state["busy"] == 3:
                state["refused"] += 1
                return httpx.Response(429, headers={"retry-after-ms": "0"})
            state["busy"] += 1
        time.sleep(0.01)
        with lock:
            state["busy"] -= 1
        return None

    server.script = takes_three
    result = refgame.compare(
        model="m", base_url=server.url, **SMALL | {"protocols": "compact", "trials": 100}, concurrency=32
    )
    assert result.summary.arms["compact"].accuracy.value == 1
    assert state["refused"] < 120  # at a fixed 32, nine calls in ten would be refused, and some ten times in a row


def test_attempts_that_time_out_count_against_the_cap(server):
    server.script = lambda call: time.sleep(0.5)
    profile = write("m.toml", 'name = "m"\ntimeout = 0.2')
    with pytest.raises(RunStoppedError, match="cap of 20,000"):
        server.compare(model=profile, max_total_tokens=20_000, protocols="compact", trials=1, out="run")
    with pytest.raises(RunStoppedError, match="cap of 20,000"):
        refgame.resume("run")
    assert 2 <= len(server.calls) <= 4  # each may have taken its prompt and over 4,096 tokens more


def test_pictures_are_estimated_too():
    with_pictures, without = (
        mock_run(dry_run=True, fields="size,colour", pictures=shown).estimate for shown in (True, False)
    )
    assert with_pictures.usage.input_tokens > 3 * without.usage.input_tokens


def test_calls_in_flight_when_a_run_stops_count_on_resume(server):
    arrived = threading.Barrier(4)

    def fail_one_of_four(call):
        return httpx.Response(402) if arrived.wait(30) == 0 else time.sleep(0.3)

    server.compare(protocols="compact", trials=1, concurrency=4, out="run")
    server.script = fail_one_of_four
    with pytest.raises(refgame.EndpointError, match="out of credit"):
        refgame.resume("run", trials=5)
    assert [line["tokens"] > 4096 for line in lines("run", "timeouts.jsonl")] == [True] * 3


@pytest.mark.parametrize("first_price", [None, "1,1"])
def test_a_new_price_holds_for_earlier_calls_too(endpoint, first_price):
    endpoint.script = endpoint.check_script = bills_3000
    with pytest.raises(RunStoppedError):
        endpoint.compare(out="run", price=first_price, max_total_tokens=100_000, **ONE_ARM)
    with pytest.raises(RunStoppedError, match="raise --max-cost"):
        refgame.resume("run", price="10,20", max_cost=2, max_total_tokens=10**6)
    billed = 0.04 * len(endpoint.calls + endpoint.checks)
    assert 1.8 < billed <= 2
    assert spent_in(RunFolder(Path("run"))).dollars == pytest.approx(billed)


def test_each_models_calls_keep_their_own_price_also_in_lines_that_name_no_model(endpoint):
    endpoint.script = endpoint.check_script = bills_3000
    dear, cheap = (write(f"{n}.toml", f'name = "m{n}"\n[price]\ninput = {n}\noutput = {n}') for n in (10, 1))
    folder = RunFolder(endpoint.compare(model=dear, receiver_model=cheap, protocols="compact", out="run").folder)
    assert spent_in(folder).dollars == pytest.approx(9 * 0.033)
    assert not Path("run/timeouts.jsonl").exists()
    old = [{name: value for name, value in call.items() if name != "model"} for call in lines("run", "calls.jsonl")]
    write("run/calls.jsonl", "".join(json.dumps(call, separators=(",", ":")) + "\n" for call in old))
    write("run/timeouts.jsonl", '{"tokens": 5000, "dollars": 0.0}\n')
    assert folder.lost() == (5000, 0)
    # The two checks and the lost attempt could have been the dearer model's.
    assert spent_in(folder) == (18 * 3000 + 5000, pytest.approx(8 * 0.033 + 2 * 0.03 + 0.05))


def test_a_failure_costs_what_it_reports_and_a_429_nothing(endpoint):
    failed = completion("", "error", {"prompt_tokens": 70, "completion_tokens": 7})
    endpoint.script = lambda call: {1: httpx.Response(429), 2: failed}.get(len(endpoint.calls))
    assert RunFolder(endpoint.compare(protocols="compact", trials=1).folder).lost().tokens == 77


def test_a_capped_run_that_has_only_lost_attempts_is_kept(endpoint):
    endpoint.script = lambda call: httpx.Response(504)
    with pytest.raises(RunStoppedError, match="failed 10 times"):
        endpoint.compare(protocols="compact", trials=1, max_total_tokens=100_000, out="run")
    with pytest.raises(RunStoppedError, match="failed or abandoned attempts"):
        refgame.resume("run")
    assert len(endpoint.calls) * 4096 < 100_000


@pytest.mark.parametrize(("model", "overlong"), [("deepseek-chat", 0), ("unheard-of", 2)])
def test_a_server_that_follows_only_max_tokens_is_still_capped(server, model, overlong):
    outputs = []

    def verbose(call):
        outputs.append(output := call.body.get("max_tokens", 30_000))
        time.sleep(0.02)
        return completion(call.mock_reply, usage={"prompt_tokens": 300, "completion_tokens": output})

    server.script = verbose
    with pytest.raises(RunStoppedError, match="cap of 150,000"):
        server.compare(model=model, max_total_tokens=150_000, out="run", **ONE_ARM)
    assert 100_000 < sum(outputs) + 300 * len(outputs) <= 150_000
    assert outputs.count(30_000) <= overlong
    assert all("max_completion_tokens" in call["request"] for call in lines("run", "calls.jsonl"))


def test_failures_that_report_their_usage_count_the_same_when_the_folder_is_read_again(endpoint):
    endpoint.script = lambda call: completion("", "error", {"prompt_tokens": 50_000, "completion_tokens": 7})
    with pytest.raises(RunStoppedError, match="raise --max-cost"):
        endpoint.compare(protocols="compact", trials=1, price="2,10", max_cost=0.9, out="run")
    assert 0.5 < 0.1 * len(endpoint.calls) <= spent_in(RunFolder(Path("run"))).dollars <= 0.9
