"""The Python functions refuse a wrong argument, and take a right one in any usual form."""

import inspect
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import refgame

REQUIRED = {
    "task": {"source": "shapes"},
    "score": {"file": "t.csv", "message": "m", "meaning": "x"},
    "train": {"learner": "tabular"},
    "freeze": {"run": "run"},
    "init": {"folder": "here"},
    "Codec": {"protocol": "p"},
    "compare": {"model": "mock"},
    "sweep": {"file": "s.toml"},
    "resume": {"folder": "run"},
    "report": {},
    "audit": {},
}


@pytest.mark.parametrize("name", REQUIRED)
def test_every_argument_is_checked_before_anything_is_done(name):
    function = getattr(refgame, name)
    named = [one.name for one in inspect.signature(function).parameters.values() if "VAR" not in one.kind.name]
    for argument in [*named, "no_such_option"]:
        for wrong in (object(), b"x", 1j):
            with pytest.raises(refgame.InputError, match=f"`{argument}`"):
                function(**REQUIRED[name] | {argument: wrong})
    with pytest.raises(refgame.InputError):
        function(*[5] * 3)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", [name for name in REQUIRED if name != "compare"])
@pytest.mark.parametrize("wrong", [None, 5])
def test_none_and_a_number_are_no_path(name, wrong):
    with pytest.raises(refgame.InputError):
        getattr(refgame, name)(wrong, **dict(list(REQUIRED[name].items())[1:]))


@pytest.mark.parametrize("options", [{"fields": [1]}, {"seed": 1.5}, {"seed": True}, {"pictures": "maybe"}])
def test_options_are_checked_too(options):
    with pytest.raises(refgame.InputError, match=f"`{next(iter(options))}` cannot be"):
        refgame.task("shapes", **options)


@pytest.mark.parametrize("collect", [",".join, tuple, iter, np.array, pd.Index, dict.fromkeys])
def test_names_and_numbers_come_in_any_usual_form(collect):
    read = refgame.task("shapes", fields=collect(["size", "colour"]), candidates=np.int64(3), pictures=np.False_)
    assert (read.task.field_names, read.game.candidates) == (["size", "colour"], 3)


def test_a_checked_function_keeps_its_signature_and_can_be_sent_to_a_worker():
    assert "meaning_distance" in inspect.signature(refgame.score).parameters
    assert refgame.score.__doc__.startswith("Measure")
    assert pickle.loads(pickle.dumps(refgame.score)) is refgame.score


@pytest.mark.parametrize("option", ["seed", "permutations", "correlation", "message", "meaning"])
def test_none_is_refused_where_a_value_is_needed(option):
    with pytest.raises(refgame.InputError, match=f"`{option}` cannot be None"):
        refgame.score(**REQUIRED["score"] | {option: None})
