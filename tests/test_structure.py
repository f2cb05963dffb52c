"""Structure metrics, against scipy, published scores and languages whose answers are known."""

import csv
import itertools
import json
import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr, spearmanr
from support import write

import refgame
from refgame.core.results.structure import Method
from refgame.scoring.structure import Language, measure

GRID = np.array(list(itertools.product(range(4), repeat=2)))
ROWS = st.lists(
    st.tuples(st.tuples(st.integers(0, 2), st.integers(0, 3), st.integers(0, 1)), st.text("abc", max_size=4)),
    min_size=3,
    max_size=25,
)


def edit_distance(one, other):
    row = list(range(len(other) + 1))
    for i, a in enumerate(one, 1):
        last, row = row, [i]
        for j, b in enumerate(other, 1):
            row.append(min(last[j] + 1, row[-1] + 1, last[j - 1] + (a != b)))
    return row[-1]


def bits(values):
    return -sum(n / len(values) * math.log2(n / len(values)) for n in Counter(values).values())


def information(one, other):
    return bits(one) + bits(other) - bits(list(zip(one, other, strict=True)))


def mean_gap(parts, fields):
    ranked = [
        (sorted(information(part, field) for field in fields), bits(part)) for part in parts if len(set(part)) > 1
    ]
    return np.mean([(shared[-1] - shared[-2]) / own for shared, own in ranked]) if ranked else None


def language(rows):
    return Language(np.array([meaning for meaning, _ in rows]), [message for _, message in rows])


def saved(meanings, messages):
    rows = (json.dumps({"meaning": list(a), "message": b}) for a, b in zip(meanings, messages, strict=True))
    return write("language.jsonl", "\n".join(rows))


MESSAGE_DISTANCES = {
    "levenshtein": edit_distance,
    "levenshtein-mean": lambda a, b: edit_distance(a, b) / ((len(a) + len(b)) / 2 or 1),
    "levenshtein-max": lambda a, b: edit_distance(a, b) / (max(len(a), len(b)) or 1),
    "hamming": lambda a, b: sum(x != y for x, y in itertools.zip_longest(a, b)),
}
MEANING_DISTANCES = {
    "hamming": lambda a, b: sum(x != y for x, y in zip(a, b, strict=True)),
    "manhattan": lambda a, b: sum(abs(x - y) for x, y in zip(a, b, strict=True)),
    "euclidean": lambda a, b: round(math.dist(a, b), 11),
}


@given(ROWS, st.sampled_from(list(MESSAGE_DISTANCES)), st.sampled_from(list(MEANING_DISTANCES)), st.booleans())
def test_topsim_is_scipys_correlation_over_all_pairs(rows, message_distance, meaning_distance, ranks):
    pairs = list(itertools.combinations(rows, 2))
    meanings = [MEANING_DISTANCES[meaning_distance](a[0], b[0]) for a, b in pairs]
    messages = [MESSAGE_DISTANCES[message_distance](a[1], b[1]) for a, b in pairs]
    correlation = "spearman" if ranks else "pearson"
    method = Method(message_distance=message_distance, meaning_distance=meaning_distance, correlation=correlation)
    found = measure(language(rows), method)
    if len(set(meanings)) == 1 or len(set(messages)) == 1:
        assert (found.topsim, "equally far apart" in found.undefined["topsim"]) == (None, True)
    else:
        assert found.topsim == pytest.approx((spearmanr if ranks else pearsonr)(meanings, messages)[0], abs=1e-9)


@given(ROWS)
def test_information_measures_follow_their_definitions(rows):
    rows = [(meaning, message.ljust(4, "d")) for meaning, message in rows]
    meanings, messages = zip(*rows, strict=True)
    fields, found = list(zip(*meanings, strict=True)), measure(language(rows))
    assert found.entropy_bits == pytest.approx(bits(messages))
    assert found.mutual_information_bits == pytest.approx(information(messages, meanings), abs=1e-9)
    assert found.posdis == pytest.approx(mean_gap(zip(*messages, strict=True), fields), abs=1e-9)
    assert found.bosdis == pytest.approx(mean_gap([[m.count(s) for m in messages] for s in "abcd"], fields), abs=1e-9)
    assert found.collisions == sum(len({a for a, b in rows if b == message}) > 1 for message in set(messages))


def noisy_language(size):
    rng = np.random.default_rng(0)
    meanings = rng.integers(9, size=(size, 4))
    symbols = np.where(rng.random(meanings.shape) < 0.3, rng.integers(9, size=meanings.shape), meanings)
    return Language(meanings, ["".join(map(str, row)) for row in symbols])


def test_topsim_is_exact_across_blocks_and_with_repeats():
    noisy = noisy_language(600).part([*range(600), *range(0, 600, 7)])
    one, other = np.triu_indices(len(noisy.messages), 1)
    symbols = np.array([list(message) for message in noisy.messages])
    expected = spearmanr(*((rows[one] != rows[other]).sum(1) for rows in (noisy.meanings, symbols)))[0]
    assert measure(noisy, Method(message_distance="hamming")).topsim == pytest.approx(expected, abs=1e-9)


def test_a_large_language_is_sampled_and_says_so(monkeypatch):
    exact = measure(noisy_language(2000))
    monkeypatch.setattr("refgame.scoring.structure.similarity.MOST_EXACT_ROWS", 100)
    sampled = measure(noisy_language(2000))
    assert (exact.topsim_sampled_pairs, sampled.topsim_sampled_pairs) == (None, 2_000_000)
    assert sampled.topsim == pytest.approx(exact.topsim, abs=0.003)


def test_the_permutation_test_finds_structure_and_is_not_fooled_by_repeats():
    method = Method(permutations=99)
    assert measure(Language(GRID, ["abcd"[a] + "wxyz"[b] for a, b in GRID]), method).topsim_p_value == 0.01
    rng, found = random.Random(0), []
    for _ in range(100):
        holistic = ["".join(rng.choices("abcd", k=3)) for _ in GRID]
        found.append(measure(Language(np.tile(GRID, (5, 1)), holistic * 5), method).topsim_p_value)
    assert sum(p <= 0.05 for p in found) <= 10


def test_nothing_after_the_end_symbol_is_scored():
    rng = random.Random(0)
    messages = [[a + 1, b + 5, 0, *rng.choices(range(9), k=2)] for a, b in GRID.tolist()]
    options = {"message": "message", "meaning": "meaning", "permutations": 0}
    for form, tokens in (
        (list, "chars"),
        (lambda m: "".join(map(str, m)), "chars"),
        (lambda m: " ".join(map(str, m)), "words"),
    ):
        file = saved(GRID.tolist(), map(form, messages))
        cut = refgame.score(file, end="0", tokens=tokens, **options).overall
        assert (cut.topsim, cut.posdis, cut.bosdis) == pytest.approx((1, 1, 1))
        assert refgame.score(file, tokens=tokens, **options).overall.topsim < 0.9


def test_groups_empty_messages_and_circular_fields():
    rows = ["who;angle;word", "a;350;x", "a;10;x", "a;180;yy", "b;350;", "b;10;zz", "b;180;zz"]
    scores = refgame.score(write("t.csv", "\n".join(rows)), message="Word", meaning="angle", circular="angle", by="who")
    assert scores.groups["a"].topsim == 1
    assert scores.groups["b"].topsim == pytest.approx(-0.5)
    assert scores.groups["a"].undefined == {
        "posdis": "messages differ in length, so their positions do not line up",
        "bosdis": "there is only one field",
    }
    assert list(scores.table.index) == ["a", "b"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"message": "text"}, "no field 'text'"),
        ({"meaning": ""}, "--meaning is empty"),
        ({"meaning_distance": "euclidean"}, "line 2: this distance needs a number for kind"),
        ({"circular": "kind=0"}, "COLUMN=PERIOD"),
    ],
)
def test_bad_input(options, words):
    with pytest.raises(refgame.InputError, match=words):
        refgame.score(write("t.csv", "kind,word\ncat,a\ndog,b\n"), **{"message": "word", "meaning": "kind"} | options)


def test_the_generated_cases(shared_data):
    cases = json.loads((shared_data / "metric_cases.json").read_text())["cases"]
    assert len(cases) == 11
    for case in cases:
        file = saved(case["meanings"], case["messages"])
        plain, normalised, hamming = (
            refgame.score(file, message="message", meaning="meaning", message_distance=name, permutations=0).overall
            for name in ("levenshtein", "levenshtein-mean", "hamming")
        )
        found = plain.model_dump() | {
            "topsim_levenshtein": plain.topsim,
            "topsim_normalised": normalised.topsim,
            "topsim_hamming": hamming.topsim,
            "message_entropy_bits": plain.entropy_bits,
        }
        assert {name: found[name] for name in case["expected"]} == pytest.approx(case["expected"], abs=1e-9), case[
            "name"
        ]


def test_the_published_scores_of_human_languages(shared_data):
    file = shared_data / "human_languages.csv"
    rows = csv.DictReader(file.read_text().splitlines())
    published = {row["InputCondition"]: float(row["StructureScore"]) for row in rows}
    method = {"circular": "Angle", "message_distance": "levenshtein-max", "correlation": "pearson", "permutations": 0}
    groups = refgame.score(file, message="Word", meaning="Shape,Angle", by="InputCondition", **method).groups
    assert len(published) == 10
    assert {name: group.topsim for name, group in groups.items()} == pytest.approx(published, abs=1e-6)


@pytest.mark.parametrize("form", ["{},{},0", "{} {} 0 7", "[{}, {}, 0]", "[ {}  {}  0]"])
@pytest.mark.parametrize("meaning", ["{},{}", "({}, {})"])
def test_numbers_joined_in_a_text_are_symbols_and_fields(form, meaning):
    write("t.csv", "x,m\n" + "".join(f'"{meaning.format(a, b)}","{form.format(10 + a, 20 + b)}"\n' for a, b in GRID))
    scores = refgame.score("t.csv", message="m", meaning="x", end="0", permutations=0)
    found = scores.overall
    assert (found.topsim, found.posdis, found.entropy_bits, found.collisions) == pytest.approx((1, 1, 4, 0))
    assert len(scores.notes) == 2
    assert refgame.score("t.csv", message="m", meaning="x", end="0", tokens="chars").overall.collisions


def test_a_decimal_comma_is_not_taken_for_two_fields():
    write("t.csv", "x;m\n0,5;a\n1,5;b\n2,25;c\n")
    with pytest.raises(refgame.InputError, match="needs a number"):
        refgame.score("t.csv", message="m", meaning="x", meaning_distance="euclidean")
    assert not refgame.score("t.csv", message="m", meaning="x").notes


@pytest.mark.parametrize("nested", [lambda a, b: [[a, 0], [0, b]], lambda a, b: {"a": a, "at": {"b": b}}])
def test_wrapped_rows_with_nested_meanings_score_as_flat_ones(nested):
    rows = [{"m": [a, b], "x": nested(a, b), "a": a, "b": b} for a, b in GRID.tolist()]
    write("t.json", json.dumps({"results": {"accuracy": 1}, "messages": rows}))
    flat, deep = (refgame.score("t.json", message="m", meaning=x, meaning_distance="euclidean") for x in ("a,b", "x"))
    assert deep.overall.topsim == pytest.approx(flat.overall.topsim)
    assert deep.overall.posdis == pytest.approx(1)
