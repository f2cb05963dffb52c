import pytest

from refgame.records.schemas import UnusableSchemaError, validator, with_pointers

SLOW, NEARLY = "^(a|aa)+$", "a" * 80 + "!"
DRAFT = {"$schema": "http://json-schema.org/draft-07/schema#"}


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", "2024-02-29", "2023-02-29"),
        ("date-time", "1990-12-31T15:59:60-08:00", "2023-02-29T10:00:00Z"),
        ("date-time", "1985-04-12t23:20:50.52z", "tomorrow"),
        ("time", "08:30:06Z", "25:00:00Z"),
        ("uri", "https://example.org/a?b=%20#c", "see the site"),
        ("email", "a@example.org", "nobody"),
        ("uuid", "2eb8aa08-aa98-11ea-b4aa-73b441d16380", "12"),
    ],
)
def test_formats_are_checked(name, good, bad):
    assert [validator({"format": name}).is_valid(value) for value in (good, bad, 7)] == [True, False, True]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": SLOW}, NEARLY),
        ({"patternProperties": {SLOW: False}}, {NEARLY: 1}),
        ({"additionalProperties": False, "patternProperties": {SLOW: True}}, {NEARLY: 1}),
        ({"unevaluatedProperties": False, "patternProperties": {SLOW: True}}, {NEARLY: 1}),
        ({"propertyNames": {"pattern": SLOW}}, {NEARLY: 1}),
        (DRAFT | {"pattern": SLOW, "items": {"$ref": "#"}}, [NEARLY]),
        ({"pattern": "((a{2000}){2000}){2000}"}, "a"),
        ({"pattern": "("}, "a"),
    ],
)
def test_a_pattern_that_cannot_be_decided_makes_the_schema_unusable(schema, value):
    for _ in range(50):
        with pytest.raises(UnusableSchemaError, match="pattern"):
            validator(schema).is_valid(value)


def test_patterns_know_unicode_classes_and_keep_their_meaning():
    check = validator({"patternProperties": {r"^\p{L}+$": {"pattern": r"^(?!0)\d+$"}}, "additionalProperties": False})
    values = [{"größe": "12"}, {"größe": "012"}, {"a1": "12"}]
    assert [check.is_valid(value) for value in values] == [True, False, False]
    check = validator({"patternProperties": {"^x-": True}, "unevaluatedProperties": False})
    assert [check.is_valid({key: 1}) for key in ("x-a", "a")] == [True, False]


def test_a_reference_may_name_an_id_in_the_same_file_and_no_other():
    schema = {
        "$id": "https://example.org/order",
        "properties": {"n": {"$ref": "count"}},
        "$defs": {"c": {"$id": "https://example.org/count", "type": "integer"}},
    }
    assert [validator(schema).is_valid({"n": n}) for n in (1, "one")] == [True, False]
    assert with_pointers(schema)["properties"]["n"] == {"$ref": "#/$defs/c"}
    with pytest.raises(UnusableSchemaError, match="never fetched"):
        validator(schema | {"$defs": {}})
