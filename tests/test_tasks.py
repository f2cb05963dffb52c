"""Tasks, their split, and the trials drawn from them."""

import json
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from support import write

from refgame.core.settings import GameSettings
from refgame.datasets.load import load_task
from refgame.games.registry import build_game


def schedule(task, **settings):
    base = {"answer": "pick", "rounds": 2, "round_trials": 5, "trials": 1, "pairs": 1, "budget": 9, "scaffold": "none"}
    return build_game(task, GameSettings(**base | settings)).schedule


def distance(one, other):
    return sum(one[name] != other[name] for name in one)


@pytest.mark.parametrize(
    ("name", "practice", "heldout"),
    [("shapes", 960, 320), ("meanings", 5, 0), ("attributes:3x8", 384, 128), ("attributes:2x5", 19, 6)],
)
def test_built_in_sizes(name, practice, heldout):
    task = load_task(name)
    assert (len(task.practice), len(task.heldout), task.default_answer) == (practice, heldout, "pick")


@given(st.integers(1, 3), st.integers(2, 6), st.integers(0, 99))
def test_the_split_is_a_partition_and_practice_shows_every_value(attributes, values, seed):
    task = load_task(f"attributes:{attributes}x{values}", seed=seed, candidates=2)
    items = [tuple(item.values()) for item in task.practice + task.heldout]
    assert len(items) == len(set(items)) == values**attributes
    assert all({item[field.name] for item in task.practice} == set(field.values) for field in task.fields)


@given(st.sampled_from(["random", "near"]), st.integers(2, 8), st.integers(0, 999))
def test_candidates_are_distinct_hold_the_target_and_come_from_one_side(distractors, candidates, trial):
    task = load_task("attributes:3x4", candidates=candidates)
    drawn = schedule(task, distractors=distractors, candidates=candidates, sender_sees_distractors=True)
    for draw, side in ((drawn.exam(trial), task.heldout), (drawn.practice(1, 2, trial), task.practice)):
        assert len({tuple(item.values()) for item in draw.candidates if item in side}) == candidates
        assert sorted(map(str, (draw.target, *draw.shown_distractors))) == sorted(map(str, draw.candidates))


@pytest.mark.parametrize("distractors", ["random", "near"])
def test_the_target_is_uniform_in_place_and_in_centrality(distractors):
    drawn = schedule(load_task("shapes"), distractors=distractors, sender_sees_distractors=True)
    places, ranks, same_order = Counter(), Counter(), 0
    for draw in map(drawn.exam, range(2400)):
        places[draw.candidates.index(draw.target)] += 1
        by_centrality = sorted(draw.candidates, key=lambda item: sum(distance(item, c) for c in draw.candidates))
        ranks[by_centrality.index(draw.target)] += 1
        same_order += draw.shown_distractors == tuple(c for c in draw.candidates if c != draw.target)
    assert chisquare([places[n] for n in range(4)]).pvalue > 0.001
    assert chisquare([ranks[n] for n in range(4)]).pvalue > 0.001
    assert same_order == pytest.approx(2400 / 6, rel=0.2)


def test_near_misses_are_the_nearest_items_to_one_of_the_set():
    task = load_task("shapes")
    for draw in map(schedule(task, distractors="near").exam, range(30)):
        assert any(
            sorted(distance(centre, c) for c in draw.candidates)
            == sorted(distance(centre, i) for i in task.heldout)[:4]
            for centre in draw.candidates
        )


def test_an_exam_repeats_no_item_while_it_has_others():
    drawn = schedule(load_task("shapes"), answer="rebuild")
    assert len({str(drawn.exam(trial).target) for trial in range(320)}) == 320


def test_pairs_get_their_own_practice_and_examples():
    drawn = schedule(load_task("shapes"))
    assert drawn.practice(0, 1, 0) != drawn.practice(1, 1, 0)
    assert drawn.examples(0, 8) != drawn.examples(1, 8)


def test_a_file_gives_the_same_task_in_any_row_order_and_format():
    rows = [{"id": f"{n:03}", "price": f"{n}.10", "bags": str(n % 3), "late": "true"} for n in range(20)]
    from_csv = load_task(write("t.csv", "\n".join(map(",".join, [rows[0], *(row.values() for row in rows)]))))
    random.Random(0).shuffle(rows)
    jsonl = "\n".join('{{"id":"{id}","price":{price},"bags":{bags},"late":{late}}}'.format(**row) for row in rows)
    assert load_task(write("t.jsonl", jsonl)).model_copy(update={"name": "t.csv"}) == from_csv
    assert [(field.kind, field.values) for field in from_csv.fields] == [
        ("text", ()),
        ("number", ()),
        ("integer", ("0", "1", "2")),
        ("boolean", ("true",)),
    ]
    assert {"id": "007", "price": "7.10", "bags": "1", "late": "true"} in from_csv.practice + from_csv.heldout
    assert from_csv.default_answer == "rebuild"


def test_equal_numbers_are_one_item():
    task = load_task(write("t.jsonl", '{"price":1.1}\n{"price":1.10}\n{"price":2}'))
    assert len(task.practice) == 2


def test_two_encodings_of_an_accent_are_one_value_and_two_cases_get_a_note():
    rows = [f"{number},{word}" for number, word in enumerate(["caf\u00e9", "cafe\u0301", "tea", "TEA"] * 2)]
    notes = []
    task = load_task(write("t.csv", "\n".join(["id,drink", *rows])), note=notes.append)
    assert task.fields[1].values == ("TEA", "caf\u00e9", "tea")
    assert notes == ["drink has both 'TEA' and 'tea', which count as different values."]


def test_fields_are_chosen_before_items_are_deduplicated():
    rows = "\n".join(json.dumps({"id": n, "Kind": "abc"[n % 3], "extra": {"nested": 1}}) for n in range(30))
    assert sorted(item["Kind"] for item in load_task(write("t.jsonl", rows), fields=["kind"]).practice) == list("abc")
    assert load_task("t.jsonl").field_names == ["id", "Kind", "extra.nested"]


def test_the_reservations(shared_data):
    task = load_task(str(shared_data / "reservations.csv"))
    assert (len(task.practice) + len(task.heldout), len(task.fields)) == (394, 6)
